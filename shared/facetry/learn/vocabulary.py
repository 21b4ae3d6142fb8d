"""From counted terms to feature vectors: sublinear tf-idf, each block scaled to a fixed length."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numba import njit

from facetry.learn.arrays import Floats, Indices, Ints, starts_of
from facetry.learn.meaning import Meaning
from facetry.learn.prefetching import ahead, prefetch
from facetry.text.terms import BLOCK_MASK, Block, Hashes, TermCounts

BLOCK_LENGTHS = {
    Block.WORD: 1.0,
    Block.PREFIX: 0.8,
    Block.PAIR: 0.7,
    Block.LEAD: 0.5,
    Block.CHARACTER: 0.5,
    Block.CHARACTER_PAIR: 1.0,
    Block.FRAGMENT: 1.3,
    Block.MARKUP: 0.5,
    Block.LAYER: 0.7,
}
MEANING = 0x9E3779B97F4A7C1F
"""The hash of an encoder's first dimension. Its block, which no term has, is that of them all."""
MAX_FEATURES = 2_000_000
"""A full fit keeps the most widespread terms. Updates may add more."""

_PADDING = 0.5
"""Each block is longer by this much of a rare term, or "of the" would be all about "of"."""
_LENGTHS = np.array([BLOCK_LENGTHS[block] for block in Block], np.float32)
_DAMPED = (1 + np.log(np.arange(256).clip(1))).astype(np.float32)
# A slot of the table holds the top of a term's hash, and in these bits its feature plus one.
_FEATURE_BITS = np.uint64(2**24 - 1)
_ONE, _BLOCK_BITS = np.uint64(1), np.uint64(4)


class Rows(NamedTuple):
    """Sparse feature vectors, laid out as a CSR matrix."""

    starts: Ints
    features: Indices
    values: Floats

    def between(self, first: int, last: int) -> "Rows":
        return Rows(self.starts[first : last + 1], self.features, self.values)


class Vocabulary(Struct, frozen=True, dict=True):
    """Feature n is the term `hashes[n]`.

    A term that it lacks still counts towards the length of its block, as the rarest of terms. So
    a text of mostly strange words scores low, and adding a term later changes no earlier vector.
    """

    hashes: Hashes
    idf: Floats
    rarest: float
    fitted: int
    """How many features the full fit made. Updates added the rest."""
    meaning: Meaning | None = None
    """With an encoder, the first features are its dimensions, under hashes that no term has."""

    @classmethod
    def of(cls, counted: TermCounts, meaning: Meaning | None = None) -> "Vocabulary":
        hashes, spread = _worth_keeping(counted.hashes)
        # Widespread terms come first, so that their weights lie together in the processor's cache.
        order = np.argsort(-spread, kind="stable")[:MAX_FEATURES]
        texts = len(counted.starts)
        idf = (1 + np.log(texts / (1 + spread[order]))).astype(np.float32)
        dimensions = np.arange(len(meaning.centre) if meaning else 0, dtype=np.uint64)
        hashes = np.append((dimensions + _ONE) * np.uint64(MEANING) | BLOCK_MASK, hashes[order])
        idf = np.append(np.zeros(len(dimensions), np.float32), idf)
        return cls(hashes, idf, float(1 + np.log(max(texts, 2) / 2)), len(hashes), meaning)

    def extended(self, counted: TermCounts) -> "Vocabulary":
        hashes, _ = _worth_keeping(counted.hashes)
        new = hashes[self.find(hashes) < 0][: int(_FEATURE_BITS) - 1 - len(self)]
        if not len(new):
            return self
        idf = np.append(self.idf, np.full(len(new), self.rarest, np.float32))
        return replace(self, hashes=np.append(self.hashes, new), idf=idf)

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def dimensions(self) -> int:
        """How many features are the encoder's."""
        return len(self.meaning.centre) if self.meaning else 0

    def find(self, hashes: Hashes) -> Ints:
        """The feature of each term, or -1."""
        return _find(self._table, hashes)

    def rows(self, counted: TermCounts, vectors: Floats | None = None) -> Rows:
        """Without the encoder's `vectors`, the rows hold only the terms."""
        rows = Rows(*_weigh(*counted, self._table, self._idf_from_unknown))
        if self.meaning is None or vectors is None:
            return rows
        return _led_by(self.meaning.values(vectors), rows)

    @cached_property
    def _idf_from_unknown(self) -> Floats:
        return np.append(np.float32(self.rarest), self.idf)

    @cached_property
    def _table(self) -> Hashes:
        table = np.zeros(2 << (len(self) + len(self) // 4).bit_length(), np.uint64)
        _fill(table, self.hashes)
        return table


def _led_by(dense: Floats, rows: Rows) -> Rows:
    """Each row with its dense values in front, unless they are all zero."""
    has, width = dense.any(axis=1), dense.shape[1]
    places = np.repeat(rows.starts[:-1][has], width)
    return Rows(
        rows.starts + starts_of(width * has),
        np.insert(rows.features, places, np.tile(np.arange(width, dtype=np.uint32), has.sum())),
        np.insert(rows.values, places, dense[has].ravel()),
    )


def _worth_keeping(hashes: Hashes) -> tuple[Hashes, Ints]:
    distinct, spread = np.unique(hashes, return_counts=True)
    kept = (spread > 1) | (distinct & BLOCK_MASK != Block.PAIR)
    return distinct[kept], spread[kept]


@njit(cache=True, nogil=True)
def _fill(table: Hashes, hashes: Hashes) -> None:
    mask = np.uint64(len(table) - 1)
    for feature in range(len(hashes)):
        at = hashes[feature] >> _BLOCK_BITS & mask
        while table[at]:
            at = (at + _ONE) & mask
        table[at] = hashes[feature] & ~_FEATURE_BITS | np.uint64(feature + 1)


@njit(cache=True, nogil=True)
def _find(table: Hashes, hashes: Hashes) -> Ints:
    mask = np.uint64(len(table) - 1)
    found = np.empty(len(hashes), np.int64)
    for term in range(len(hashes)):
        prefetch(table, ahead(hashes, term) >> _BLOCK_BITS & mask)
        at = hashes[term] >> _BLOCK_BITS & mask
        # One collision is too common to predict, so it is passed without a branch.
        at = (at + np.uint64(min(table[at], table[at] ^ hashes[term]) > _FEATURE_BITS)) & mask
        slot = table[at]
        while min(slot, slot ^ hashes[term]) > _FEATURE_BITS:
            at = (at + _ONE) & mask
            slot = table[at]
        found[term] = np.int64(slot & _FEATURE_BITS) - 1
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh(
    starts: Ints,
    hashes: Hashes,
    counts: Indices,
    table: Hashes,
    idf: Floats,
) -> tuple[Ints, Indices, Floats]:
    found = _find(table, hashes)
    row_starts = np.empty(len(starts), np.int64)
    features, values = np.empty(len(hashes) + 1, np.uint32), np.empty(len(hashes) + 1, np.float32)
    end = np.uint64(0)
    row_starts[0] = 0
    for row in range(len(starts) - 1):
        term, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
        while term < last:
            first, block = end, hashes[term] & BLOCK_MASK
            squares = np.float32(_PADDING * idf[0] ** 2)
            while term < last and hashes[term] & BLOCK_MASK == block:
                prefetch(idf, ahead(found, term) + 1)
                feature, count = found[term], counts[term]
                damped = _DAMPED[count] if count < len(_DAMPED) else np.float32(1 + np.log(count))
                value = damped * idf[np.uint64(feature + 1)]
                squares += value * value
                features[end], values[end] = feature, value
                end += np.uint64(feature >= 0)
                term += _ONE
            scale = _LENGTHS[block] / np.sqrt(squares)
            for place in range(first, end):
                values[place] *= scale
        row_starts[row + 1] = end
    return row_starts, features[:end], values[:end]
