"""The learned weights, and the compiled loop that scores with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numba import njit
from numpy.typing import NDArray

from facetry.learn.arrays import Floats, Indices, Ints, starts_of
from facetry.learn.prefetching import ahead, prefetch
from facetry.learn.vocabulary import Rows

_DENSE_SHARE = 1 / 8
"""A feature that so many heads use gets a dense row, which vector instructions add faster."""
_STEP, _LARGEST = np.float32(1 / 256), 64
"""Weights are multiples of this step, so that scoring can hold them as 16-bit integers."""
_BUNDLE = 4
"""Weights are added four at a time: a loop of unpredictable length costs more than the padding."""
_LINE = 32
"""So many weights fill a line of the processor's cache."""
_ONE = np.uint64(1)

Shorts = NDArray[np.int16]


class Weights(Struct, frozen=True):
    """One category's score is the bias plus the sum of these weights times the features' values."""

    features: Indices
    values: NDArray[np.float16]
    bias: float


def rounded(values: Floats) -> NDArray[np.float16]:
    return np.asarray(np.rint(values.clip(-_LARGEST, _LARGEST) / _STEP) * _STEP, np.float16)


class WeightMatrix:
    """The weights of all heads, ordered by feature."""

    def __init__(self, columns: Sequence[Weights], features: int) -> None:
        used = np.concatenate([column.features for column in columns])
        values = np.concatenate([column.values for column in columns], dtype=np.float32)
        users = np.bincount(used, minlength=features)
        is_dense = users > max(_DENSE_SHARE * len(columns), _BUNDLE)
        bundles = np.where(is_dense, 0, -(-users // _BUNDLE))
        starts = starts_of(bundles)
        self._biases = np.array([column.bias for column in columns], np.float32)
        self._dense = np.zeros((is_dense.sum(), -(-len(columns) // _LINE) * _LINE), np.int16)
        # A bundle is four heads, then their weights. Its padding adds nothing to a spare head.
        wide_enough = np.int16 if len(columns) < 2**15 - _BUNDLE else np.int32
        self._bundles: NDArray[Any] = np.zeros((starts[-1], 2 * _BUNDLE), wide_enough)
        self._bundles[:, :_BUNDLE] = len(columns) + np.arange(_BUNDLE)
        # A feature's place: its first bundle and their number, or its dense row and -1.
        self._places = np.empty((features, 2), np.int32)
        self._places[:, 0] = np.where(is_dense, np.cumsum(is_dense) - 1, starts[:-1])
        self._places[:, 1] = np.where(is_dense, -1, bundles)
        column_starts = starts_of([len(column.features) for column in columns])
        filled = np.zeros(features, np.uint32)
        _transpose(
            column_starts, used, values / _STEP, filled, self._places, self._dense, self._bundles
        )

    def scores(self, rows: Rows) -> Floats:
        """(rows, heads). NaN for a row in which no feature has any weight."""
        return _multiply(*rows, self._places, self._dense, self._bundles, self._biases)


@njit(cache=True, nogil=True)
def _transpose(
    starts: Ints,
    features: Indices,
    steps: Floats,
    filled: Indices,
    places: NDArray[np.int32],
    dense: Shorts,
    bundles: Shorts,
) -> None:
    for head in range(len(starts) - 1):
        for at in range(starts[head], starts[head + 1]):
            feature = features[at]
            if places[feature, 1] < 0:
                dense[places[feature, 0], head] = steps[at]
            else:
                bundle, slot = divmod(np.int64(filled[feature]), _BUNDLE)
                bundles[places[feature, 0] + bundle, slot] = head
                bundles[places[feature, 0] + bundle, _BUNDLE + slot] = steps[at]
                filled[feature] += 1


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _multiply(
    starts: Ints,
    features: Indices,
    values: Floats,
    places: NDArray[np.int32],
    dense: Shorts,
    bundles: Shorts,
    biases: Floats,
) -> Floats:
    longest = 0
    for row in range(len(starts) - 1):
        longest = max(longest, starts[row + 1] - starts[row])
    scores = np.empty((len(starts) - 1, len(biases)), np.float32)
    totals = np.empty(dense.shape[1] + _BUNDLE, np.float32)
    rows, factors = np.empty(longest + _BUNDLE, np.uint32), np.empty(longest + _BUNDLE, np.float32)
    firsts, counts = np.empty(longest + 1, np.uint32), np.empty(longest + 1, np.uint32)
    amounts = np.empty(longest + 1, np.float32)
    for row in range(len(scores)):
        # The row's features are sorted into dense and sparse ones, without a branch.
        wide = narrow = np.uint64(0)
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            prefetch(places, 2 * ahead(features, at))
            first, count = places[features[at], 0], places[features[at], 1]
            rows[wide], factors[wide] = first, values[at]
            firsts[narrow], counts[narrow], amounts[narrow] = first, count, values[at]
            wide += np.uint64(count < 0)
            narrow += np.uint64(count > 0)
        for at in range(narrow):
            prefetch(bundles, firsts[at] * 2 * _BUNDLE)
        for head in range(len(totals)):
            totals[head] = 0
        _add_dense(totals, dense, rows, factors, int(np.int64(wide)))
        _add_bundles(totals, bundles, firsts, counts, amounts, narrow)
        for head in range(len(biases)):
            scores[row, head] = _STEP * totals[head] + biases[head] if wide + narrow else np.nan
    return scores


@njit(inline="always")
def _add_dense(totals: Floats, dense: Shorts, rows: Indices, factors: Floats, size: int) -> None:
    for at in range(size):
        for head in range(0, min(dense.shape[1], 4 * _LINE), _LINE):
            prefetch(dense, rows[at] * dense.shape[1] + head)
    for spare in range(size, size + _BUNDLE):
        rows[spare], factors[spare] = 0, 0
    for at in range(0, size, _BUNDLE):
        a, b, c, d = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        p, q, r, s = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
        for head in range(dense.shape[1]):
            pair = p * dense[a, head] + q * dense[b, head]
            totals[head] += pair + (r * dense[c, head] + s * dense[d, head])


@njit(inline="always")
def _add_bundles(
    totals: Floats,
    bundles: Shorts,
    firsts: Indices,
    counts: Indices,
    amounts: Floats,
    size: np.uint64,
) -> None:
    """Each round adds one bundle of every feature that has any left."""
    while size:
        kept = np.uint64(0)
        for at in range(size):
            bundle, left, amount = firsts[at], counts[at] - _ONE, amounts[at]
            for slot in range(_BUNDLE):
                totals[np.uint32(bundles[bundle, slot])] += amount * bundles[bundle, _BUNDLE + slot]
            firsts[kept], counts[kept], amounts[kept] = bundle + _ONE, left, amount
            kept += np.uint64(left > 0)
        size = kept
