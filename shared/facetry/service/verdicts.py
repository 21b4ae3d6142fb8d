"""Verdicts: given in person, or from a queue, where one may arrive before its document."""

from collections.abc import Sequence

from msgspec import Struct

from facetry.domain import judging
from facetry.domain.drafts import Draft
from facetry.domain.errors import BadInput, Conflict, NotFound
from facetry.domain.judging import Given, Stamp
from facetry.domain.labels import Labelling
from facetry.domain.people import QUEUE, Actor, Role
from facetry.domain.schema import Schema
from facetry.domain.streams import DEAD
from facetry.domain.times import SECOND
from facetry.domain.verdicts import Kind, Verdict
from facetry.service.collaboration.proposing import addition, propose
from facetry.service.runtime import Change, Runtime
from facetry.store import documents as document_store
from facetry.store import outbox, proposals
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored
from facetry.store.proposals import WaitingLabel
from facetry.store.verdicts import Queued

WAIT_SECONDS = 600
_WAITING_BATCH = 1000
_STEP = 1000
"""Between verdicts given together: an export writes times in microseconds, and must keep order."""

Dated = tuple[Verdict, int | None]


class Judged(Struct):
    applied: int
    verdicts: list[str]
    """An id for each one applied, by which it can be withdrawn from its document."""
    proposals: list[int]
    """What the others wait for: a contributor's new category needs an editor's approval."""


def judge(
    runtime: Runtime,
    name: str,
    verdicts: Sequence[Verdict],
    actor: Actor,
    *,
    sent_at: Sequence[int] | None = None,
) -> Judged:
    """Apply the verdicts in order, all or none. Without `sent_at`, as the newest there are."""
    with runtime.change(name) as change:
        return judge_within(change, verdicts, actor, sent_at)


def judge_within(
    change: Change, verdicts: Sequence[Verdict], actor: Actor, sent_at: Sequence[int] | None = None
) -> Judged:
    actor.require(Role.CONTRIBUTOR)
    rows = _rows(change, verdicts)
    for verdict in verdicts:
        if verdict.document not in rows or rows[verdict.document].text is None:
            raise NotFound(f"There is no document {verdict.document!r}.")
    times: Sequence[int | None] = [None] * len(verdicts) if sent_at is None else sent_at
    timed = zip(verdicts, times, strict=True)
    current = [(v, at) for v, at in timed if not at or at >= (rows[v.document].deleted_at or 0)]
    return apply_dated(change, rows, current, actor)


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


def apply_dated(
    change: Change, rows: dict[str, Stored], verdicts: Sequence[Dated], actor: Actor
) -> Judged:
    """Apply verdicts on documents that exist. One without a time counts as the newest."""
    verdicts, proposed = _unseen(change, rows, verdicts), list[int]()
    if actor.role < Role.EDITOR:
        verdicts, proposed = _hold_proposed(change, rows, verdicts, actor)
    categories = _categories(change, [verdict for verdict, _ in verdicts])
    schema, history = change.schema, []
    labellings = {id: rows[id].labelling() for id in {verdict.document for verdict, _ in verdicts}}
    latest = {id: labelling.last_verdict_at for id, labelling in labellings.items()}
    for (verdict, at), category in zip(verdicts, categories, strict=True):
        row, labelling = rows[verdict.document], labellings[verdict.document]
        stamp = Stamp(actor.name, at or max(change.now, latest[row.id] + _STEP))
        latest[row.id] = max(latest[row.id], stamp.at)
        history.append(apply_verdict(row, labelling, schema, category, verdict.verdict, stamp))
    save_labels(change, [(rows[id], labelling) for id, labelling in labellings.items()])
    verdict_store.record(change.conn, change.collection.id, history)
    return Judged(len(history), [str(given.at) for given in history], proposed)


def save_labels(change: Change, relabelled: Sequence[tuple[Stored, Labelling]]) -> None:
    """Store each row's new labels. Where they now mean something else, the learner hears of it."""
    for row, labelling in relabelled:
        if labelling.decide(change.schema) != row.labelling().decide(change.schema):
            change.teach(row)
            change.postpone(row)
        row.set_labelling(labelling)
        row.changed = change.collection.clock
    document_store.update_labels(change.conn, [row for row, _ in relabelled])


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
    apply_dated(change, rows, ready, QUEUE)
    verdict_store.park(change.conn, change.collection.id, early, change.now)
    return len(early)


def _unseen(change: Change, rows: dict[str, Stored], verdicts: Sequence[Dated]) -> Sequence[Dated]:
    """Without the replays, which could bring back a deleted category or a withdrawn verdict."""
    numbers = list({rows[verdict.document].number for verdict, at in verdicts if at})
    histories = verdict_store.of_documents(change.conn, numbers).values()
    seen = {(g.document, g.at, g.verdict) for history in histories for g in history}
    return [(v, at) for v, at in verdicts if (rows[v.document].number, at, v.verdict) not in seen]


def _hold_proposed(
    change: Change, rows: dict[str, Stored], verdicts: Sequence[Dated], actor: Actor
) -> tuple[list[Dated], list[int]]:
    """Set aside a contributor's yes on a new category. Returns the rest, and the proposals."""
    rest, numbers = [], []
    for verdict, at in verdicts:
        is_yes = verdict.verdict == "harden"
        if is_yes and (edit := addition(change.schema, verdict.facet, verdict.category)):
            numbers.append(number := propose(change, edit, actor))
            label = WaitingLabel(
                number, rows[verdict.document].number, actor.name, at or change.now
            )
            proposals.hold_label(change.conn, label)
        else:
            rest.append((verdict, at))
    return rest, list(dict.fromkeys(numbers))


def _categories(change: Change, verdicts: Sequence[Verdict]) -> list[int]:
    """The category of each verdict. Hardening one that does not exist creates it."""
    draft = Draft(change.schema)
    for verdict in verdicts:
        if verdict.verdict == "harden" and "://" not in verdict.category:
            facet = draft.facet(verdict.facet)
            if not facet.closed:
                draft.category(facet, verdict.category)
    schema = draft.schema()
    categories = [schema.category(schema.facet(v.facet), v.category).id for v in verdicts]
    change.set_schema(schema)
    return categories


def _rows(change: Change, verdicts: Sequence[Verdict]) -> dict[str, Stored]:
    ids = list({verdict.document for verdict in verdicts})
    return document_store.by_ids(change.conn, change.collection.id, ids, with_text=False)


def _collections_with_waiting(runtime: Runtime) -> list[str]:
    with runtime.database.read() as conn:
        return verdict_store.collections_with_waiting(conn)
