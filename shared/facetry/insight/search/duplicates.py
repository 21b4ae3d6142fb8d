"""Near-duplicates: texts that share most of their pairs of neighbouring words."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facetry.insight.search.postings import Keys, distinct, hashed
from facetry.text.tokens import fold

LEAST_THRESHOLD = 0.5
"""Below this the signatures would miss too many pairs."""
SIGNATURE_LENGTH = 96
_BAND = 3
_SLACK = 0.15
"""Three standard errors of a signature's estimate."""
_PAIRS_AT_ONCE = 50_000
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.default_rng(0).integers(0, 2**32, SIGNATURE_LENGTH, np.uint32) | 1

Signatures = NDArray[np.uint16]


def shingles(texts: Sequence[str]) -> list[Keys]:
    """Of each text, the distinct pairs of neighbouring terms. The first pairs with the start."""
    pairs, ends = _pairs(texts)
    return list(map(distinct, np.split(pairs, ends)[:-1]))


def overlap(one: Keys, other: Keys) -> float:
    """Of the shingles in either text, the share that is in both."""
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / max(len(one) + len(other) - shared, 1)


def signatures(texts: Sequence[str]) -> Signatures:
    """MinHash: (texts, SIGNATURE_LENGTH). Two rows agree about as much as the texts overlap."""
    pairs, ends = _pairs(texts)
    return _minima((pairs >> 32).astype(np.uint32), ends, _MULTIPLIERS).astype(np.uint16)


def likely_pairs(signed: Signatures, threshold: float) -> NDArray[np.intp]:
    """(pairs, 2) rows worth comparing, the earlier first.

    Rows that agree on a band are paired with the first of them alone. That keeps the pairs linear
    in the rows, however many copies there are.
    """
    size, found = len(signed), np.empty(0, np.intp)
    rows = np.flatnonzero(signed.min(axis=1) < np.iinfo(np.uint16).max)  # the others are empty
    for start in range(0, SIGNATURE_LENGTH, _BAND):
        band = signed[rows, start : start + _BAND] @ 2 ** (16 * np.arange(_BAND))
        _, firsts, groups = np.unique(band, return_index=True, return_inverse=True)
        leaders = rows[firsts[groups]]
        new = np.setdiff1d((leaders * size + rows)[leaders != rows], found, assume_unique=True)
        for part in np.array_split(new, len(new) // _PAIRS_AT_ONCE + 1):
            agreement = (signed[part // size] == signed[part % size]).mean(axis=1)
            found = np.concatenate([found, part[agreement >= threshold - _SLACK]])
    return np.column_stack(np.divmod(np.sort(found), max(size, 1)))


def linked(pairs: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """The groups that these pairs form, the largest first, each in ascending order."""
    if not len(pairs):
        return []
    members, ends = np.unique(pairs, return_inverse=True)
    graph = coo_array((np.ones(len(pairs)), tuple(ends.reshape(-1, 2).T)), (len(members),) * 2)
    groups = connected_components(graph, directed=False)[1]
    ordered = members[np.argsort(groups, kind="stable")]
    return sorted(np.split(ordered, np.cumsum(np.bincount(groups))[:-1]), key=len, reverse=True)


def _pairs(texts: Sequence[str]) -> tuple[Keys, NDArray[np.int64]]:
    terms, ends = hashed(list(map(fold, texts)))
    before = np.zeros(len(terms) + 1, np.uint64)
    before[1:] = terms
    before[ends] = 0
    return ((before[:-1] >> 17) * _ODD ^ terms) * _ODD, ends


@njit(cache=True, nogil=True)
def _minima(
    values: NDArray[np.uint32], ends: NDArray[np.int64], multipliers: NDArray[np.uint32]
) -> NDArray[np.uint32]:
    minima = np.full((len(ends), len(multipliers)), 0xFFFFFFFF, np.uint32)
    start = 0
    for text, end in enumerate(ends):
        row = minima[text]
        for value in values[start:end]:
            for column in range(len(multipliers)):
                row[column] = min(row[column], np.uint32(value * multipliers[column]))
        start = end
    return minima
