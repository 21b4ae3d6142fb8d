"""The arrays and algorithms behind browsing, similar documents, duplicates and groups."""
