"""A two-class SVM over a kernel matrix, by sequential minimal optimisation.

Pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 2005). Rows that take no part in a
problem are scored as it is solved, so every fold and every class can share one matrix.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from facetry.learn.kernels import Floats, Gram

_BURST = 500
"""Steps taken among the rows that can still move, before all rows are looked at again."""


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
            if converged or steps >= max_steps:
                break
            rows = np.flatnonzero(can_rise & (errors >= bottom) | can_fall & (errors <= top))
            moved = coefficients[rows]
            state = diagonal[rows], errors[rows], moved, low[rows], high[rows]
            burst = min(_BURST, max_steps - steps)
            taken = _descend(gram, rows.astype(np.uint32), *state, float(tolerance), burst)
            steps += taken or max_steps  # no step is possible where the kernel has overflowed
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
    i, top = 0, -np.inf
    for k in range(len(rows)):
        if errors[k] > top and coefficients[k] < high[k]:
            i, top = k, errors[k]
    for step in range(max_steps):
        near_i = gram[rows[i]]
        j, best_gain, best_curve, widest = 0, 0.0, 1.0, 0.0
        for k in range(len(rows)):
            gap = top - errors[k]
            if gap > 0 and coefficients[k] > low[k]:
                widest = max(widest, gap)
                curve = max(diagonal[i] + diagonal[k] - 2.0 * near_i[rows[k]], 1e-12)
                if gap * gap * best_curve > best_gain * curve:
                    j, best_gain, best_curve = k, gap * gap, curve
        if widest < tolerance:
            return step
        room_i, room_j = high[i] - coefficients[i], coefficients[j] - low[j]
        move = min((top - errors[j]) / best_curve, min(room_i, room_j))
        coefficients[i] = high[i] if move == room_i else coefficients[i] + move
        coefficients[j] = low[j] if move == room_j else coefficients[j] - move
        near_j, top = gram[rows[j]], -np.inf
        for k in range(len(rows)):
            errors[k] -= move * (np.float64(near_i[rows[k]]) - near_j[rows[k]])
            if errors[k] > top and coefficients[k] < high[k]:
                i, top = k, errors[k]
    return max_steps


@njit(cache=True, nogil=True)
def _add_rows(sums: Floats, gram: Gram, rows: NDArray[np.intp], changes: Floats) -> None:
    for k in range(len(rows)):
        if changes[k] != 0:
            change, near = changes[k], gram[rows[k]]
            for other in range(len(sums)):
                sums[other] += change * near[other]
