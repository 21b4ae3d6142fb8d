"""Work that time brings on, and training in the foreground."""

import time
from collections.abc import Iterator

from facetry.domain.times import DAY, SECOND
from facetry.service import learning, reclassifying
from facetry.service.leases import is_held
from facetry.service.runtime import Runtime
from facetry.service.status import learner_lease
from facetry.store import models, receipts

RETRY_SECONDS = 30
"""How long a learning cycle that failed is left alone."""


def work_to_do(runtime: Runtime, name: str) -> tuple[bool, bool]:
    """Whether the collection needs a learner, and whether it has documents to classify."""
    with runtime.view(name) as view:
        collection, classify = view.collection, reclassifying.has_work(view)
    rested = runtime.now() > (collection.failed_at or 0) + RETRY_SECONDS * SECOND
    learn = collection.wants_learning and rested
    return learn and not is_held(runtime, learner_lease(collection.id)), classify


def nightly(runtime: Runtime) -> None:
    """Refit in full each model that has learned step by step, and reclassify on schedule."""
    for collection in runtime.all_collections():
        with runtime.change(collection.name) as change:
            versions = models.listed(change.conn, collection.id)
            if change.collection.model and versions and not versions[0].full_fit:
                change.collection.refit = change.leaves_work = True
            behind = change.collection.reclassified != change.collection.model
            if behind and change.schema.options.reclassify == "scheduled":
                reclassifying.mark_stale(change)
    with runtime.database.write() as conn:
        receipts.forget_before(conn, runtime.now() - 7 * DAY)


def train(runtime: Runtime, name: str, *, full: bool = False) -> Iterator[None]:
    """Learn and reclassify until nothing is unlearned or stale, waiting for any other worker.

    Yields after each step, so that a caller can show progress.
    """
    while True:
        with runtime.view(name) as view:
            learn, classify = full or view.collection.wants_learning, reclassifying.has_work(view)
        if learn and learning.learn(runtime, name, full=full):
            full = False
            yield
        elif not learn and not classify:
            return
        elif not learn and reclassifying.reclassify_some(runtime, name):
            yield
        else:
            time.sleep(0.1)
