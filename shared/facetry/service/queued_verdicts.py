"""Verdicts from a queue. Each counts from its own time, and may arrive before its document."""

from collections.abc import Sequence

from facetry.domain.errors import BadInput, Conflict, NotFound
from facetry.domain.people import QUEUE
from facetry.domain.streams import DEAD
from facetry.domain.times import SECOND
from facetry.domain.verdicts import Queued
from facetry.service.runtime import Change, Runtime
from facetry.service.verdicts import apply_dated, rows_of, unseen
from facetry.store import outbox
from facetry.store import verdicts as verdict_store

WAIT_SECONDS = 600
_RELEASED_AT_ONCE = 1000


def judge_queued(runtime: Runtime, name: str, queued: Sequence[Queued]) -> int:
    """Returns how many wait for their document."""
    with runtime.change(name, create=True) as change:
        early = _apply_ready(change, queued)
        verdict_store.park(change.conn, change.collection.id, early, change.now)
    return len(early)


def settle_waiting(runtime: Runtime) -> None:
    """Apply the waiting verdicts whose documents have come."""
    _release_due(runtime, parked_before=0)


def expire_waiting(runtime: Runtime) -> None:
    """Settle, and make dead letters of what waited too long. Call it when no document is queued."""
    _release_due(runtime, parked_before=runtime.now() - WAIT_SECONDS * SECOND)


def _release_due(runtime: Runtime, parked_before: int) -> None:
    while True:
        with runtime.database.read() as conn:
            name = verdict_store.collection_with_due(conn, parked_before)
        if name is None:
            return
        with runtime.change(name) as change:
            conn, collection = change.conn, change.collection.id
            for queued in verdict_store.take_due(
                conn, collection, parked_before, _RELEASED_AT_ONCE
            ):
                if error := _try_at_last(change, queued):
                    outbox.add(conn, DEAD, [queued.origin | {"error": error}])


def _try_at_last(change: Change, queued: Queued) -> str | None:
    """Returns why the verdict could not be applied."""
    try:
        is_early = _apply_ready(change, [queued])
    except (BadInput, Conflict, NotFound) as error:
        return str(error)
    if is_early:
        id = queued.verdict.document
        return f"The document {id!r} did not arrive within ten minutes of its verdict."
    return None


def _apply_ready(change: Change, queued: Sequence[Queued]) -> list[Queued]:
    """Returns those whose document is not there. A verdict from before a deletion went with it."""
    rows = rows_of(change, [item.verdict for item in queued])
    ready, early = [], []
    for item in queued:
        row = rows.get(item.verdict.document)
        if row and row.text is not None:
            ready.append((item.verdict, item.at))
        elif row is None or item.at >= (row.deleted_at or 0):
            early.append(item)
    apply_dated(change, rows, unseen(change, rows, ready), QUEUE)
    return early
