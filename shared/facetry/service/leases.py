"""Holding a lease while working. One that is not renewed runs out, and another worker goes on."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from facetry.domain.errors import Unavailable
from facetry.domain.times import SECOND
from facetry.service.runtime import Runtime
from facetry.store import leases
from facetry.store.database import Connection

LEASE_SECONDS = 15


@dataclass(frozen=True)
class Lease:
    runtime: Runtime
    name: str
    holder: str

    def renew(self, conn: Connection) -> bool:
        """Whether the lease is still ours. If so, it stays ours until this transaction ends."""
        return leases.renew(conn, self.name, self.holder, lease_end(self.runtime))


def lease_end(runtime: Runtime) -> int:
    return runtime.now() + LEASE_SECONDS * SECOND


@contextmanager
def holding(runtime: Runtime, name: str) -> Iterator[Lease | None]:
    """The lease, renewed in the background, or None if someone else holds it."""
    lease = Lease(runtime, name, uuid.uuid4().hex)
    if not _take(lease):
        yield None
        return
    done = threading.Event()
    threading.Thread(target=_keep, args=(lease, done), daemon=True).start()
    try:
        yield lease
    finally:
        done.set()
        with suppress(Unavailable), runtime.database.write() as conn:
            leases.release(conn, name, lease.holder)


def is_held(runtime: Runtime, name: str) -> bool:
    with runtime.database.read() as conn:
        return (leases.expiry(conn, name) or 0) >= runtime.now()


def _take(lease: Lease) -> bool:
    runtime = lease.runtime
    if is_held(runtime, lease.name):
        return False
    with runtime.database.write() as conn:
        return leases.take(conn, lease.name, lease.holder, runtime.now(), lease_end(runtime))


def _keep(lease: Lease, done: threading.Event) -> None:
    while not done.wait(LEASE_SECONDS / 4):
        with suppress(Unavailable), lease.runtime.database.write() as conn:
            if not lease.renew(conn):
                return
