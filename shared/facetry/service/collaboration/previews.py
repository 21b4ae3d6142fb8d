"""What an edit would do, worked out without making it."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from functools import cache
from itertools import islice

from msgspec import Struct

from facetry.domain.decisions import Decisions
from facetry.domain.edits import Add, Edit
from facetry.domain.repair import changed_nodes, effect
from facetry.domain.schema import Category, Schema
from facetry.service.collaboration import edits, proposals
from facetry.service.live import Live, live_model
from facetry.service.runtime import Runtime, View
from facetry.store import documents
from facetry.store import proposals as proposal_store

SAMPLE = 5000
SHOWN_CATEGORIES = 200
_BATCH = 100


class Touched(Struct):
    """A category, before and after. Its path is None where it does not exist."""

    before: str | None
    after: str | None
    examples_before: int
    examples_after: int
    """The documents that are a yes, those of the categories below included."""


class Preview(Struct):
    summary: str
    version: int
    """Pass it with the edit, which is then refused if the schema has changed meanwhile."""
    labels_affected: int
    """Labels that would come to stand under another path, disappear, or be applied."""
    labels_removed: int
    """Those among them that would disappear."""
    categories: list[Touched]
    more_categories: int
    suggestions_changed: int
    """Documents to which the live model would at once suggest other categories."""
    estimated: bool
    """Whether that number is scaled up from a sample."""
    documents_to_sort: int
    """Those filed right under a category that gains children."""
    relearns: bool
    """Whether a learning cycle follows, which may change further suggestions."""


class _Plan(Struct):
    summary: str
    schema: Schema
    waiting: dict[int, int] = {}
    """For each document with a label that waits for the edit, that label's category."""


def preview(runtime: Runtime, name: str, edit: Edit) -> Preview:
    return _preview(runtime, name, lambda view: _Plan(str(edit), edits.edited(view.schema, edit)))


def preview_reversal(runtime: Runtime, name: str, *, undoing: bool) -> Preview:
    """Of the next undo, or of the next redo."""

    def plan(view: View) -> _Plan:
        edit, schema = edits.next_reversal(view, undoing=undoing)
        return _Plan(f"{'undo' if undoing else 'redo'}: {edit.summary}", schema)

    found = _preview(runtime, name, plan)
    if undoing and found.labels_removed:
        found.summary += f". That {edits.hiding(found.labels_removed)}"
    return found


def preview_proposal(runtime: Runtime, name: str, number: int) -> Preview:
    def plan(view: View) -> _Plan:
        edit = proposals.open_proposal(view, number).edit
        schema = proposals.accepted_schema(view.schema, edit)
        node = schema.node(edit.path) if isinstance(edit, Add) else None
        if not isinstance(node, Category):
            return _Plan(str(edit), schema)
        facet = schema.facet_of(node.id)
        waiting = {
            label.document: node.id
            for label in proposal_store.waiting_labels(view.conn, number)
            if not label.statement or node in (schema.find(facet, p) for p in label.statement.yes)
        }
        return _Plan(str(edit), schema, waiting)

    return _preview(runtime, name, plan)


def _preview(runtime: Runtime, name: str, make_plan: Callable[[View], _Plan]) -> Preview:
    live = live_model(runtime, name)
    with runtime.view(name) as view:
        plan, before = make_plan(view), view.schema
        tally = _Tally(before, plan.schema)
        for (filed, waiting), number in Counter(_filings(view, plan)).items():
            tally.count(filed, waiting, number)
        changed, estimated = _suggestions_changed(view, live, plan.schema)
    touched = list(tally.touched())
    return Preview(
        plan.summary,
        view.collection.schema_version,
        tally.affected,
        tally.removed,
        touched[:SHOWN_CATEGORIES],
        len(touched[SHOWN_CATEGORIES:]),
        changed,
        estimated,
        tally.to_sort,
        bool(plan.waiting) or effect(before, plan.schema) == "learning",
    )


def _filings(view: View, plan: _Plan) -> Iterator[tuple[frozenset[int], int | None]]:
    """For each document: the categories on which it has a stored yes, and one that it would get."""
    waiting = dict(plan.waiting)
    for number, labelling in documents.labellings(view.conn, view.collection):
        filed = frozenset([id for id, label in labelling.labels.items() if label.value])
        yield filed, waiting.pop(number, None)
    yield from ((frozenset(), category) for category in waiting.values())


class _Tally:
    def __init__(self, before: Schema, after: Schema) -> None:
        self.before, self.after = before, after
        self.examples_before: Counter[int] = Counter()
        self.examples_after: Counter[int] = Counter()
        self.affected = self.removed = self.to_sort = 0
        self.is_moved = cache(lambda id: _path(before, id) != _path(after, id))
        new = after.categories.keys() - before.categories.keys()
        self.split = {parent for category in new for parent in after.parents(category)}

    def count(self, filed: frozenset[int], waiting: int | None, documents: int) -> None:
        before, after = self.before, self.after
        filed_after = filed | {waiting} if waiting else filed
        self.examples_before.update(dict.fromkeys(_yes(before, filed), documents))
        self.examples_after.update(dict.fromkeys(yes := _yes(after, filed_after), documents))
        affected = [id for id in filed_after if id not in filed or self.is_moved(id)]
        self.affected += documents * len(affected)
        self.removed += documents * sum(after.current(id) is None for id in affected)
        if any(yes.isdisjoint(after.children(id)) for id in yes & self.split):
            self.to_sort += documents

    def touched(self) -> Iterator[Touched]:
        edited = {node.id for node in changed_nodes(self.before, self.after)}
        for id in sorted(self.before.categories.keys() | self.after.categories.keys()):
            old, new = (
                s.full_path(id) if id in s.categories else None for s in (self.before, self.after)
            )
            had, has = self.examples_before[id], self.examples_after[id]
            if id in edited or id in self.split or old != new or had != has:
                yield Touched(old, new, had, has)


def _yes(schema: Schema, filed: frozenset[int]) -> set[int]:
    present = {current for id in filed if (current := schema.current(id))}
    return present.union(*map(schema.implied_yes, present))


def _path(schema: Schema, id: int) -> str | None:
    current = schema.current(id)
    return schema.full_path(current) if current else None


def _suggestions_changed(view: View, live: Live, after: Schema) -> tuple[int, bool]:
    before, collection = view.schema, view.collection
    if live.model is None or (needs := effect(before, after)) == "none":
        return 0, False
    # A model stays prepared for one schema, so each of the two gets its own.
    model = live.model.retuned(after) if needs == "thresholds" else copy(live.model)
    numbers = range(collection.first_number, collection.next_number)
    sample = iter(sorted(random.Random(0).sample(numbers, min(SAMPLE, len(numbers)))))
    seen = changed = 0
    while batch := list(islice(sample, _BATCH)):
        rows = documents.by_numbers(view.conn, batch).values()
        scores = live.model.score([row.document() for row in rows])
        labellings = [row.labelling() for row in rows]
        decided: list[list[Decisions]] = [
            [x.decide(s) for x in labellings] for s in (before, after)
        ]
        old = live.model.choose(scores, before, decided[0])
        for was, will_be in zip(old, model.choose(scores, after, decided[1]), strict=True):
            changed += dict(was.suggestions).keys() != dict(will_be.suggestions).keys()
        seen += len(rows)
    return round(changed * collection.documents / max(seen, 1)), seen < collection.documents
