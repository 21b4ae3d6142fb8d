"""Tokens and features, from text and from XML."""
