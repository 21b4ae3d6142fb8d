"""One learning cycle: read what changed, learn it, and publish a model."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from facetry.domain.decisions import UNDECIDED
from facetry.domain.errors import DamagedModel, Unavailable
from facetry.learn.fitting.lessons import FEWEST_UNLABELLED
from facetry.learn.learner import UNLABELLED_SAMPLE, Example, Learner
from facetry.learn.model import Model
from facetry.service import live, reclassifying
from facetry.service.encoding import encoded
from facetry.service.leases import Lease, holding
from facetry.service.quality import aims
from facetry.service.runtime import Change, Runtime, View
from facetry.service.status import learner_lease
from facetry.store import documents, models
from facetry.store.collections import Collection
from facetry.store.documents import Stored
from facetry.text.encoder import EncoderOutage

log = logging.getLogger(__name__)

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


@dataclass
class _Outcome:
    model: Model | None
    collection: Collection
    """As it was when the cycle read it."""
    full_fit: bool


def learn(runtime: Runtime, name: str, *, full: bool = False) -> bool:
    """Run one cycle, if anything has changed. Returns False if another learner is at work."""
    with runtime.view(name) as view:
        collection = view.collection
    if not collection.id or not (full or collection.wants_learning):
        return True
    with holding(runtime, learner_lease(collection.id)) as lease:
        if lease is None:
            return False
        try:
            _cycle(runtime, name, lease, full)
        except Exception as error:
            if isinstance(error, Unavailable) and not isinstance(error, EncoderOutage):
                raise
            with suppress(Unavailable), runtime.change(name) as change:
                change.collection.failure = f"Learning failed: {type(error).__name__}: {error}"
                change.collection.failed_at = change.now
            raise
    runtime.wake(name)
    return True


def _cycle(runtime: Runtime, name: str, lease: Lease, full: bool) -> None:
    started = time.perf_counter()
    with runtime.view(name) as view:
        collection, schema = view.collection, view.schema
        if not (full or collection.wants_learning):
            return
        from_nothing = full or collection.wants_full_fit
        only_tuned = not from_nothing and collection.taught <= collection.learned
        outcome = None if only_tuned else _fit(runtime, view, from_nothing)
    try:
        if outcome is None:
            newest = collection.model and live.load(runtime, collection, collection.newest_model)
            outcome = _Outcome(
                newest.required().retuned(schema) if newest else None, collection, False
            )
        outcome.model = outcome.model and aims.checked(runtime, name, outcome.model)
        parts = outcome.model.parts() if outcome.model else {}
    except DamagedModel as damage:
        live.fall_back(runtime, name, damage)
        return
    _publish(runtime, lease, outcome, parts, time.perf_counter() - started, always=full)


def _fit(runtime: Runtime, view: View, from_nothing: bool) -> _Outcome:
    collection, learners = view.collection, runtime.cache(_Learners)
    # Taken out while it works, so that a failure cannot leave a half-updated learner behind.
    warm = learners.pop(collection.id, None)
    if warm and not from_nothing and _can_go_on(view, warm):
        outcome = _Outcome(_update(runtime, view, warm), collection, full_fit=False)
    else:
        warm = _Warm(Learner(), 0, 0, collection.documents)
        model = warm.learner.fit(view.schema, _examples(runtime, view))
        outcome = _Outcome(model, collection, full_fit=True)
    warm.clock, warm.schema_version = collection.clock, collection.schema_version
    if outcome.model:
        learners[collection.id] = warm
        for oldest in list(learners)[:-KEPT_LEARNERS]:
            learners.pop(oldest, None)
    return outcome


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


def _publish(
    runtime: Runtime,
    lease: Lease,
    outcome: _Outcome,
    parts: dict[str, bytes],
    seconds: float,
    *,
    always: bool,
) -> None:
    model, seen, manifest = outcome.model, outcome.collection, models.manifest_of(parts)
    summary = {}
    if model:
        exclusive = [facet for facet, is_exclusive in model.exclusive.items() if is_exclusive]
        summary = model.summary() | {"exclusive_facets": exclusive}
    with runtime.change(seen.name) as change:
        if not lease.renew(change.conn):
            log.warning("%s: the lease passed to another learner; this model is dropped", seen.name)
            return
        collection = change.collection
        collection.learned, collection.failure, collection.failed_at = seen.clock, None, None
        collection.refit = collection.refit and not seen.refit
        if outcome.full_fit:
            has_use = model and model.header.wants_unlabelled
            unlabelled = seen.documents - documents.count_taught_since(change.conn, collection, 0)
            doubled = seen.documents + max(unlabelled, FEWEST_UNLABELLED)
            collection.refit_at_documents = doubled if has_use else None
        if model is None:
            _withdraw(change)
            return
        same_schema = max(seen.tuned, seen.schema_taught) <= seen.learned
        if not always and same_schema and _is_live(change, manifest):
            return
        collection.newest_model += 1
        version = models.Version(
            collection.newest_model, change.now, outcome.full_fit, seconds, summary
        )
        models.add(change.conn, collection.id, version, manifest, parts)
        if not collection.pinned:
            reclassifying.go_live(change, version.version)
        models.prune(change.conn, collection.id, collection.model)
    if collection.model == version.version:
        live.remember(runtime, collection, live.Live(version.version, model))
    log.info("%s: published model %d after %.2f s", seen.name, version.version, seconds)


def _is_live(change: Change, manifest: models.Manifest) -> bool:
    collection = change.collection
    if collection.model != collection.newest_model:
        return False
    with suppress(DamagedModel):
        return models.manifest(change.conn, collection.id, collection.newest_model) == manifest
    return False


def _withdraw(change: Change) -> None:
    """With nothing left to learn from, nothing that was learned may go on answering."""
    if change.collection.model is not None and not change.collection.pinned:
        change.collection.model = None
        documents.forget_answers(change.conn, change.collection)
