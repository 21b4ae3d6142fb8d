"""Copying a whole installation from one database to another, a little at a time."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from operator import length_hint
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from facetry.domain.batches import in_batches
from facetry.store import collections
from facetry.store.bulk import insert_many
from facetry.store.database import Connection, is_sqlite, metadata

_OF_RUNNING_PROCESSES = ("leases", "sightings")
_READ_ROWS = 8
_WRITE_BYTES = 8_000_000


def all_tables() -> list[sa.Table]:
    """Each after those that it refers to."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return metadata.sorted_tables


def close_to_writers(conn: Connection) -> None:
    """Until this write transaction ends. On SQLite that is so already."""
    if not is_sqlite(conn):
        names = ", ".join(f'"{t.name}"' for t in [collections.table, *all_tables()])
        conn.execute(sa.text(f"LOCK TABLE {names} IN EXCLUSIVE MODE"))


def is_whole(conn: Connection) -> bool:
    """Whether a SQLite file passes its own check."""
    return bool(conn.scalar(sa.text("PRAGMA quick_check(1)")) == "ok")


def copy(source: Connection, target: Connection) -> dict[str, int]:
    """Replace the target's rows with the source's. Returns the number of rows of each table."""
    tables = [table for table in all_tables() if table.name not in _OF_RUNNING_PROCESSES]
    for table in reversed(tables):
        target.execute(table.delete())
    counts = dict.fromkeys((table.name for table in tables), 0)
    for table in tables:
        for batch in _batches(source, table):
            insert_many(target, table, tuple(table.columns.keys()), batch)
            counts[table.name] += len(batch)
        _continue_numbering(target, table)
    return counts


def _batches(conn: Connection, table: sa.Table) -> Iterator[list[tuple[Any, ...]]]:
    query = table.select().order_by(*table.primary_key)
    with conn.execute(query, execution_options={"yield_per": _READ_ROWS}) as rows:
        yield from in_batches(
            map(tuple, rows), lambda row: sum(map(length_hint, row)), _WRITE_BYTES
        )


def _continue_numbering(conn: Connection, table: sa.Table) -> None:
    """PostgreSQL's sequences do not notice rows that bring their own numbers."""
    if not is_sqlite(conn) and (column := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
        following = sa.func.coalesce(sa.func.max(column), 0) + 1
        conn.execute(sa.select(sa.func.setval(sequence, following, False)))
