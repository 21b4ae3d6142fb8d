"""Counts that every process adds to, so that any one of them can report on them all."""

from collections.abc import Mapping

import sqlalchemy as sa

from facetry.store.database import Connection, metadata, run, run_many

Key = tuple[str, str]
"""What is counted, and for which collection, door or role."""

ALL_TIME = 0

table = sa.Table(
    "tallies",
    metadata,
    sa.Column("period", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("value", sa.BigInteger, nullable=False),
)

sightings = sa.Table(
    "sightings",
    metadata,
    sa.Column("role", sa.Text, primary_key=True),
    sa.Column("at", sa.BigInteger, nullable=False),
)


def add(conn: Connection, period: int, counts: Mapping[Key, int]) -> None:
    # In one order everywhere, or two processes could each wait for a row that the other has.
    rows = [(period, *key, value) for key, value in sorted(counts.items())]
    insert = "INSERT INTO tallies VALUES (?, ?, ?, ?) ON CONFLICT (period, name, subject)"
    run_many(conn, f"{insert} DO UPDATE SET value = tallies.value + excluded.value", rows)


def between(conn: Connection, first: int, last: int) -> dict[Key, int]:
    """The sums over these periods."""
    key = table.c.name, table.c.subject
    query = sa.select(*key, sa.func.sum(table.c.value)).where(table.c.period.between(first, last))
    return {(name, subject): int(n) for name, subject, n in conn.execute(query.group_by(*key))}


def forget_before(conn: Connection, period: int) -> None:
    run(conn, "DELETE FROM tallies WHERE period > ? AND period < ?", (ALL_TIME, period))


def sight(conn: Connection, role: str, at: int) -> None:
    again = "ON CONFLICT (role) DO UPDATE SET at = excluded.at"
    run(conn, f"INSERT INTO sightings VALUES (?, ?) {again}", (role, at))


def last_sighted(conn: Connection) -> dict[str, int]:
    return dict(conn.execute(sightings.select()).all())
