"""A decision tree, and how weighted rows travel down it.

Trees over word counts get deeper than Python's stack, so nothing here or in pruning recurses.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csc_array

from facetry.classic.meka.learner import Floats
from facetry.classic.meka.splits import (
    NUMERIC,
    SLACK,
    Integers,
    Rules,
    best_split,
    cells_of,
    sorted_cells,
)

AT_MOST, EQUALS, BY_VALUE = range(3)


class Split(NamedTuple):
    attribute: int
    test: int
    cut: float
    branches: int


class Sample(NamedTuple):
    """Rows, and how much of each is here."""

    rows: Integers
    weights: Floats

    def counts(self, classes: Integers, n_classes: int) -> Floats:
        return np.bincount(classes[self.rows], self.weights, n_classes).astype(np.float64)


@dataclass(eq=False, slots=True)
class Node:
    counts: Floats
    """The training weight of each class."""
    sample: Sample | None
    split: Split | None = None
    children: list["Node"] = field(default_factory=list, repr=False)

    @property
    def weight(self) -> float:
        return float(sum(self.counts.tolist()))

    @property
    def errors(self) -> float:
        return self.weight - float(max(self.counts.tolist()))

    def make_leaf(self) -> None:
        self.split, self.children = None, []

    def walk(self) -> Iterator["Node"]:
        """Parents come before their children, and may be made leaves on the way."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.children

    def flow(
        self, table: csc_array, sample: Sample, relearn: bool = False
    ) -> Iterator[tuple["Node", Sample, Floats]]:
        """Each node, the part of `sample` that reaches it, and the counts that it predicts from.

        A row that misses a value is shared among the branches as the training rows were or, with
        `relearn`, as the rest of the sample is. Otherwise nodes that no row reaches are skipped.
        """
        waiting = [(self, sample, self.counts)]
        while waiting:
            node, here, inherited = waiting.pop()
            counts = node.counts if node.weight > SLACK else inherited
            yield node, here, counts
            if node.split:
                shares = [] if relearn else [child.weight for child in node.children]
                parts = divide(table, node.split, here, shares)
                for child, part in zip(node.children, parts, strict=True):
                    if relearn or len(part.rows):
                        waiting.append((child, part, counts))


def grow(
    table: csc_array, classes: Integers, n_classes: int, sample: Sample, rules: Rules, snap: bool
) -> Node:
    """The unpruned tree. With `snap`, numeric cuts move down to a value found in `table`."""
    root = Node(sample.counts(classes, n_classes), sample)
    everything = sorted_cells(table.indptr, table.indices, table.data)
    weight_of = np.zeros(table.shape[0])
    waiting = [(root, sample, everything)]
    while waiting:
        node, here, cells = waiting.pop()
        if node.weight < 2 * rules.min_weight - SLACK or node.errors < SLACK:
            continue
        weight_of[here.rows] = here.weights
        cells = cells_of(cells, weight_of)
        attribute, cut = best_split(cells, weight_of, classes, node.counts, len(here.rows), rules)
        weight_of[here.rows] = 0
        if attribute < 0:
            continue
        values = int(rules.value_counts[attribute])
        if values == NUMERIC:
            column = everything.values[table.indptr[attribute] : table.indptr[attribute + 1]]
            cut = _actual_value(column, table.shape[0], cut) if snap else cut
            node.split = Split(attribute, AT_MOST, cut, 2)
        elif rules.binary:
            node.split = Split(attribute, EQUALS, cut, 2)
        else:
            node.split = Split(attribute, BY_VALUE, cut, values)
        parts = divide(table, node.split, here, [])
        node.children = [Node(part.counts(classes, n_classes), part) for part in parts]
        branches = [(child, part, cells) for child, part in zip(node.children, parts, strict=True)]
        # The largest branch goes last, so that few ancestors' cells are alive at a time.
        waiting += sorted(branches, key=lambda branch: -len(branch[1].rows))
    return root


def _actual_value(sorted_non_zeros: Floats, height: int, cut: float) -> float:
    place = np.searchsorted(sorted_non_zeros, cut + SLACK, side="right")
    below = float(sorted_non_zeros[place - 1]) if place else -np.inf
    has_zero = len(sorted_non_zeros) < height
    return max(below, 0.0) if has_zero and cut + SLACK >= 0 else below


def divide(table: csc_array, split: Split, sample: Sample, shares: list[float]) -> list[Sample]:
    """A sample for each branch. Without `shares`, the rows with a known value set them."""
    column = slice(table.indptr[split.attribute], table.indptr[split.attribute + 1])
    cells = table.indices[column], table.data[column]
    parts = _divide(*cells, split.test, split.cut, split.branches, *sample, np.array(shares))
    return [Sample(*part) for part in parts]


@njit(cache=True, nogil=True)
def _divide(
    column_rows: NDArray[Any],
    column_values: Floats,
    test: int,
    cut: float,
    branches: int,
    rows: Integers,
    weights: Floats,
    shares: Floats,
) -> list[tuple[Integers, Floats]]:
    branch_of, known = np.full(len(rows), -1), np.zeros(branches)
    sizes, missing = np.zeros(branches, np.int64), 0
    for i, row in enumerate(rows):
        place = np.searchsorted(column_rows, row)
        is_listed = place < len(column_rows) and column_rows[place] == row
        value = column_values[place] if is_listed else 0.0
        if np.isnan(value) or (test == BY_VALUE and not 0 <= value < branches):
            missing += 1
            continue
        branch = int(value > cut if test == AT_MOST else value != cut if test == EQUALS else value)
        branch_of[i] = branch
        known[branch] += weights[i]
        sizes[branch] += 1
    shares = shares if len(shares) else known
    total = shares.sum()
    parts = []
    for branch in range(branches):
        share = shares[branch] / total if total > 0 else 1 / branches
        size = sizes[branch] + (missing if share > SLACK else 0)
        part_rows, part_weights, end = np.empty(size, np.int64), np.empty(size), 0
        for i in range(len(rows) if size else 0):
            if branch_of[i] == branch or (branch_of[i] < 0 and share > SLACK):
                part_rows[end] = rows[i]
                part_weights[end] = weights[i] * (share if branch_of[i] < 0 else 1.0)
                end += 1
        parts.append((part_rows, part_weights))
    return parts
