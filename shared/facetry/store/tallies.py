"""Counts that every process adds to, so that any one of them can report on them all."""

from collections.abc import Mapping

import sqlalchemy as sa

from facetry.store.database import Connection, metadata, upsert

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
    rows = [{"name": n, "subject": s, "value": value} for (n, s), value in sorted(counts.items())]
    insert = upsert(conn, table).values(period=period)
    more = {"value": table.c.value + insert.excluded.value}
    if rows:
        conn.execute(insert.on_conflict_do_update(table.primary_key, set_=more), rows)


def between(conn: Connection, first: int, last: int) -> dict[Key, int]:
    """The sums over these periods."""
    key = table.c.name, table.c.subject
    query = sa.select(*key, sa.func.sum(table.c.value)).where(table.c.period.between(first, last))
    return {(name, subject): int(n) for name, subject, n in conn.execute(query.group_by(*key))}


def forget_before(conn: Connection, period: int) -> None:
    conn.execute(table.delete().where(table.c.period > ALL_TIME, table.c.period < period))


def sight(conn: Connection, role: str, at: int) -> None:
    insert = upsert(conn, sightings).values(role=role, at=at)
    conn.execute(insert.on_conflict_do_update(sightings.primary_key, set_={"at": at}))


def last_sighted(conn: Connection) -> dict[str, int]:
    return dict(conn.execute(sightings.select()).all())
