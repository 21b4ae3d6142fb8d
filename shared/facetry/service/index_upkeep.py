"""Indexing in the background, in the gaps that intake leaves."""

import threading
from collections import defaultdict
from dataclasses import dataclass

from facetry.domain.times import SECOND
from facetry.service.indexing import MOST_UNINDEXED, index_block, open_index
from facetry.service.runtime import Runtime

QUIET_SECONDS = 2
"""A collection that has not changed for this long is indexed without rest."""
PATIENCE_SECONDS = 15
"""One that keeps changing gets a turn no more often than this…"""
BUSY_SHARE = 0.05
"""…and no more than this share of the time."""
TURN_SECONDS = 0.5


@dataclass
class _Watch:
    clock: int = 0
    quiet_at: int = 0
    due_at: int | None = None
    """None while nothing is left to do."""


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
            watch, now = watches.collections[collection.id], runtime.now()
            if watch.clock != collection.clock:
                watch.clock, watch.quiet_at = collection.clock, now + QUIET_SECONDS * SECOND
                watch.due_at = watch.due_at or now + PATIENCE_SECONDS * SECOND
            if watch.due_at and now >= min(watch.quiet_at, watch.due_at):
                _take_turn(runtime, collection.name, watch)
    finally:
        watches.lock.release()


def _take_turn(runtime: Runtime, name: str, watch: _Watch) -> None:
    started = runtime.now()
    with open_index(runtime, name) as index:
        blocks = [*index.blocks_with_remains(), *index.blocks_behind(MOST_UNINDEXED // 2)]
    deadline = runtime.now() + TURN_SECONDS * SECOND
    while blocks and runtime.now() < deadline:
        index_block(runtime, name, blocks.pop(0))
    rest = max(PATIENCE_SECONDS * SECOND, int((runtime.now() - started) / BUSY_SHARE))
    watch.due_at = started + rest if blocks or started < watch.quiet_at else None
