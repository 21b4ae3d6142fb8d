"""Entries for the output streams, committed with their cause and published afterwards."""

from collections.abc import Sequence

import msgspec
import sqlalchemy as sa

from facetry.store.database import Connection, Serial, metadata, to_json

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
    rows = conn.execute(sa.select(table).order_by(table.c.number).limit(limit))
    return {number: (stream, msgspec.json.decode(fields)) for number, stream, fields in rows}


def remove(conn: Connection, numbers: Sequence[int]) -> None:
    conn.execute(table.delete().where(table.c.number.in_(numbers)))
