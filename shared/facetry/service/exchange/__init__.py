"""Documents and vocabularies to and from files and other systems."""
