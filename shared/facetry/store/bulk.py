"""Writing many rows, in the way that is quickest on each kind of database."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from facetry.store.database import Connection, is_sqlite, run, run_many

Rows = Sequence[Sequence[Any]]

_FEW = 10
"""PostgreSQL takes fewer rows than this sooner one by one."""


def insert_many(conn: Connection, table: sa.Table, columns: tuple[str, ...], rows: Rows) -> None:
    if is_sqlite(conn) or len(rows) < _FEW:
        run_many(conn, _insert(table, columns), rows)
        return
    cursor: Any = conn.connection.cursor()
    with cursor.copy(f"COPY {table.name} ({_listed(columns)}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def update_many(
    conn: Connection, table: sa.Table, columns: tuple[str, ...], key: str, rows: Rows
) -> None:
    """Each row holds the new values of `columns`, and then its key."""
    if is_sqlite(conn) or len(rows) < _FEW:
        settings = ", ".join(f'"{name}" = ?' for name in columns)
        run_many(conn, f"UPDATE {table.name} SET {settings} WHERE {key} = ?", rows)
        return
    given = *columns, key
    # %b sends an array as it is. As text, each item would be escaped in Python.
    arrays = ", ".join(f"%b::{table.c[name].type.compile(conn.dialect)}[]" for name in given)
    settings = ", ".join(f'"{name}" = given."{name}"' for name in columns)
    source = f"unnest({arrays}) AS given ({_listed(given)})"
    sql = f"UPDATE {table.name} SET {settings} FROM {source} WHERE {table.name}.{key} = given.{key}"
    run(conn, sql, [list(values) for values in zip(*rows, strict=True)])


@lru_cache
def _insert(table: sa.Table, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table.name} ({_listed(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)
