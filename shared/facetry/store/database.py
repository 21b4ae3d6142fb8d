"""Connections and transactions, on SQLite and on PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from facetry.domain.errors import BadSettings, Unavailable

__all__ = ["Connection", "Database", "metadata"]

metadata = sa.MetaData()
"""Each module of the store declares its own tables here."""

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""SQLite numbers rows by itself only for a primary key of exactly the type INTEGER."""

LOCK_WAIT_SECONDS = 30
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = FAST",
    "cache_size = -32000",
    "wal_autocheckpoint = 8000",
    "journal_size_limit = 67108864",
)
_SQLITE_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB

_LOCK_TIMEOUT, _READ_ONLY = "55P03", "25006"
_OUTAGE_STATES = ("08", "25P", "28", "3D", "40", "42501", "53", "55", "57", "58", "XX", _READ_ONLY)
"""PostgreSQL's codes for trouble with the connection, rights, locks, resources or the server."""

# A timeout on idle transactions would end a learner's long read, and miss a freeze within COPY.
_END_FROZEN_WRITERS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = current_setting('application_name')
  AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
  AND state_change < clock_timestamp() - make_interval(secs => :seconds)
"""


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.url = sa.make_url(url.replace("postgres://", "postgresql://", 1))
        except (sa.exc.ArgumentError, ValueError):
            raise BadSettings("FACETRY_DATABASE_URL is not a URL like postgresql://…") from None
        self.embedded = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.embedded else _postgres_engine(self.url)
        driver = self.engine.dialect.loaded_dbapi
        self._faults = sa.exc.TimeoutError, driver.OperationalError, driver.InterfaceError

    @classmethod
    def in_file(cls, path: Path) -> "Database":
        return cls(f"sqlite:///{quote(str(path))}")

    @property
    def file(self) -> Path:
        """Of an embedded database."""
        return Path(self.url.database or "")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A snapshot: every query within it sees the same moment."""
        with self._connection() as conn:
            if self.embedded:
                run(conn, "BEGIN")
            else:
                conn.execution_options(isolation_level="REPEATABLE READ")
            with conn.begin():
                yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. Keep it short."""
        with self._connection() as conn, conn.begin():
            if self.embedded:
                _begin_immediately(conn)
            yield conn

    def stop_logging_ahead(self) -> None:
        """Write straight to the embedded file, so that it is whole by itself after each commit."""
        with self._connection() as conn:
            run(conn, "PRAGMA journal_mode = DELETE").fetchall()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as conn:
                yield conn
        except Exception as error:
            fault = getattr(error, "orig", error)
            if not self._is_outage(fault):
                raise
            state = getattr(fault, "sqlstate", None)
            if state == _LOCK_TIMEOUT:
                self._end_frozen_writers()
            elif state == _READ_ONLY:
                self.engine.dispose()  # after a failover, new connections find the new primary
            # Only the first line: the rest may quote the parameters, which are users' text.
            cause = str(fault).partition("\n")[0]
            raise Unavailable(f"The database is not available: {cause}") from error

    def _is_outage(self, fault: BaseException) -> bool:
        """Whether any other request would have failed too."""
        if state := getattr(fault, "sqlstate", None):
            return bool(state.startswith(_OUTAGE_STATES))
        damaged = getattr(fault, "sqlite_errorcode", 0) & 0xFF in _SQLITE_DAMAGE
        return damaged or isinstance(fault, self._faults)

    def _end_frozen_writers(self) -> None:
        """A process that is frozen, or cut off, must not hold a collection's row for ever."""
        with suppress(sa.exc.SQLAlchemyError), self.engine.connect() as conn:
            conn.execute(sa.text(_END_FROZEN_WRITERS), {"seconds": LOCK_WAIT_SECONDS * 2 / 3})


def run(conn: Connection, sql: str, parameters: Sequence[Any] = ()) -> Any:
    """Run SQL with `?` marks right on the driver, for the hot path: Core costs 0.1 ms a call."""
    cursor = conn.connection.cursor()
    cursor.execute(sql if is_sqlite(conn) else _for_postgres(sql), parameters)
    return cursor


def run_many(conn: Connection, sql: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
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


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    if not url.database or url.database == ":memory:":
        raise BadSettings("FACETRY_DATABASE_URL must name a file: memory would lose everything.")
    Path(url.database).touch(mode=0o600)

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            str(url.database), LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        for pragma in _PRAGMAS:
            _when_free(connection, f"PRAGMA {pragma}")
        return connection

    return sa.create_engine(
        url, creator=connect, max_overflow=-1, pool_use_lifo=True, hide_parameters=True
    )


def _postgres_engine(url: sa.URL) -> sa.Engine:
    if url.get_backend_name() != "postgresql":
        raise BadSettings("FACETRY_DATABASE_URL must begin with postgresql:// or sqlite://.")
    usual = {"application_name": "facetry", "connect_timeout": 10, "client_encoding": "utf8"}
    # Without these, a server that vanishes leaves its clients waiting for hours.
    usual |= {"keepalives_idle": 20, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
    options = f"-c lock_timeout={LOCK_WAIT_SECONDS}s {url.query.get('options', '')}"
    return sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={k: v for k, v in usual.items() if k not in url.query} | {"options": options},
        pool_size=16,
        max_overflow=30,
        pool_pre_ping=True,
        pool_use_lifo=True,
        hide_parameters=True,
    )


def _begin_immediately(conn: Connection) -> None:
    # SQLite's own waiting sleeps for up to 0.1 s at a time, while the lock is free again in 0.01 s.
    driver: Any = conn.connection.driver_connection
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        _when_free(driver, "BEGIN IMMEDIATE")
    finally:
        driver.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")


def _when_free(connection: sqlite3.Connection, sql: str) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute(sql)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.0004)
