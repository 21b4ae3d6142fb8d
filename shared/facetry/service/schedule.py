"""Work that time brings on, and training in the foreground."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec import Struct

from facetry.domain.times import DAY, SECOND
from facetry.service import intake, reclassifying
from facetry.service.running import tallies
from facetry.service.runtime import Runtime, View
from facetry.service.status import learner_lease
from facetry.store import documents, expiry, leases, models, receipts, stale
from facetry.store.collections import Collection

RETRY_SECONDS = 30
"""How long a learning cycle that failed is left alone."""
GRACE_SECONDS = 180
"""For so long, learners that die are put down to restarts, and the next one begins at once."""
LONGEST_REST_SECONDS = 3600
STOPPED = "The last learner was stopped in mid-cycle. If that goes on, give it more memory."
"""Beside this failure, `failed_at` is the time of the first death, not of the latest."""

_WORTH_TWO_THREADS = 20_000
_EXPIRY_BATCH = 500


class Reclassification(Struct):
    policy: str
    documents: int
    stale: int
    """Documents that it has still to visit."""
    model: int | None
    reclassified_with: int | None
    """The model with which it last began."""
    done: bool


class _Settled(dict[int, int]):
    """By collection, the reading of its clock at which it had nothing left to do."""


def wake_where_needed(runtime: Runtime) -> None:
    """Find the work that no message told of. With nothing to do, it takes one query."""
    settled = runtime.cache(_Settled)
    for collection in runtime.all_collections():
        if settled.get(collection.id) == collection.clock:
            continue
        if any(work_to_do(runtime, collection.name)):
            runtime.wake(collection.name)
        elif not collection.wants_learning:
            settled[collection.id] = collection.clock


def work_to_do(runtime: Runtime, name: str) -> tuple[bool, bool]:
    """Whether the collection needs a learner, and whether it has documents to classify."""
    with runtime.view(name) as view:
        learn = view.collection.wants_learning and runtime.now() > _next_attempt_at(view)
        return learn, reclassifying.has_work(view)


def attempt_learning(runtime: Runtime, name: str, *, full: bool = False) -> bool:
    """One cycle, as `learning.learn`. It first notes since when learners have been dying."""
    from facetry.service import learning  # slow to import, and often there is nothing to learn

    with runtime.view(name) as view:
        first_death = _has_died(view, runtime.now()) and view.collection.failure != STOPPED
    if first_death:
        with runtime.change(name) as change:
            if _has_died(change, change.now):
                change.collection.failure, change.collection.failed_at = STOPPED, change.now
    return learning.learn(runtime, name, full=full)


def _next_attempt_at(view: View) -> int:
    """A fit that keeps killing its process rests the longer, the longer that has gone on."""
    collection, lease_end = view.collection, _lease_end(view)
    if collection.failed_at is None:
        return lease_end
    if collection.failure == STOPPED:
        overdue = max(0, lease_end - collection.failed_at - GRACE_SECONDS * SECOND)
        return lease_end + min(overdue, LONGEST_REST_SECONDS * SECOND)
    return max(lease_end, collection.failed_at + RETRY_SECONDS * SECOND)


def _has_died(view: View, now: int) -> bool:
    return 0 < _lease_end(view) < now


def _lease_end(view: View) -> int:
    return leases.expiry(view.conn, learner_lease(view.collection.id)) or 0


def nightly(runtime: Runtime) -> None:
    """Expire documents, refit models that learned step by step, and reclassify on schedule."""
    for collection in runtime.all_collections():
        expire(runtime, collection.name)
        with runtime.change(collection.name) as change:
            versions = models.listed(change.conn, collection.id)
            if change.collection.model and versions and not versions[0].full_fit:
                change.collection.refit = change.leaves_work = True
            behind = change.collection.reclassified != change.collection.model
            if behind and change.schema.options.reclassify == "scheduled":
                reclassifying.mark_stale(change)
    with runtime.database.write() as conn:
        receipts.forget_before(conn, runtime.now() - 7 * DAY)
        tallies.forget_old(conn, runtime.now())


def expire(runtime: Runtime, name: str) -> int:
    """Delete the unlabelled documents that are past the collection's `expire_days`."""
    expired = start = 0
    while True:
        with runtime.view(name) as view:
            if (days := view.schema.options.expire_days) is None:
                return expired
            numbers = range(start or view.collection.first_number, view.collection.next_number)
            before = runtime.now() - int(days * DAY)
            found = expiry.unlabelled(view.conn, numbers, before, _EXPIRY_BATCH)
        if not found:
            return expired
        start = found[-1] + 1
        with runtime.change(name) as change:
            # The search took no lock, and someone may have labelled one of them since.
            due = expiry.unlabelled(change.conn, range(found[0], start), before, _EXPIRY_BATCH)
            rows = documents.by_numbers(change.conn, due).values()
            intake.erase(change, [(row, change.now) for row in rows])
        expired += len(due)


def reclassification(runtime: Runtime, name: str) -> Reclassification:
    """How far reclassification has got."""
    with runtime.view(name) as view:
        collection, left = view.collection, stale.count(view.conn, view.collection.id)
    model, began_with = collection.model, collection.reclassified
    done = not left and model in (None, began_with)
    policy = view.schema.options.reclassify
    return Reclassification(policy, collection.documents, left, model, began_with, done)


def train(runtime: Runtime, name: str, *, full: bool = False) -> Iterator[None]:
    """Learn and reclassify until nothing is unlearned or stale, waiting for any other worker.

    Yields after each step, so that a caller can show progress.
    """
    while True:
        with runtime.view(name) as view:
            learn, classify = full or view.collection.wants_learning, reclassifying.has_work(view)
        if learn and attempt_learning(runtime, name, full=full):
            full = False
            yield
        elif not learn and not classify:
            return
        elif not learn and _reclassify(runtime, view.collection):
            yield
        else:
            time.sleep(0.1)


def _reclassify(runtime: Runtime, collection: Collection) -> bool:
    """Scoring releases the interpreter's lock, so a second thread can read meanwhile.

    In a small collection it would only take up the same documents as the first.
    """
    threads = 2 if collection.documents > _WORTH_TWO_THREADS else 1
    with ThreadPoolExecutor(threads) as pool:
        turns = pool.map(partial(reclassifying.take_turn, runtime), [collection.name] * threads)
        return sum(turns) > 0
