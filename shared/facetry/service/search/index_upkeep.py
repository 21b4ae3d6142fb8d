"""Indexing in the background, in the gaps that intake leaves."""

import threading
from collections import defaultdict
from dataclasses import dataclass

from facetry.domain.times import SECOND
from facetry.service.runtime import Runtime
from facetry.service.search.indexing import MOST_UNINDEXED, index_block, open_index
from facetry.store.collections import Collection

QUIET_SECONDS = 2
"""A collection that has not changed for this long is indexed without rest."""
PATIENCE_SECONDS = 15
"""One that keeps changing gets a turn no more often than this…"""
BUSY_SHARE = 0.05
"""…and no more than this share of the time."""
FLOOD_PER_SECOND = 1000
"""While documents arrive faster, merely noting where they are filed could take more than that."""
TURN_SECONDS = 0.5


@dataclass
class _Watch:
    clock: int = 0
    quiet_at: int = 0
    due_at: int | None = None
    """None while nothing is left to do."""
    size: int = 0
    counted_at: int = 0

    def is_flooded(self, size: int, now: int) -> bool:
        """Since the last time that this was asked."""
        arrived, seconds = size - self.size, (now - self.counted_at) / SECOND
        self.size, self.counted_at = size, now
        return arrived > FLOOD_PER_SECOND * seconds


class _Watches:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.collections: defaultdict[int, _Watch] = defaultdict(_Watch)


def keep_up(runtime: Runtime) -> None:
    """Give a short turn to each collection that is due for one. Call it often."""
    watches = runtime.cache(_Watches)
    if not watches.lock.acquire(blocking=False):
        return
    try:
        for collection in runtime.all_collections():
            _attend(runtime, collection, watches.collections[collection.id])
    finally:
        watches.lock.release()


def _attend(runtime: Runtime, collection: Collection, watch: _Watch) -> None:
    now = runtime.now()
    if watch.clock != collection.clock:
        watch.clock, watch.quiet_at = collection.clock, now + QUIET_SECONDS * SECOND
        if watch.due_at is None:
            watch.due_at = now + PATIENCE_SECONDS * SECOND
            watch.size, watch.counted_at = collection.size, now
    if watch.due_at is None or now < min(watch.quiet_at, watch.due_at):
        return
    if watch.is_flooded(collection.size, now) and now < watch.quiet_at:
        watch.due_at = now + PATIENCE_SECONDS * SECOND
    else:
        _take_turn(runtime, collection.name, watch)


def _take_turn(runtime: Runtime, name: str, watch: _Watch) -> None:
    started = runtime.now()
    with open_index(runtime, name) as index:
        blocks = [*index.blocks_with_remains(), *index.blocks_behind(MOST_UNINDEXED // 2)]
    deadline = runtime.now() + TURN_SECONDS * SECOND
    while blocks and runtime.now() < deadline:
        index_block(runtime, name, blocks.pop(0))
    rest = max(PATIENCE_SECONDS * SECOND, int((runtime.now() - started) / BUSY_SHARE))
    watch.due_at = started + rest if blocks or started < watch.quiet_at else None
