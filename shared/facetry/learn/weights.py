"""The learned weights, and the compiled loop that scores with them."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numba import njit
from numpy.typing import NDArray

from facetry.learn.arrays import Floats, Indices, Ints, starts_of
from facetry.learn.vocabulary import Rows

_DENSE_SHARE = 1 / 8
"""A feature that so many heads use gets a dense row, which vector instructions add faster."""
_ENTRY = np.dtype([("head", np.uint32), ("weight", np.float32)])


class Weights(Struct, frozen=True):
    """One category's score is the bias plus the sum of these weights times the features' values."""

    features: Indices
    values: NDArray[np.float16]
    bias: float


class WeightMatrix:
    """The weights of all heads, ordered by feature."""

    def __init__(self, columns: Sequence[Weights], features: int) -> None:
        used = np.concatenate([column.features for column in columns])
        values = np.concatenate([column.values for column in columns], dtype=np.float32)
        users = np.bincount(used, minlength=features)
        is_dense = users > max(_DENSE_SHARE * len(columns), 2)
        self._biases = np.array([column.bias for column in columns], np.float32)
        self._dense = np.zeros((is_dense.sum(), -(-len(columns) // 16) * 16), np.float32)
        starts = starts_of(np.where(is_dense, 0, users))
        self._entries = np.empty(starts[-1], _ENTRY)
        # A feature's place: its first entry and their number, or its dense row and -1.
        self._places = np.empty((features, 2), np.int32)
        self._places[:, 0] = np.where(is_dense, np.cumsum(is_dense) - 1, starts[:-1])
        self._places[:, 1] = np.where(is_dense, -1, 0)
        column_starts = starts_of([len(column.features) for column in columns])
        _transpose(column_starts, used, values, self._places, self._dense, self._entries)

    def scores(self, rows: Rows) -> Floats:
        """(rows, heads). NaN for a row in which no feature has any weight."""
        return _multiply(*rows, self._places, self._dense, self._entries, self._biases)


@njit(cache=True, nogil=True)
def _transpose(
    starts: Ints,
    features: Indices,
    values: Floats,
    places: NDArray[np.int32],
    dense: Floats,
    entries: NDArray[np.void],
) -> None:
    for head in range(len(starts) - 1):
        for at in range(starts[head], starts[head + 1]):
            first, count = places[features[at], 0], places[features[at], 1]
            if count < 0:
                dense[first, head] = values[at]
            else:
                entries[first + count]["head"] = head
                entries[first + count]["weight"] = values[at]
                places[features[at], 1] += 1


@njit(cache=True, nogil=True, fastmath={"contract"})
def _multiply(
    starts: Ints,
    features: Indices,
    values: Floats,
    places: NDArray[np.int32],
    dense: Floats,
    entries: NDArray[np.void],
    biases: Floats,
) -> Floats:
    scores = np.empty((len(starts) - 1, len(biases)), np.float32)
    totals = np.empty(dense.shape[1], np.float32)
    for row in range(len(scores)):
        for head in range(len(totals)):
            totals[head] = 0
        known = False
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            feature, value = features[at], values[at]
            first, count = np.uint64(places[feature, 0]), places[feature, 1]
            known |= count != 0
            if count < 0:
                for head in range(len(totals)):
                    totals[head] += value * dense[first, head]
            else:
                for entry in range(first, first + np.uint64(count)):
                    totals[entries[entry]["head"]] += value * entries[entry]["weight"]
        for head in range(len(biases)):
            scores[row, head] = totals[head] + biases[head] if known else np.nan
    return scores
