"""From counted terms to feature vectors: sublinear tf-idf, each block scaled to a fixed length."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numba import njit

from facetry.learn.arrays import Floats, Indices, Ints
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

    @classmethod
    def of(cls, counted: TermCounts) -> "Vocabulary":
        hashes, spread = _worth_keeping(counted.hashes)
        # Widespread terms come first, so that their weights lie together in the processor's cache.
        order = np.argsort(-spread, kind="stable")[:MAX_FEATURES]
        texts = len(counted.starts)
        idf = (1 + np.log(texts / (1 + spread[order]))).astype(np.float32)
        return cls(hashes[order], idf, float(1 + np.log(max(texts, 2) / 2)), len(order))

    def extended(self, counted: TermCounts) -> "Vocabulary":
        hashes, _ = _worth_keeping(counted.hashes)
        new = hashes[self.find(hashes) < 0][: int(_FEATURE_BITS) - 1 - len(self)]
        if not len(new):
            return self
        idf = np.append(self.idf, np.full(len(new), self.rarest, np.float32))
        return Vocabulary(np.append(self.hashes, new), idf, self.rarest, self.fitted)

    def __len__(self) -> int:
        return len(self.hashes)

    def find(self, hashes: Hashes) -> Ints:
        """The feature of each term, or -1."""
        return _find(self._table, hashes)

    def rows(self, counted: TermCounts) -> Rows:
        found = self.find(counted.hashes)
        return Rows(*_weigh(*counted, found, self._idf_from_unknown))

    @cached_property
    def _idf_from_unknown(self) -> Floats:
        return np.append(np.float32(self.rarest), self.idf)

    @cached_property
    def _table(self) -> Hashes:
        table = np.zeros(2 << (len(self) + len(self) // 4).bit_length(), np.uint64)
        _fill(table, self.hashes)
        return table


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
    # The first probes go in a loop without branches, so that their cache misses overlap.
    for term in range(len(hashes)):
        found[term] = table[hashes[term] >> _BLOCK_BITS & mask]
    for term in range(len(hashes)):
        slot, at = np.uint64(found[term]), hashes[term] >> _BLOCK_BITS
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
    found: Ints,
    idf: Floats,
) -> tuple[Ints, Indices, Floats]:
    row_starts = np.empty(len(starts), np.int64)
    features, values = np.empty(len(hashes) + 1, np.uint32), np.empty(len(hashes) + 1, np.float32)
    blocks, scales = np.empty(len(hashes) + 1, np.uint8), np.empty(len(_LENGTHS), np.float32)
    end = np.uint64(0)
    row_starts[0] = 0
    for row in range(len(starts) - 1):
        first = end
        for block in range(len(scales)):
            scales[block] = _PADDING * idf[0] ** 2
        for term in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            feature, count, kind = found[term], counts[term], hashes[term] & BLOCK_MASK
            damped = _DAMPED[count] if count < len(_DAMPED) else np.float32(1 + np.log(count))
            value = damped * idf[np.uint64(feature + 1)]
            scales[kind] += value * value
            features[end], values[end], blocks[end] = feature, value, kind
            end += np.uint64(feature >= 0)
        for block in range(len(scales)):
            scales[block] = _LENGTHS[block] / np.sqrt(scales[block])
        for place in range(first, end):
            values[place] *= scales[blocks[place]]
        row_starts[row + 1] = end
    return row_starts, features[:end], values[:end]
