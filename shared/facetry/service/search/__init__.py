"""Finding documents and categories: browsing, similarity, and groups."""
