"""Entries for the output streams, committed with their cause and published afterwards."""

from collections.abc import Sequence

import msgspec
import sqlalchemy as sa

from facetry.store.database import Connection, Serial, metadata, run, to_json

Fields = dict[str, str]

table = sa.Table(
    "outbox",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("stream", sa.Text, nullable=False),
    sa.Column("fields", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)


def add(conn: Connection, stream: str, entries: Sequence[Fields]) -> None:
    if entries:
        rows = [{"stream": stream, "fields": to_json(fields)} for fields in entries]
        conn.execute(table.insert(), rows)


def oldest(conn: Connection, limit: int) -> dict[int, tuple[str, Fields]]:
    rows = run(conn, "SELECT number, stream, fields FROM outbox ORDER BY number LIMIT ?", [limit])
    return {number: (stream, msgspec.json.decode(fields)) for number, stream, fields in rows}


def remove(conn: Connection, numbers: Sequence[int]) -> None:
    conn.execute(table.delete().where(table.c.number.in_(numbers)))


def count(conn: Connection, stream: str | None = None) -> int:
    query = sa.select(sa.func.count()).select_from(table)
    return conn.scalar(query.where(table.c.stream == stream) if stream else query) or 0


def first_from(conn: Connection, stream: str, number: int) -> tuple[int, Fields] | None:
    """The stream's oldest entry with at least this number."""
    query = sa.select(table.c.number, table.c.fields).order_by(table.c.number).limit(1)
    row = conn.execute(query.where(table.c.stream == stream, table.c.number >= number)).first()
    return (row.number, msgspec.json.decode(row.fields)) if row else None
