"""C4.5's choice of a split, compiled.

A node sees only its non-zero cells, sorted once by attribute and value; the zeros are what is
left of its class totals. So work follows the number of non-zero cells, not rows × attributes.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facetry.classic.meka.learner import Floats

Integers = NDArray[np.int64]

SLACK = 1e-6
"""Weights and gains this close count as equal, so that rounding never picks a split."""
LEAST_GAP = 1e-5
"""C4.5 does not cut between values this close."""
NUMERIC, UNUSED = 0, -1


class Cells(NamedTuple):
    """Parallel arrays, sorted by attribute and then by value, with missing values last."""

    attributes: NDArray[np.int32]
    rows: NDArray[np.int32]
    values: Floats


class Rules(NamedTuple):
    value_counts: Integers
    """For each attribute: how many nominal values it has, or NUMERIC, or UNUSED."""
    in_average: NDArray[np.bool_]
    min_weight: float
    binary: bool
    mdl: bool


@njit(cache=True, nogil=True)
def sorted_cells(starts: NDArray[Any], rows: NDArray[Any], values: Floats) -> Cells:
    """From the three arrays of a matrix in compressed-column form."""
    cells = Cells(np.empty(len(rows), np.int32), rows.astype(np.int32), values.copy())
    for attribute in range(len(starts) - 1):
        start, end = starts[attribute], starts[attribute + 1]
        in_order = True
        for cell in range(start, end):
            cells.attributes[cell] = attribute
            in_order &= cell == start or values[cell - 1] <= values[cell]
        if not in_order:
            for place, cell in enumerate(np.argsort(values[start:end], kind="mergesort")):
                cells.rows[start + place] = rows[start + cell]
                cells.values[start + place] = values[start + cell]
    return cells


@njit(cache=True, nogil=True)
def cells_of(cells: Cells, weight_of: Floats) -> Cells:
    """Those whose row has a weight."""
    size = len(cells.rows)
    kept = Cells(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
    end = 0
    for cell in range(size):
        kept.attributes[end] = cells.attributes[cell]
        kept.rows[end] = cells.rows[cell]
        kept.values[end] = cells.values[cell]
        end += weight_of[cells.rows[cell]] > 0
    if 2 * end < size:  # a view would hold on to all the memory
        return Cells(kept.attributes[:end].copy(), kept.rows[:end].copy(), kept.values[:end].copy())
    return Cells(kept.attributes[:end], kept.rows[:end], kept.values[:end])


@njit(cache=True, nogil=True)
def best_split(
    cells: Cells, weight_of: Floats, classes: Integers, totals: Floats, rows: int, rules: Rules
) -> tuple[int, float]:
    """The attribute with the best gain ratio among those of average gain or more, and its cut.

    The attribute is -1 if no split is worth making.
    """
    width, weight = len(rules.value_counts), totals.sum()
    gains, ratios, cuts = np.zeros(width), np.zeros(width), np.zeros(width)
    values, counts = np.empty(rows + 1), np.empty((rows + 1, len(totals)))
    known, side = np.empty(len(totals)), np.empty(len(totals))
    gain_sum, averaged, start = 0.0, 0, 0
    while start < len(cells.rows):
        attribute = cells.attributes[start]
        start, size = _tally(cells, start, weight_of, classes, totals, rows, values, counts, known)
        if size < 2 or rules.value_counts[attribute] == UNUSED:
            continue
        if rules.value_counts[attribute] == NUMERIC:
            found = _numeric(values, counts, size, known, side, weight, rules.min_weight, rules.mdl)
        elif rules.binary:
            found = _one_against_rest(values, counts, size, known, weight, rules.min_weight)
        else:
            found = _branch_per_value(counts, size, known, weight, rules.min_weight)
        is_possible, gains[attribute], ratios[attribute], cuts[attribute] = found
        if is_possible and rules.in_average[attribute]:
            gain_sum += gains[attribute]
            averaged += 1
    best, best_ratio = -1, 0.0
    for attribute in range(width if averaged else 0):
        is_average = gains[attribute] >= gain_sum / averaged - 1e-3
        if is_average and ratios[attribute] > best_ratio + SLACK:
            best, best_ratio = attribute, ratios[attribute]
    return best, cuts[best]


@njit(cache=True, nogil=True)
def _tally(
    cells: Cells,
    start: int,
    weight_of: Floats,
    classes: Integers,
    totals: Floats,
    rows: int,
    values: Floats,
    counts: Floats,
    known: Floats,
) -> tuple[int, int]:
    """Fill in one attribute's distinct `values`, their class `counts` and the `known` totals.

    Returns where the next attribute's cells start, and the number of distinct values.
    """
    end = start
    while end < len(cells.rows) and cells.attributes[end] == cells.attributes[start]:
        end += 1
    for k in range(len(totals)):
        known[k] = totals[k]
    size, zero, lacks_zero = 0, -1, end - start < rows
    for cell in range(start, end):
        value, row = cells.values[cell], cells.rows[cell]
        if np.isnan(value):
            known[classes[row]] -= weight_of[row]
            continue
        if size == 0 or value != values[size - 1]:
            if lacks_zero and value > 0:
                zero, size, lacks_zero = size, size + 1, False
            values[size] = value
            for k in range(len(totals)):
                counts[size, k] = 0.0
            size += 1
        counts[size - 1, classes[row]] += weight_of[row]
    if lacks_zero:
        zero, size = size, size + 1
    if zero >= 0:
        values[zero] = 0.0
        for k in range(len(totals)):
            rest = known[k]
            for other in range(size):
                rest -= counts[other, k] if other != zero else 0.0
            counts[zero, k] = rest
    return end, size


Candidate = tuple[bool, float, float, float]
"""Whether the attribute can split the node, then the gain, the gain ratio and the cut."""


@njit(cache=True, nogil=True)
def _numeric(
    values: Floats,
    counts: Floats,
    size: int,
    known: Floats,
    left: Floats,
    weight: float,
    min_weight: float,
    mdl: bool,
) -> Candidate:
    known_weight = known.sum()
    least = 0.1 * known_weight / len(known)
    least = max(min_weight, min(25.0, least)) - SLACK
    left[:] = 0.0
    left_weight, before, tried = 0.0, 0.0, 0
    best_gain, best_left, best = 0.0, 0.0, 0
    for place in range(size - 1):
        for k in range(len(known)):
            left[k] += counts[place, k]
            left_weight += counts[place, k]
        is_gap = values[place] + LEAST_GAP < values[place + 1]
        if is_gap and min(left_weight, known_weight - left_weight) >= least:
            before = before if tried else _bits(known)
            tried += 1
            gain = (before - _bits_apart(left, known)) / weight
            if gain > best_gain + SLACK:
                best_gain, best_left, best = gain, left_weight, place
    if mdl and tried > 1:
        best_gain -= np.log2(tried) / weight
    if best_gain < SLACK:
        return False, 0.0, 0.0, 0.0
    sides = _xlogx(best_left) + _xlogx(known_weight - best_left)
    middle = values[best] / 2 + values[best + 1] / 2
    cut = middle if middle < values[best + 1] else values[best]
    return True, best_gain, _ratio(best_gain, sides, known_weight, weight), cut


@njit(cache=True, nogil=True)
def _one_against_rest(
    values: Floats, counts: Floats, size: int, known: Floats, weight: float, min_weight: float
) -> Candidate:
    best = False, 0.0, 0.0, 0.0
    known_weight = known.sum()
    for place in range(size):
        one = counts[place].sum()
        if min(one, known_weight - one) >= min_weight - SLACK:
            gain = (_bits(known) - _bits_apart(counts[place], known)) / weight
            ratio = _ratio(gain, _xlogx(one) + _xlogx(known_weight - one), known_weight, weight)
            if not best[0] or ratio > best[2] + SLACK:
                best = True, gain, ratio, values[place]
    return best


@njit(cache=True, nogil=True)
def _branch_per_value(
    counts: Floats, size: int, known: Floats, weight: float, min_weight: float
) -> Candidate:
    after, sides, heavy = 0.0, 0.0, 0
    for place in range(size):
        branch = counts[place].sum()
        after += _bits(counts[place])
        sides += _xlogx(branch)
        heavy += branch >= min_weight - SLACK
    if heavy < 2:
        return False, 0.0, 0.0, 0.0
    gain = (_bits(known) - after) / weight
    return True, gain, _ratio(gain, sides, known.sum(), weight), 0.0


@njit(cache=True, nogil=True)
def _ratio(gain: float, sides: float, known_weight: float, weight: float) -> float:
    """Gain over the split's own entropy, in which the missing values count as one more branch."""
    split_bits = _xlogx(weight) - sides - _xlogx(weight - known_weight)
    return gain * weight / split_bits if split_bits > SLACK else 0.0


@njit(cache=True, nogil=True)
def _bits(counts: Floats) -> float:
    """Entropy times weight."""
    weight, terms = 0.0, 0.0
    for k in range(len(counts)):
        weight += counts[k]
        terms += _xlogx(counts[k])
    return _xlogx(weight) - terms


@njit(cache=True, nogil=True)
def _bits_apart(part: Floats, whole: Floats) -> float:
    """`_bits` of a part plus `_bits` of the rest."""
    weight, terms = 0.0, 0.0
    for k in range(len(part)):
        weight += whole[k] - part[k]
        terms += _xlogx(whole[k] - part[k])
    return _bits(part) + _xlogx(weight) - terms


@njit(cache=True, nogil=True)
def _xlogx(x: float) -> float:
    return x * np.log2(x) if x > SLACK else 0.0
