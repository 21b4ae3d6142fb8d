"""Writing many rows, in the way that is quickest on each kind of database."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import sqlalchemy as sa

from facetry.store.database import Connection, is_sqlite, run, run_many

Rows = Sequence[Sequence[Any]]

_FEW = 10
"""Fewer rows than this go sooner one by one."""
_GROUP = 32


def insert_many(conn: Connection, table: sa.Table, columns: tuple[str, ...], rows: Rows) -> None:
    if len(rows) < _FEW:
        run_many(conn, f"INSERT {_into(table, columns, 1)}", rows)
    elif is_sqlite(conn):
        _insert_in_groups(conn, table, columns, rows)
    else:
        _copy(conn, table, columns, rows)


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


def _insert_in_groups(
    conn: Connection, table: sa.Table, columns: tuple[str, ...], rows: Rows
) -> None:
    whole = len(rows) - len(rows) % _GROUP
    groups = [list(chain(*rows[start : start + _GROUP])) for start in range(0, whole, _GROUP)]
    # OR FAIL spares each statement a journal of its own. A failure ends the transaction anyway.
    run_many(conn, f"INSERT OR FAIL {_into(table, columns, _GROUP)}", groups)
    run_many(conn, f"INSERT {_into(table, columns, 1)}", rows[whole:])


def _copy(conn: Connection, table: sa.Table, columns: tuple[str, ...], rows: Rows) -> None:
    cursor: Any = conn.connection.cursor()
    with cursor.copy(f"COPY {table.name} ({_listed(columns)}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


@lru_cache
def _into(table: sa.Table, columns: tuple[str, ...], rows: int) -> str:
    marks = f"({', '.join('?' * len(columns))})"
    return f"INTO {table.name} ({_listed(columns)}) VALUES {', '.join([marks] * rows)}"


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)
