"""Browser sessions and sign-in links. Only a digest of each secret is kept."""

import sqlalchemy as sa

from facetry.store.database import Connection, metadata

table = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("credential", sa.Text, nullable=False),
    sa.Column("expires_at", sa.BigInteger, nullable=False, index=True),
)


def add(conn: Connection, digest: str, credential: str, expires_at: int) -> None:
    conn.execute(table.insert().values(digest=digest, credential=credential, expires_at=expires_at))


def credential(conn: Connection, digest: str, now: int) -> str | None:
    query = sa.select(table.c.credential).where(table.c.digest == digest, table.c.expires_at > now)
    found: str | None = conn.scalar(query)
    return found


def remove(conn: Connection, digest: str) -> bool:
    """Of several callers at once, only one gets True."""
    return conn.execute(table.delete().where(table.c.digest == digest)).rowcount == 1


def remove_expired(conn: Connection, now: int) -> None:
    conn.execute(table.delete().where(table.c.expires_at <= now))
