"""Verdicts: given in person, or from a queue, where one may arrive before its document."""

from collections.abc import Sequence

from facetry.domain import judging
from facetry.domain.drafts import Draft
from facetry.domain.errors import BadInput, Conflict, Forbidden, NotFound
from facetry.domain.judging import Stamp
from facetry.domain.labels import Labelling
from facetry.domain.people import QUEUE, Actor, Role
from facetry.domain.schema import Schema
from facetry.domain.streams import DEAD
from facetry.domain.times import SECOND
from facetry.domain.verdicts import Kind, Verdict
from facetry.service.runtime import Change, Runtime
from facetry.store import documents as document_store
from facetry.store import outbox
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored
from facetry.store.verdicts import Given, Queued

WAIT_SECONDS = 600
_WAITING_BATCH = 1000
_STEP = 1000
"""Between verdicts given together: an export writes times in microseconds, and must keep order."""


def judge(
    runtime: Runtime,
    name: str,
    verdicts: Sequence[Verdict],
    actor: Actor,
    *,
    sent_at: Sequence[int] | None = None,
) -> None:
    """Apply the verdicts in order, all or none. Without `sent_at`, as the newest there are."""
    with runtime.change(name) as change:
        judge_within(change, verdicts, actor, sent_at)


def judge_within(
    change: Change, verdicts: Sequence[Verdict], actor: Actor, sent_at: Sequence[int] | None = None
) -> None:
    actor.require(Role.CONTRIBUTOR)
    rows = _rows(change, verdicts)
    for verdict in verdicts:
        if verdict.document not in rows or rows[verdict.document].text is None:
            raise NotFound(f"There is no document {verdict.document!r}.")
    timed = zip(verdicts, sent_at or [None] * len(verdicts), strict=True)
    current = [(v, at) for v, at in timed if not at or at >= (rows[v.document].deleted_at or 0)]
    _apply(change, rows, current, actor)


def judge_queued(runtime: Runtime, name: str, queued: Sequence[Queued]) -> int:
    """Apply verdicts that count from their own times. Returns how many wait for their document."""
    with runtime.change(name, create=True) as change:
        return _judge_queued(change, queued)


def settle_waiting(runtime: Runtime) -> None:
    """Apply the waiting verdicts whose documents have come."""
    for name in _collections_with_waiting(runtime):
        with runtime.view(name) as view:
            if not verdict_store.arrived(view.conn, view.collection.id, 1):
                continue
        with runtime.change(name) as change:
            arrived = verdict_store.arrived(change.conn, change.collection.id, _WAITING_BATCH)
            for queued in arrived.values():
                try:
                    _judge_queued(change, [queued])
                except (BadInput, Conflict, NotFound) as error:
                    outbox.add(change.conn, DEAD, [queued.origin | {"error": str(error)}])
            verdict_store.release(change.conn, list(arrived))


def expire_waiting(runtime: Runtime) -> None:
    """Make dead letters of verdicts that waited too long. Call it when no document is queued."""
    settle_waiting(runtime)
    before = runtime.now() - WAIT_SECONDS * SECOND
    for name in _collections_with_waiting(runtime):
        with runtime.view(name) as view:
            if not verdict_store.overdue(view.conn, view.collection.id, before, 1):
                continue
        with runtime.change(name) as change:
            overdue = verdict_store.overdue(
                change.conn, change.collection.id, before, _WAITING_BATCH
            )
            error = "The document {!r} did not arrive within ten minutes of its verdict."
            letters = [
                q.origin | {"error": error.format(q.verdict.document)} for q in overdue.values()
            ]
            outbox.add(change.conn, DEAD, letters)
            verdict_store.release(change.conn, list(overdue))


def apply_verdict(
    row: Stored, labelling: Labelling, schema: Schema, category: int, kind: Kind, stamp: Stamp
) -> Given:
    """Change the labelling in place. Returns the entry for the history."""
    answer = row.answer()
    suggested = answer is not None and any(id == category for id, _ in answer.suggestions)
    replaced = judging.judge(labelling, schema, category, kind, stamp)
    return Given(row.number, stamp.at, category, kind, stamp.who, suggested, replaced)


def _judge_queued(change: Change, queued: Sequence[Queued]) -> int:
    rows = _rows(change, [item.verdict for item in queued])
    ready, early = [], []
    for item in queued:
        row = rows.get(item.verdict.document)
        if row and item.at < (row.deleted_at or 0):
            continue  # it was deleted along with the document
        if row and row.text is not None:
            ready.append((item.verdict, item.at))
        else:
            early.append(item)
    _apply(change, rows, ready, QUEUE)
    verdict_store.park(change.conn, change.collection.id, early, change.now)
    return len(early)


def _apply(
    change: Change,
    rows: dict[str, Stored],
    verdicts: Sequence[tuple[Verdict, int | None]],
    actor: Actor,
) -> None:
    categories = _categories(change, [verdict for verdict, _ in verdicts], actor)
    schema, history = change.schema, []
    labellings = {id: rows[id].labelling() for id in {verdict.document for verdict, _ in verdicts}}
    before = {id: labelling.decide(schema) for id, labelling in labellings.items()}
    for (verdict, at), category in zip(verdicts, categories, strict=True):
        row, labelling = rows[verdict.document], labellings[verdict.document]
        stamp = Stamp(actor.name, at or max(change.now, labelling.last_verdict_at + _STEP))
        history.append(apply_verdict(row, labelling, schema, category, verdict.verdict, stamp))
    for id, labelling in labellings.items():
        rows[id].set_labelling(labelling)
        rows[id].changed = change.collection.clock
        if labelling.decide(schema) != before[id]:
            change.teach(rows[id])
            change.postpone(rows[id])
    document_store.update_labels(change.conn, [rows[id] for id in labellings])
    verdict_store.record(change.conn, change.collection.id, history)


def _categories(change: Change, verdicts: Sequence[Verdict], actor: Actor) -> list[int]:
    """The category of each verdict. Hardening one that does not exist creates it."""
    draft = Draft(change.schema)
    for verdict in verdicts:
        if verdict.verdict == "harden" and "://" not in verdict.category:
            facet = draft.facet(verdict.facet)
            if not facet.closed:
                draft.category(facet, verdict.category)
    if draft.added and actor.role < Role.EDITOR:
        raise Forbidden(f"Only an editor may create {draft.added[-1].name!r}.")
    schema = draft.schema()
    categories = [schema.category(schema.facet(v.facet), v.category).id for v in verdicts]
    change.set_schema(schema)
    return categories


def _rows(change: Change, verdicts: Sequence[Verdict]) -> dict[str, Stored]:
    ids = list({verdict.document for verdict in verdicts})
    return document_store.by_ids(change.conn, change.collection.id, ids)


def _collections_with_waiting(runtime: Runtime) -> list[str]:
    with runtime.database.read() as conn:
        return verdict_store.collections_with_waiting(conn)
