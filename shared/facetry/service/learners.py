"""A process's learners. Each stays warm between cycles, and then reads only what has changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from facetry.domain.decisions import UNDECIDED
from facetry.learn.learner import UNLABELLED_SAMPLE, Example, Learner
from facetry.learn.model import Model
from facetry.service.encoding import encoded
from facetry.service.runtime import Runtime, View
from facetry.store import documents
from facetry.store.documents import Stored

KEPT_LEARNERS = 4


@dataclass
class _Warm:
    """A learner, and the state of the collection that it has seen."""

    learner: Learner
    clock: int
    schema_version: int
    documents_at_full_fit: int


class _Learners(dict[int, _Warm]):
    """By collection, the least recently used first."""


def fit(runtime: Runtime, view: View, from_nothing: bool) -> tuple[Model | None, bool]:
    """The model of the collection as the view shows it, and whether that took a full fit."""
    collection, learners = view.collection, runtime.cache(_Learners)
    # Taken out while it works, so that a failure cannot leave a half-updated learner behind.
    warm = learners.pop(collection.id, None)
    if warm and not from_nothing and _can_go_on(view, warm):
        model, full_fit = _update(runtime, view, warm), False
    else:
        warm = _Warm(Learner(), 0, 0, collection.documents)
        model, full_fit = warm.learner.fit(view.schema, _examples(runtime, view)), True
    warm.clock, warm.schema_version = collection.clock, collection.schema_version
    if model:
        learners[collection.id] = warm
        for oldest in list(learners)[:-KEPT_LEARNERS]:
            learners.pop(oldest, None)
    return model, full_fit


def _can_go_on(view: View, warm: _Warm) -> bool:
    changes = documents.count_taught_since(view.conn, view.collection, warm.clock)
    doubled = view.collection.documents > 2 * warm.documents_at_full_fit
    return not doubled and warm.learner.fits(view.schema) and not warm.learner.outgrown(changes)


def _examples(runtime: Runtime, view: View) -> Iterator[Example]:
    for row in encoded(runtime, view, documents.taught_since(view.conn, view.collection, 0)):
        if row.labelling_json:
            yield _example(view, row)
    sample = documents.unlabelled_sample(view.conn, view.collection, UNLABELLED_SAMPLE)
    for row in encoded(runtime, view, sample):
        yield Example(row.number, row.document(), UNDECIDED)


def _update(runtime: Runtime, view: View, warm: _Warm) -> Model | None:
    rows = list(
        encoded(runtime, view, documents.taught_since(view.conn, view.collection, warm.clock))
    )
    changed = {row.number: _example(view, row) for row in rows if row.text is not None}
    if warm.schema_version != view.collection.schema_version:
        for number, labelling in documents.labellings(view.conn, view.collection):
            if number not in changed:
                changed[number] = Example(number, None, labelling.decide(view.schema))
    removed = [row.number for row in rows if row.text is None]
    return warm.learner.update(view.schema, changed.values(), removed)


def _example(view: View, row: Stored) -> Example:
    return Example(row.number, row.document(), row.labelling().decide(view.schema))
