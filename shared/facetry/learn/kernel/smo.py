"""A two-class SVM over a kernel matrix, by sequential minimal optimisation.

Pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 2005). Rows that take no part in a
problem are scored as it is solved, so every fold and every class can share one matrix.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from facetry.learn.kernel.functions import Floats, Gram

_BURST = 1000
"""Steps taken among the rows that can still move, before all rows are looked at again."""
_CACHED_ROWS = 256
_PLACE = 2**20 - 1


class Solution(NamedTuple):
    """The score of a row is Σ coefficient · K + offset."""

    coefficients: Floats
    offset: float
    scores: Floats
    converged: bool


def solve(
    gram: Gram, sides: ArrayLike, cost: float, tolerance: float = 1e-3, max_steps: int = 10**7
) -> Solution:
    """`sides` is above 0 for a yes, below for a no, and 0 to leave a row out. Its size weighs it.

    With rows on one side only, every score is +1 or −1.
    """
    return next(solve_path(gram, sides, [cost], tolerance, max_steps))


def solve_path(
    gram: Gram,
    sides: ArrayLike,
    costs: Iterable[float],
    tolerance: float = 1e-3,
    max_steps: int = 10**7,
) -> Iterator[Solution]:
    """A solution for each of the ascending costs, each started from the one before."""
    weights = np.asarray(sides, np.float64)
    signs, diagonal = np.sign(weights), gram.diagonal().astype(np.float64)
    coefficients, sums = np.zeros(len(signs)), np.zeros(len(signs))
    last_cost = 0.0
    for cost in costs:
        # Rows at their bound mostly stay there. With none, the last solution still stands.
        if ((coefficients == weights * last_cost) & (coefficients != 0)).any():
            coefficients, sums = coefficients * (cost / last_cost), sums * (cost / last_cost)
        low, high = np.minimum(weights, 0) * cost, np.maximum(weights, 0) * cost
        coefficients, sums, last_cost = coefficients.clip(low, high), sums.copy(), cost
        steps = 0
        while True:
            errors = signs - sums
            can_rise, can_fall = coefficients < high, coefficients > low
            top = errors.max(where=can_rise, initial=-np.inf)
            bottom = errors.min(where=can_fall, initial=np.inf)
            converged = bool(top - bottom < tolerance)
            if converged or steps >= max_steps or not np.isfinite(top - bottom):
                break
            rows = np.flatnonzero(can_rise & (errors >= bottom) | can_fall & (errors <= top))
            moved = coefficients[rows]
            state = diagonal[rows], errors[rows], moved, low[rows], high[rows]
            burst = min(_BURST, max_steps - steps)
            taken = _descend(gram, rows.astype(np.uint32), *state, float(tolerance), burst)
            steps += taken or max_steps  # only rounding can leave no step to take
            _add_rows(sums, gram, rows, moved - coefficients[rows])
            coefficients[rows] = moved
        offset = _offset(errors[can_rise & can_fall], top, bottom)
        yield Solution(coefficients, offset, sums + offset, converged)


def _offset(free_errors: Floats, top: float, bottom: float) -> float:
    if len(free_errors):
        return float(free_errors.mean())
    return float(np.mean([end for end in (top, bottom) if np.isfinite(end)] or [-1.0]))


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    gram: Gram,
    rows: NDArray[np.uint32],
    diagonal: Floats,
    errors: Floats,
    coefficients: Floats,
    low: Floats,
    high: Floats,
    tolerance: float,
    max_steps: int,
) -> int:
    """Moves pairs of coefficients, in place, and counts the steps. The arrays follow `rows`."""
    # No loop over the rows branches or jumps about in memory, so each becomes vector code.
    count = len(rows)
    slots = min(count, _CACHED_ROWS)
    cache, owners = np.empty((2, slots, count), np.float32), np.empty((2, slots), np.int64)
    owners[:] = -1
    merits = np.empty(count)
    bits = merits.view(np.int64)
    floor = np.inf  # always below the highest error that can rise, whose merit is thus positive
    for k in range(count):
        floor = min(floor, errors[k] - 1)
    for step in range(max_steps):
        for k in range(count):
            merits[k] = errors[k] - floor if coefficients[k] < high[k] else 0.0
        i = _place_of_largest(bits)
        near_i, top, own = _row(gram, rows, i, cache[0], owners[0]), errors[i], diagonal[i]
        violators = 0
        for k in range(count):
            gap = top - errors[k]
            gap = gap if (gap > 0) & (coefficients[k] > low[k]) else 0.0
            violators += gap >= tolerance
            merits[k] = gap * gap / max(own + diagonal[k] - 2.0 * near_i[k], 1e-12)
        if not violators:
            return step
        j = _place_of_largest(bits)
        near_j = _row(gram, rows, j, cache[1], owners[1])
        room_i, room_j = high[i] - coefficients[i], coefficients[j] - low[j]
        curve = max(own + diagonal[j] - 2.0 * near_i[j], 1e-12)
        move = min((top - errors[j]) / curve, min(room_i, room_j))
        coefficients[i] = high[i] if move == room_i else coefficients[i] + move
        coefficients[j] = low[j] if move == room_j else coefficients[j] - move
        for k in range(count):
            errors[k] -= move * (np.float64(near_i[k]) - near_j[k])
        floor = errors[j] - 1
    return max_steps


@njit(cache=True, nogil=True)
def _place_of_largest(bits: NDArray[np.int64]) -> int:
    """For floats seen as integers, which order alike above 0. The last bits carry the place."""
    best = 0
    for k in range(len(bits)):
        best = max(best, bits[k] & ~_PLACE | k)
    return best & _PLACE


@njit(cache=True, nogil=True)
def _row(
    gram: Gram, rows: NDArray[np.uint32], k: int, cache: Gram, owners: NDArray[np.int64]
) -> Gram:
    """The kernel of row k with each of `rows`."""
    slot = k % len(owners)
    near: Gram = cache[slot]
    if owners[slot] != k:
        owners[slot], whole = k, gram[rows[k]]
        for other in range(len(rows)):
            near[other] = whole[rows[other]]
    return near


@njit(cache=True, nogil=True)
def _add_rows(sums: Floats, gram: Gram, rows: NDArray[np.intp], changes: Floats) -> None:
    for k in range(len(rows)):
        if changes[k] != 0:
            change, near = changes[k], gram[rows[k]]
            for other in range(len(sums)):
                sums[other] += change * near[other]
