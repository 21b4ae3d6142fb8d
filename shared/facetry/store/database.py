"""What the store asks of a database, and the few things that differ between the two dialects."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from facetry.domain.errors import Unavailable

__all__ = ["Connection", "Database", "metadata"]

metadata = sa.MetaData()
"""Each module of the store declares its own tables here."""

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""SQLite numbers rows by itself only for a primary key of exactly the type INTEGER."""


class Database(ABC):
    """A fault that any other request would have met too is raised as `Unavailable`."""

    lock_wait_seconds = 30

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """A snapshot: every query within it sees the same moment."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is on disk when the block ends. Keep it short."""

    @abstractmethod
    def close(self) -> None: ...

    def warm_up(self) -> None:  # noqa: B027
        """Make the first writes as quick as later ones."""


def outage(fault: BaseException) -> Unavailable:
    # Only the first line: the rest may quote the parameters, which are users' text.
    cause = str(fault).partition("\n")[0]
    return Unavailable(f"The database is not available: {cause}")


def run(conn: Connection, sql: str, parameters: Sequence[Any] = ()) -> Any:
    """Run SQL with `?` marks right on the driver, for the hot path: Core costs 0.1 ms a call."""
    driver: Any = conn.connection.dbapi_connection
    return driver.execute(sql if is_sqlite(conn) else _for_postgres(sql), parameters)


def run_many(conn: Connection, sql: str, rows: Sequence[Sequence[Any]]) -> None:
    if len(rows) == 1:
        run(conn, sql, rows[0])
    elif rows:
        conn.connection.cursor().executemany(sql if is_sqlite(conn) else _for_postgres(sql), rows)


def one_of(conn: Connection, column: str, values: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """A condition for `run`, and its parameters."""
    if is_sqlite(conn):
        return f"{column} IN ({','.join('?' * len(values))})", values
    return f"{column} = ANY(?)", [list(values)]


def upsert(conn: Connection, table: sa.Table) -> Any:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    if is_sqlite(conn):
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def is_sqlite(conn: Connection) -> bool:
    return conn.dialect.name == "sqlite"


@lru_cache(maxsize=256)
def _for_postgres(sql: str) -> str:
    return sql.replace("?", "%s")
