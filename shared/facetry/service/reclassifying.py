"""Bringing stored suggestions up to the live model. It never touches a label."""

import time
from collections.abc import Callable, Iterable, Iterator

from msgspec import json

from facetry.domain.batches import in_batches
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.people import Actor, Role
from facetry.domain.records import still_valid
from facetry.domain.results import Answer, result_of
from facetry.domain.schema import Schema
from facetry.domain.streams import CHANGES
from facetry.domain.times import DAY
from facetry.service.encoding import encoded
from facetry.service.leases import holding, lease_end
from facetry.service.live import Live, live_model
from facetry.service.runtime import Change, Runtime, View
from facetry.store import documents, outbox, stale
from facetry.store.documents import Stored

NOTABLE_MOVE = 0.05
"""A confidence that moved by less is not worth rewriting the row for."""

TURN_SECONDS = 1.0
"""How long one collection may reclassify before it queues again behind the others."""

_PENDING_BATCH = 2048


def go_live(change: Change, version: int) -> None:
    change.collection.model = version
    if change.schema.options.reclassify == "at-once":
        mark_stale(change)
    change.leaves_work = True


def mark_stale(change: Change, days: float | None = None) -> None:
    """Queue the collection's documents, or the recent ones, for the live model."""
    collection, start = change.collection, change.collection.first_number
    if collection.model is None:
        return
    if days := days or change.schema.options.reclassify_days:
        start = documents.first_since(change.conn, collection, change.now - int(days * DAY))
    stale.mark(change.conn, collection.id, range(start, collection.next_number), change.now)
    collection.reclassified, change.leaves_work = collection.model, True


def request(runtime: Runtime, name: str, actor: Actor, days: float | None = None) -> None:
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        mark_stale(change, days)


def has_work(view: View) -> bool:
    return view.collection.model is not None and bool(
        documents.any_pending(view.conn, view.collection)
        or stale.count(view.conn, view.collection.id)
    )


def take_turn(runtime: Runtime, name: str) -> bool:
    """Reclassify for a short while. Returns whether there was anything to do."""
    deadline, worked = time.monotonic() + TURN_SECONDS, False
    while time.monotonic() < deadline and reclassify_some(runtime, name):
        worked = True
    return worked


def reclassify_some(runtime: Runtime, name: str) -> int:
    """Classify a batch of pending documents and a stale block. Returns how many were visited."""
    with runtime.view(name) as view:
        if not has_work(view):
            return 0
        any_pending = documents.any_pending(view.conn, view.collection)
    id = view.collection.id
    return (_classify_pending(runtime, name, id) if any_pending else 0) + _visit(runtime, name, id)


def _classify_pending(runtime: Runtime, name: str, collection: int) -> int:
    def pending(view: View, version: int) -> Iterator[Stored]:
        return documents.newest_pending(view.conn, view.collection, _PENDING_BATCH)

    with holding(runtime, f"pending:{collection}") as lease:
        return _rescore(runtime, name, pending) if lease else 0


def _visit(runtime: Runtime, name: str, collection: int) -> int:
    with runtime.database.write() as conn:
        block = stale.claim(conn, collection, runtime.now(), lease_end(runtime))
    if block is None:
        return 0
    numbers = range(block.start, block.stop)

    def outdated(view: View, version: int) -> Iterator[Stored]:
        return documents.answered_by_others(view.conn, numbers, version)

    _rescore(runtime, name, outdated, lambda change: stale.finish(change.conn, block, change.now))
    return len(numbers)


def _rescore(
    runtime: Runtime,
    name: str,
    select: Callable[[View, int], Iterable[Stored]],
    finish: Callable[[Change], None] | None = None,
) -> int:
    live = live_model(runtime, name)
    if live.version is None:
        return 0
    visited = 0
    updates: list[tuple[Stored, bool]] = []
    with runtime.view(name) as view:
        rows = encoded(runtime, view, select(view, live.version))
        for group in in_batches(rows, lambda row: len(row.text or "")):
            visited += len(group)
            updates += _updates(live, view.schema, group)
    with runtime.change(name) as change:
        _write(change, updates, announce=runtime.settings.redis_url is not None)
        if finish:
            finish(change)
    return visited


def _updates(live: Live, schema: Schema, rows: list[Stored]) -> Iterator[tuple[Stored, bool]]:
    """The rows worth rewriting, each with whether its set of suggested categories changed."""
    decisions = [r.labelling().decide(schema) if r.labelling_json else UNDECIDED for r in rows]
    answers = live.score([row.document() for row in rows]).answers(schema, decisions)
    for row, decided, answer in zip(rows, decisions, answers, strict=True):
        stored = row.answer()
        before, after = dict(stored.suggestions if stored else ()), dict(answer.suggestions)
        same = before.keys() == after.keys()
        settled = same and stored and stored.abstained == answer.abstained and not row.pending
        if settled and all(abs(after[id] - before[id]) < NOTABLE_MOVE for id in after):
            continue
        row.set_answer(live.version, answer)
        row.text = ""  # only the answer is written, and a block of long texts would fill memory
        yield row, not same and _undecided(before, schema, decided) != after.keys()


def _undecided(suggested: Iterable[int], schema: Schema, decisions: Decisions) -> set[int]:
    """A suggestion that gave way to a verdict is a person's change, not the model's."""
    known = schema.categories
    return {id for id in suggested if id not in known or decisions.of(known[id]) is None}


def _write(change: Change, updates: list[tuple[Stored, bool]], *, announce: bool) -> None:
    collection = change.collection
    marks = documents.change_marks(change.conn, [row.number for row, _ in updates])
    # Whoever changed a row in the meantime has also classified it, or left it pending.
    updates = [(row, differs) for row, differs in updates if marks[row.number] == row.changed]
    for row, _ in updates:
        row.changed, row.pending = collection.clock, row.pending and row.model != collection.model
    documents.update_answers(change.conn, [row for row, _ in updates])
    if announce:
        outbox.add(
            change.conn, CHANGES, [_entry(change, row) for row, differs in updates if differs]
        )


def _entry(view: View, row: Stored) -> outbox.Fields:
    # The schema may have been edited since the scoring.
    answer = still_valid(row.answer() or Answer([], {}), view.schema, UNDECIDED)
    result = json.encode(result_of(row.id, row.model, answer, view.schema)).decode()
    return {"id": row.id, "collection": view.collection.name, "result": result}
