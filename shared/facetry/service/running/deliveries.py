"""Making a second delivery harmless, and getting committed entries out to the streams."""

from collections.abc import Callable, Iterable

from facetry.domain.times import MICROSECOND
from facetry.service.leases import holding
from facetry.service.runtime import Runtime
from facetry.store import outbox, receipts

_RELAY_BATCH = 5000


def sign_for(runtime: Runtime, task: str, since: int, *, counts: bool) -> tuple[int, int]:
    """When this task was first seen, and how often it has been delivered."""
    with runtime.database.write() as conn:
        return receipts.sign(conn, task, since, int(counts))


def forgive(runtime: Runtime, task: str) -> None:
    """The task has ended well, so its deliveries do not count against it."""
    with runtime.database.write() as conn:
        receipts.forgive(conn, task)


def times_from(runtime: Runtime, counts_from: int | None, count: int) -> range | None:
    """The times of a request's items, a microsecond apart. No request counts from the future."""
    if counts_from is None:
        return None
    first = min(counts_from * MICROSECOND, runtime.now())
    return range(first, first + count * MICROSECOND, MICROSECOND)


def relay(runtime: Runtime, publish: Callable[[Iterable[tuple[str, outbox.Fields]]], None]) -> int:
    """Publish the oldest entries of the outbox, in order. A crash repeats them and loses none."""
    with runtime.database.read() as conn:
        if not outbox.oldest(conn, 1):
            return 0
    with holding(runtime, "outbox") as lease:
        if lease is None:
            return 0
        with runtime.database.read() as conn:
            entries = outbox.oldest(conn, _RELAY_BATCH)
        publish(entries.values())
        with runtime.database.write() as conn:
            outbox.remove(conn, list(entries))
    return len(entries)
