"""The two indexes behind browsing and search, and how they catch up with intake.

Intake writes neither. A reader sees the present all the same: it adds the few documents that an
index has missed from their rows, and first brings up an index that is far behind.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facetry.domain.content import Content
from facetry.domain.filters import field_values
from facetry.domain.paths import fold
from facetry.insight import postings
from facetry.insight.filing import Filing, Mask, Positions
from facetry.insight.postings import SEGMENT_SIZE, Keys, Matches, Segment
from facetry.service.runtime import Runtime, View
from facetry.store import indexes
from facetry.store.documents import Stored
from facetry.text.terms import read

MOST_UNINDEXED = 512
"""So many documents are read from their rows in about the time that the rest of a page takes."""
BUSY_SHARE = 0.05
"""Of the time, what background indexing may take while the collection keeps changing."""
TURN_SECONDS = 0.5

_SAVE_FILING_AFTER = 10_000
_FREQUENCIES = -1
"""The bucket that says how many of a block's documents have each term."""
_SAMPLED_BLOCKS = 4


@dataclass(frozen=True)
class _Known:
    filing: Filing
    unsaved: int = 0


@dataclass
class _Memory:
    known: dict[str, _Known] = field(default_factory=dict)
    turns: dict[int, tuple[int, bool]] = field(default_factory=dict)
    """Each collection's clock at its last background turn, and whether that left nothing to do."""
    resting_until: float = 0


class Index:
    """A collection and its indexes at one moment. Documents go by their positions."""

    def __init__(self, view: View, filing: Filing) -> None:
        self.view, self.filing = view, filing
        self.recipe = ascii(view.schema.options.learn_from)

    def rows(self, positions: Sequence[int] | Positions) -> Iterator[tuple[int, Stored]]:
        """Those that exist, in ascending order."""
        first = self.view.collection.first_number
        numbers = np.sort(np.asarray(positions, np.int64)) + first
        for row in indexes.rows_at(self.view.conn, numbers.tolist()):
            yield row.number - first, row

    def text(self, content: Content) -> str:
        """What is searched: the title, the text without markup, and the fields learned from."""
        return read(content, self.view.schema.options.learn_from)[0]

    def find(self, terms: Keys) -> Iterator[Matches]:
        """Where these sorted terms occur. All matches of one document come together."""
        buckets = postings.buckets_of(terms)
        for block in self.clocks if buckets else ():
            positions = _positions(block, len(self.outdated))
            positions[self.outdated[positions]] = -1
            yield Segment(self._load(block, buckets), positions).find(terms)
        for segment in self._unindexed:
            yield segment.find(terms)

    def rarity(self, terms: Keys) -> NDArray[np.float64]:
        """Inverse document frequencies, estimated from a few blocks."""
        size, tables = self._sample
        found = sum((postings.frequency_in(table, terms) for table in tables), np.zeros(len(terms)))
        return np.log((size + 2) / (found + 1))

    @cached_property
    def clocks(self) -> dict[int, int]:
        return indexes.block_clocks(self.view.conn, self.view.collection.id, self.recipe)

    @cached_property
    def indexed_at(self) -> NDArray[np.int64]:
        size = len(self.filing.written)
        clocks = [self.clocks.get(block, 0) for block in range(size // SEGMENT_SIZE + 1)]
        return np.repeat(clocks, SEGMENT_SIZE)[:size]

    @cached_property
    def outdated(self) -> Mask:
        """The documents that were written or deleted after their block was indexed."""
        return self.filing.written > self.indexed_at

    def blocks_behind(self, tolerated: int) -> list[int]:
        """The fewest blocks to index so that no more than so many documents stay unindexed."""
        behind = np.bincount(np.flatnonzero(self.outdated & self.filing.exists) // SEGMENT_SIZE)
        order = np.argsort(behind)
        return list(order[np.cumsum(behind[order]) > tolerated][::-1].tolist())

    def keys(self, positions: Positions) -> Keys:
        """Index these ascending positions afresh, each at its place among them."""
        places = {position: place for place, position in enumerate(positions.tolist())}
        documents = ((places[position], row.document()) for position, row in self.rows(positions))
        return postings.index((n, self.text(d), field_values(d.metadata)) for n, d in documents)

    @cached_property
    def _unindexed(self) -> list[Segment]:
        positions = np.flatnonzero(self.outdated & self.filing.exists)
        parts = (positions[n : n + SEGMENT_SIZE] for n in range(0, len(positions), SEGMENT_SIZE))
        return [Segment(self.keys(part), part) for part in parts]

    @cached_property
    def _sample(self) -> tuple[int, list[Keys]]:
        blocks = sorted(self.clocks)
        blocks = blocks[:: len(blocks) // _SAMPLED_BLOCKS + 1]
        exists = self.filing.exists
        size = sum(int(exists[_positions(block, len(exists))].sum()) for block in blocks)
        tables = [self._load(block, [_FREQUENCIES]) for block in blocks]
        if size < SEGMENT_SIZE:
            size = int(exists.sum())
            tables += [postings.frequencies(segment.keys) for segment in self._unindexed]
        return size, tables

    def _load(self, block: int, buckets: list[int]) -> Keys:
        data = indexes.load_buckets(self.view.conn, self.view.collection.id, block, buckets)
        return np.frombuffer(data, np.uint64)


@contextmanager
def open_index(runtime: Runtime, name: str, *, search: bool = False) -> Iterator[Index]:
    """Read one moment of a collection. Say `search` if terms are going to be looked up."""
    with _snapshot(runtime, name) as index:
        behind = index.blocks_behind(MOST_UNINDEXED) if search else []
        if not behind:
            yield index
            return
    for block in behind:
        _index_block(runtime, name, block)
    with _snapshot(runtime, name) as index:
        yield index


def catch_up(runtime: Runtime, name: str) -> None:
    """Index all that is outstanding. Nothing of a deleted or replaced text remains after this."""
    with _snapshot(runtime, name) as index:
        blocks = np.unique(np.flatnonzero(index.outdated) // SEGMENT_SIZE).tolist()
    for block in blocks:
        _index_block(runtime, name, block)


def catch_up_gently(runtime: Runtime) -> None:
    """One short turn of background indexing. Call it often: it rests while intake is busy."""
    memory, started = runtime.cache(_Memory), time.monotonic()
    if started < memory.resting_until:
        return
    memory.resting_until, busy = float("inf"), False
    try:
        for collection in runtime.all_collections():
            clock, done = memory.turns.get(collection.id, (0, True))
            if clock != collection.clock or not done:
                busy |= clock != collection.clock
                done = _take_turn(runtime, collection.name, started + TURN_SECONDS)
                memory.turns[collection.id] = collection.clock, done
    finally:
        now = time.monotonic()
        memory.resting_until = started + (now - started) / BUSY_SHARE if busy else now


def _take_turn(runtime: Runtime, name: str, deadline: float) -> bool:
    """Whether nothing is left to do. Blocks that still hold a deleted document come first."""
    with _snapshot(runtime, name) as index:
        deleted = np.flatnonzero(index.outdated & ~index.filing.exists & (index.indexed_at > 0))
        blocks = [*(deleted // SEGMENT_SIZE).tolist(), *index.blocks_behind(MOST_UNINDEXED // 2)]
    for turn, block in enumerate(dict.fromkeys(blocks)):
        if turn and time.monotonic() > deadline:
            return False
        _index_block(runtime, name, block)
    return True


def _index_block(runtime: Runtime, name: str, block: int) -> None:
    with _snapshot(runtime, name) as index:
        collection = index.view.collection
        positions = _positions(block, collection.size)
        if not index.outdated[positions].any():
            return  # someone else was quicker
        keys = index.keys(positions)
    parts = postings.in_buckets(keys) | {_FREQUENCIES: postings.frequencies(keys).tobytes()}
    with runtime.database.write() as conn:
        indexes.save_block(conn, collection.id, block, collection.clock, index.recipe, parts)


def _positions(block: int, size: int) -> Positions:
    return np.arange(block * SEGMENT_SIZE, min(size, (block + 1) * SEGMENT_SIZE))


@contextmanager
def _snapshot(runtime: Runtime, name: str) -> Iterator[Index]:
    memory = runtime.cache(_Memory).known
    known = memory.get(fold(name))  # before the view begins, so that it cannot be the newer one
    with runtime.view(name) as view:
        known = _brought_up(view, known)
        save = known.unsaved >= _SAVE_FILING_AFTER
        memory[fold(name)] = _Known(known.filing) if save else known
        yield Index(view, known.filing)
    if save:
        data = known.filing.to_bytes()
        with runtime.database.write() as conn:
            indexes.save_filing(conn, view.collection.id, known.filing.clock, data)


def _brought_up(view: View, known: _Known | None) -> _Known:
    collection = view.collection
    if known is None or known.filing.clock > collection.clock:  # or the database was restored
        saved = indexes.load_filing(view.conn, collection.id)
        known = _Known(Filing.from_bytes(saved) if saved else Filing())
    filing, unsaved = known.filing, known.unsaved
    if filing.clock == collection.clock:
        return known
    edited = collection.schema_version > filing.clock
    contested = np.flatnonzero(filing.contested & edited) + collection.first_number

    def changes() -> Iterator[Sequence[indexes.State]]:
        nonlocal unsaved
        for batch in indexes.states(view.conn, collection, filing.clock, contested.tolist()):
            unsaved += len(batch)
            yield batch

    numbers = range(collection.first_number, collection.next_number)
    updated = filing.updated(collection.clock, numbers, view.schema, changes())
    return _Known(updated, unsaved)
