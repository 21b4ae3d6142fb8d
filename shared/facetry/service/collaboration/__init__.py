"""People, and what they do to the schema and the labels together."""
