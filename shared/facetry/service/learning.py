"""One learning cycle: read what changed, learn it, and publish a model."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from facetry.domain.errors import DamagedModel, Unavailable
from facetry.learn.fitting.lessons import FEWEST_UNLABELLED
from facetry.learn.model import Model
from facetry.service import learners, live, reclassifying
from facetry.service.leases import Lease, holding
from facetry.service.quality import aims
from facetry.service.runtime import Change, Runtime
from facetry.service.status import learner_lease
from facetry.store import documents, models
from facetry.store.collections import Collection
from facetry.text.encoder import EncoderOutage

log = logging.getLogger(__name__)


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
        model, full_fit = (None, False) if only_tuned else learners.fit(runtime, view, from_nothing)
    try:
        if only_tuned and collection.model:
            newest = live.load(runtime, collection, collection.newest_model)
            model = newest.required().retuned(schema)
        model = model and aims.checked(runtime, name, model)
        parts = model.parts() if model else {}
    except DamagedModel as damage:
        live.fall_back(runtime, name, damage)
        return
    outcome = _Outcome(model, collection, full_fit)
    _publish(runtime, lease, outcome, parts, time.perf_counter() - started, always=full)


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
            collection.refit_at_documents = _unlabelled_doubled(change, seen) if has_use else None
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


def _unlabelled_doubled(change: Change, seen: Collection) -> int:
    """The collection's size once it has twice as many unlabelled documents, and enough to use."""
    unlabelled = seen.documents - documents.count_taught_since(change.conn, change.collection, 0)
    return seen.documents + max(unlabelled, FEWEST_UNLABELLED)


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
