"""The two kinds of database, and the choice between them."""

import sqlalchemy as sa

from facetry.domain.errors import BadSettings
from facetry.store.backends.postgres import Postgres
from facetry.store.backends.sqlite import SQLite
from facetry.store.database import Database

__all__ = ["Postgres", "SQLite", "open_database"]


def open_database(address: str) -> Database:
    try:
        url = sa.make_url(address.replace("postgres://", "postgresql://", 1))
    except (sa.exc.ArgumentError, ValueError):
        raise BadSettings("FACETRY_DATABASE_URL is not a URL like postgresql://…") from None
    if url.get_backend_name() == "postgresql":
        return Postgres(url)
    if url.get_backend_name() != "sqlite":
        raise BadSettings("FACETRY_DATABASE_URL must begin with postgresql:// or sqlite://.")
    if not url.database or url.database == ":memory:":
        raise BadSettings("FACETRY_DATABASE_URL must name a file: memory would lose everything.")
    return SQLite(url.database)
