"""Connections and transactions on SQLite."""

import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa

from facetry.domain.errors import Unavailable
from facetry.store.database import Connection, Database, outage, run

_LOG_PAGES, _PAGE_BYTES = 8000, 4096
_CACHE = "cache_size = -32000"
_PRAGMAS = (
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = FAST",
    _CACHE,
    f"wal_autocheckpoint = {_LOG_PAGES}",
    f"journal_size_limit = {2 * _LOG_PAGES * _PAGE_BYTES}",
)
_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
_MOST_IDLE = 4


class _Driver(sqlite3.Connection):
    """A rollback also closes the cursors. One left half read would hold on to its snapshot."""

    def __init__(self, file: Path) -> None:
        super().__init__(file, isolation_level=None, check_same_thread=False)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def cursor(self, *factory: Any) -> Any:
        self._cursors.add(cursor := super().cursor(*factory))
        return cursor

    def rollback(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()
        super().rollback()


class SQLite(Database):
    """Keeps its idle connections itself: the pool would add a tenth to a round trip.

    Without `logs_ahead` the file is whole by itself after each commit, and serves one thread.
    """

    def __init__(self, file: Path | str, *, logs_ahead: bool = True) -> None:
        self.file = Path(file)
        self.file.touch(mode=0o600)
        self._pragmas = f"journal_mode = {'WAL' if logs_ahead else 'DELETE'}", *_PRAGMAS
        self._engine = sa.create_engine(
            "sqlite://", creator=self._connect, poolclass=sa.NullPool, hide_parameters=True
        )
        self._readers: deque[Connection] = deque()
        self._writers: deque[Connection] = deque()

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN", self._readers, self.lock_wait_seconds)

    def write(self) -> AbstractContextManager[Connection]:
        # SQLite's own waiting sleeps up to 0.1 s at a time, while the lock is free again in 0.01 s.
        return self._transaction("BEGIN IMMEDIATE", self._writers, 0)

    def warm_up(self) -> None:
        """Grow the log to its working size: a commit that lengthens it takes twice as long."""
        size = _LOG_PAGES * _PAGE_BYTES
        if Path(f"{self.file.resolve()}-wal").stat().st_size >= size:
            return
        with suppress(Unavailable), self.write() as conn:
            try:
                run(conn, "PRAGMA cache_size = 16")  # so that the padding spills into the log
                run(conn, f"CREATE TABLE padding AS SELECT zeroblob({size})")
                run(conn, "ROLLBACK")  # the log keeps its length
                run(conn, "PRAGMA user_version = 0")  # commits no change, but has the log synced
            finally:
                run(conn, f"PRAGMA {_CACHE}")

    def close(self) -> None:
        for idle in self._readers, self._writers:
            while conn := _last(idle):
                conn.close()

    @contextmanager
    def _transaction(
        self, begin: str, idle: deque[Connection], wait_seconds: float
    ) -> Iterator[Connection]:
        try:
            conn = _last(idle) or self._open(wait_seconds)
            driver: Any = conn.connection.dbapi_connection
            try:
                self._when_free(driver, begin)
                yield conn
                driver.commit()
                conn.commit()  # SQLAlchemy knows of the transaction only if it ran a statement
            except BaseException:
                conn.rollback()
                conn.connection.rollback()  # not `driver`, which an interrupt may have closed
                raise
            finally:
                if len(idle) < _MOST_IDLE:
                    idle.append(conn)
                else:
                    conn.close()
        except (sqlite3.Error, sa.exc.DBAPIError) as error:
            fault = getattr(error, "orig", error)
            is_shared = isinstance(fault, sqlite3.OperationalError | sqlite3.InterfaceError)
            if is_shared or _code(fault) in _DAMAGE:
                raise outage(fault) from error
            raise

    def _open(self, wait_seconds: float) -> Connection:
        conn = self._engine.connect()
        run(conn, f"PRAGMA busy_timeout = {1000 * wait_seconds}")
        return conn

    def _connect(self) -> sqlite3.Connection:
        driver = _Driver(self.file)
        for pragma in self._pragmas:
            self._when_free(driver, f"PRAGMA {pragma}")
        return driver

    def _when_free(self, driver: sqlite3.Connection, sql: str) -> None:
        deadline = time.monotonic() + self.lock_wait_seconds
        while True:
            try:
                driver.execute(sql)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(0.0004)


def _last(idle: deque[Connection]) -> Connection | None:
    try:
        return idle.pop()
    except IndexError:
        return None


def _code(fault: BaseException) -> int:
    return getattr(fault, "sqlite_errorcode", 0) & 0xFF
