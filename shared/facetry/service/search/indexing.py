"""The two indexes behind browsing and search, and how they catch up with intake.

Intake writes neither. A reader sees the present all the same: it adds the few documents that an
index has missed from their rows, and first brings up an index that is far behind.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facetry.domain.content import Content
from facetry.domain.filters import field_values
from facetry.domain.paths import fold
from facetry.insight.search import duplicates, postings
from facetry.insight.search.filing import Filing, Mask, Positions
from facetry.insight.search.postings import SEGMENT_SIZE, Keys, Matches, Segment
from facetry.service.runtime import Runtime, View
from facetry.store import indexes
from facetry.store.documents import Stored
from facetry.text.terms import read

MOST_UNINDEXED = 512
"""So many documents are read from their rows in about the time that the rest of a page takes."""

_SAVE_FILING_AFTER = 10_000
_FREQUENCIES = -1
"""The bucket that says how many of a block's documents have each term."""
_SAMPLED_BLOCKS = 4


@dataclass(frozen=True)
class _Known:
    filing: Filing
    unsaved: int = 0


class _Filings(dict[str, _Known]):
    """By collection."""


class Index:
    """A collection and its indexes at one moment. Documents go by their positions."""

    def __init__(self, view: View, filing: Filing) -> None:
        self.view, self.filing = view, filing
        self.recipe = ascii(view.schema.options.learn_from)
        """All that decides a document's terms. Blocks made by another recipe are outdated."""

    def rows(self, positions: Positions) -> Iterator[tuple[int, Stored]]:
        """Those that exist, in ascending order."""
        for row in indexes.rows_at(self.view.conn, self._numbers(positions)):
            yield row.number - self.view.collection.first_number, row

    def ids(self, positions: Positions) -> list[str]:
        """Of the same documents."""
        return indexes.ids_at(self.view.conn, self._numbers(positions))

    def texts(self, positions: Positions) -> Iterator[str]:
        """Of the same documents."""
        return (self.text(row.document()) for _, row in self.rows(positions))

    def text(self, content: Content) -> str:
        """What is searched: the title, the text without markup, and the fields learned from."""
        return read(content, self.view.schema.options.learn_from)[0]

    def find(self, terms: Keys) -> Iterator[Matches]:
        """Where these sorted terms occur. All matches of one document come together."""
        buckets = postings.buckets_of(terms)
        for block in self._usable if buckets else ():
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
    def outdated(self) -> Mask:
        """The documents that were written or deleted after their block was indexed."""
        outdated = np.ones(len(self.filing.written), bool)
        for saved in self._saved:
            if saved.recipe == self.recipe:
                outdated[_held(saved)] = self.filing.written[_held(saved)] > saved.clock
        return outdated

    def blocks_with_remains(self) -> list[int]:
        """Those that still hold the terms of a deleted or replaced text."""
        return [saved.block for saved in self._saved if self.outdated[_held(saved)].any()]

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
    def _saved(self) -> list[indexes.Block]:
        return indexes.saved_blocks(self.view.conn, self.view.collection.id)

    @cached_property
    def _usable(self) -> list[int]:
        return [saved.block for saved in self._saved if saved.recipe == self.recipe]

    @cached_property
    def _unindexed(self) -> list[Segment]:
        positions = np.flatnonzero(self.outdated & self.filing.exists)
        parts = (positions[n : n + SEGMENT_SIZE] for n in range(0, len(positions), SEGMENT_SIZE))
        return [Segment(self.keys(part), part) for part in parts]

    @cached_property
    def _sample(self) -> tuple[int, list[Keys]]:
        blocks = self._usable[:: len(self._usable) // _SAMPLED_BLOCKS + 1]
        exists = self.filing.exists
        size = sum(int(exists[_positions(block, len(exists))].sum()) for block in blocks)
        tables = [self._load(block, [_FREQUENCIES]) for block in blocks]
        if size < SEGMENT_SIZE:
            size = int(exists.sum())
            tables += [postings.frequencies(segment.keys) for segment in self._unindexed]
        return size, tables

    def _numbers(self, positions: Positions) -> list[int]:
        return list((np.sort(positions) + self.view.collection.first_number).tolist())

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
        index_block(runtime, name, block)
    with _snapshot(runtime, name) as index:
        yield index


def catch_up(runtime: Runtime, name: str) -> None:
    """Index all that is outstanding, so that no reader has to."""
    with _snapshot(runtime, name) as index:
        blocks = [*index.blocks_with_remains(), *index.blocks_behind(0)]
    for block in blocks:
        index_block(runtime, name, block)


def purge(runtime: Runtime, name: str) -> None:
    """Leave nothing of deleted or replaced texts in the index."""
    with _snapshot(runtime, name) as index:
        blocks = index.blocks_with_remains()
    for block in blocks:
        index_block(runtime, name, block)


def warm_up() -> None:
    """Load the compiled loops, or compile them, so that the first search is as quick as any."""
    duplicates.signatures(["warm"])


def index_block(runtime: Runtime, name: str, block: int) -> None:
    with _snapshot(runtime, name) as index:
        collection = index.view.collection
        positions = _positions(block, collection.size)
        if not index.outdated[positions].any():
            return  # someone else was quicker
        keys = index.keys(positions)
    parts = postings.in_buckets(keys) | {_FREQUENCIES: postings.frequencies(keys).tobytes()}
    with runtime.database.write() as conn:
        saved = indexes.Block(block, collection.clock, len(positions), index.recipe)
        indexes.save_block(conn, collection.id, saved, parts)


def _held(saved: indexes.Block) -> slice:
    return slice(saved.block * SEGMENT_SIZE, saved.block * SEGMENT_SIZE + saved.size)


def _positions(block: int, size: int) -> Positions:
    return np.arange(block * SEGMENT_SIZE, min(size, (block + 1) * SEGMENT_SIZE))


@contextmanager
def _snapshot(runtime: Runtime, name: str) -> Iterator[Index]:
    memory = runtime.cache(_Filings)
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
