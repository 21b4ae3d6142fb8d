"""Giving verdicts. Whatever its door, a verdict gets a time and then goes through `apply_dated`."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from facetry.domain import judging
from facetry.domain.drafts import Draft
from facetry.domain.errors import NotFound
from facetry.domain.judging import Given, Stamp
from facetry.domain.labels import Labelling
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Schema
from facetry.domain.times import MICROSECOND
from facetry.domain.verdicts import Kind, Verdict
from facetry.service.collaboration.proposing import addition, propose
from facetry.service.runtime import Change, Runtime
from facetry.store import documents as document_store
from facetry.store import proposals
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored
from facetry.store.proposals import WaitingLabel

Dated = tuple[Verdict, int]
Rows = Mapping[str, Stored]
"""The documents of some verdicts, by id."""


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
    rows = rows_of(change, verdicts)
    for verdict in verdicts:
        if verdict.document not in rows or rows[verdict.document].text is None:
            raise NotFound(f"There is no document {verdict.document!r}.")
    if sent_at is None:
        dated = _as_newest(change, rows, verdicts)
    else:
        dated = unseen(change, rows, list(zip(verdicts, sent_at, strict=True)))
    return apply_dated(change, rows, dated, actor)


def rows_of(change: Change, verdicts: Sequence[Verdict]) -> Rows:
    ids = list({verdict.document for verdict in verdicts})
    return document_store.by_ids(change.conn, change.collection.id, ids, with_text=False)


def unseen(change: Change, rows: Rows, verdicts: Sequence[Dated]) -> list[Dated]:
    """Without the replays, which could bring back a verdict that was withdrawn or deleted."""
    numbers = list({rows[verdict.document].number for verdict, _ in verdicts})
    histories = verdict_store.of_documents(change.conn, numbers).values()
    seen = {(g.document, g.at, g.verdict) for history in histories for g in history}
    return [
        (verdict, at)
        for verdict, at in verdicts
        if at >= ((row := rows[verdict.document]).deleted_at or 0)
        if (row.number, at, verdict.verdict) not in seen
    ]


def apply_dated(change: Change, rows: Rows, verdicts: Sequence[Dated], actor: Actor) -> Judged:
    """Apply verdicts on documents that exist, and record them in the history."""
    proposed: list[int] = []
    if actor.role < Role.EDITOR:
        verdicts, proposed = _hold_proposed(change, rows, verdicts, actor)
    categories = _categories(change, [verdict for verdict, _ in verdicts])
    schema, history = change.schema, []
    labellings = {id: rows[id].labelling() for id in {verdict.document for verdict, _ in verdicts}}
    for (verdict, at), category in zip(verdicts, categories, strict=True):
        row, labelling = rows[verdict.document], labellings[verdict.document]
        stamp = Stamp(actor.name, at)
        history.append(apply_verdict(row, labelling, schema, category, verdict.verdict, stamp))
    save_labels(change, [(rows[id], labelling) for id, labelling in labellings.items()])
    verdict_store.record(change.conn, change.collection.id, history)
    return Judged(len(history), [str(given.at) for given in history], proposed)


def apply_verdict(
    row: Stored, labelling: Labelling, schema: Schema, category: int, kind: Kind, stamp: Stamp
) -> Given:
    """Change the labelling in place. Returns the entry for the history."""
    answer = row.answer()
    suggested = answer is not None and any(id == category for id, _ in answer.suggestions)
    replaced = judging.judge(labelling, schema, category, kind, stamp)
    return Given(row.number, stamp.at, category, kind, stamp.who, suggested, replaced)


def save_labels(change: Change, relabelled: Sequence[tuple[Stored, Labelling]]) -> None:
    """Store each row's new labels. Where they now mean something else, the learner hears of it."""
    for row, labelling in relabelled:
        if labelling.decide(change.schema) != row.labelling().decide(change.schema):
            change.teach(row)
            change.postpone(row)
        row.set_labelling(labelling)
        row.changed = change.collection.clock
    document_store.update_labels(change.conn, [row for row, _ in relabelled])


def _as_newest(change: Change, rows: Rows, verdicts: Sequence[Verdict]) -> list[Dated]:
    """A document's verdicts are a microsecond apart, so that an export keeps their order."""
    latest = {id: row.labelling().last_verdict_at for id, row in rows.items()}
    dated = []
    for verdict in verdicts:
        at = latest[verdict.document] = max(change.now, latest[verdict.document] + MICROSECOND)
        dated.append((verdict, at))
    return dated


def _hold_proposed(
    change: Change, rows: Rows, verdicts: Sequence[Dated], actor: Actor
) -> tuple[list[Dated], list[int]]:
    """Set aside a contributor's yes on a new category. Returns the rest, and the proposals."""
    rest, numbers = [], []
    for verdict, at in verdicts:
        is_yes = verdict.verdict == "harden"
        if is_yes and (edit := addition(change.schema, verdict.facet, verdict.category)):
            numbers.append(number := propose(change, edit, actor))
            label = WaitingLabel(number, rows[verdict.document].number, actor.name, at)
            proposals.hold_label(change.conn, label)
        else:
            rest.append((verdict, at))
    return rest, list(dict.fromkeys(numbers))


def _categories(change: Change, verdicts: Sequence[Verdict]) -> list[int]:
    """The category of each verdict. Hardening one that does not exist creates it."""
    draft = Draft(change.schema)
    for verdict in verdicts:
        if verdict.verdict == "harden":
            draft.declare(verdict.facet, [verdict.category])
    schema = draft.schema()
    categories = [schema.category(schema.facet(v.facet), v.category).id for v in verdicts]
    change.set_schema(schema)
    return categories
