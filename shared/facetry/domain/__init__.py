"""Documents, schema, labels and verdicts: plain data and rules, with no I/O."""
