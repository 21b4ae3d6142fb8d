"""Alembic migrations, one for each stored format."""
