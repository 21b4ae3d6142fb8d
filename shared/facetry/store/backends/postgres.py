"""Connections and transactions on PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from facetry.store.database import Connection, Database, outage

_LOCK_TIMEOUT, _READ_ONLY = "55P03", "25006"
_OUTAGE_STATES = ("08", "25P", "28", "3D", "40", "42501", "53", "55", "57", "58", "XX", _READ_ONLY)
"""The codes for trouble with the connection, rights, locks, resources or the server."""

# A timeout on idle transactions would end a learner's long read, and miss a freeze within COPY.
_END_FROZEN_WRITERS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = current_setting('application_name')
  AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
  AND state_change < clock_timestamp() - make_interval(secs => :seconds)
"""


class Postgres(Database):
    def __init__(self, url: sa.URL) -> None:
        self.url = url
        usual = {"application_name": "facetry", "connect_timeout": 10, "client_encoding": "utf8"}
        # Without these, a server that vanishes leaves its clients waiting for hours.
        usual |= {"keepalives_idle": 20, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
        options = f"-c lock_timeout={self.lock_wait_seconds}s {url.query.get('options', '')}"
        unset = {key: value for key, value in usual.items() if key not in url.query}
        self._engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args=unset | {"options": options},
            pool_size=16,
            max_overflow=30,
            pool_pre_ping=True,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        driver = self._engine.dialect.loaded_dbapi
        self._faults = sa.exc.TimeoutError, driver.OperationalError, driver.InterfaceError

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connection() as conn:
            conn.execution_options(isolation_level="REPEATABLE READ")
            with conn.begin():
                yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._connection() as conn, conn.begin():
            yield conn

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as conn:
                yield conn
        except Exception as error:
            fault = getattr(error, "orig", error)
            state = getattr(fault, "sqlstate", None)
            if not (state.startswith(_OUTAGE_STATES) if state else isinstance(fault, self._faults)):
                raise
            if state == _LOCK_TIMEOUT:
                self._end_frozen_writers()
            elif state == _READ_ONLY:
                self._engine.dispose()  # after a failover, new connections find the new primary
            raise outage(fault) from error

    def _end_frozen_writers(self) -> None:
        """A process that is frozen, or cut off, must not hold a collection's row for ever."""
        with suppress(sa.exc.SQLAlchemyError), self._engine.connect() as conn:
            conn.execute(sa.text(_END_FROZEN_WRITERS), {"seconds": self.lock_wait_seconds * 2 / 3})
