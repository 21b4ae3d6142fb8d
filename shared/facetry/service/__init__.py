"""Use cases. Each owns its transaction, and wakes workers only after the commit."""
