"""The guide's whole procedure, and the experiment that repeats it at several sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from facetry.classic.libsvm.data import Dataset, format_data, parse_data
from facetry.classic.libsvm.model import Model, accuracy
from facetry.classic.libsvm.scaling import Ranges, find_ranges, scale
from facetry.classic.libsvm.search import Found, Search, grid_search
from facetry.classic.libsvm.selection import best_features, keep_features
from facetry.classic.libsvm.training import classes_of, train
from facetry.domain.errors import BadInput
from facetry.learn.folds import stratified_order

SCALED_DIGITS = 6
"""What `svm-scale` keeps of each value."""


@dataclass(frozen=True)
class Trained:
    """The ranges cover only the selected features, so `svm-scale -r` also does the selecting."""

    ranges: Ranges
    found: Found
    model: Model

    def prepare(self, data: Dataset, *, warn: bool = False) -> Dataset:
        """Raw data as the model takes it."""
        return _as_written(scale(data, self.ranges, warn=warn))

    def accuracy(self, data: Dataset) -> float:
        return accuracy(self.model.predict(self.prepare(data).rows), data.labels)


def easy(
    data: Dataset, search: Search | None = None, lower: float = -1, upper: float = 1
) -> Trained:
    """Scale, search, and train with the winner."""
    search = search or Search()
    ranges = find_ranges(data, lower, upper)
    scaled = _as_written(scale(data, ranges, warn=False))
    found = grid_search(scaled, search)
    if search.select is not None:
        columns = best_features(scaled, search.select)
        scaled, kept = keep_features(scaled, columns), np.isin(ranges.columns, columns)
        ranges = Ranges(ranges.target, columns, ranges.minima[kept], ranges.maxima[kept])
    return Trained(ranges, found, train(scaled, found.settings))


def _as_written(data: Dataset) -> Dataset:
    """Rounded as in a file, so that LIBSVM's tools get the same results from our files."""
    return parse_data(format_data(data, SCALED_DIGITS), data.source)


class SizeResult(NamedTuple):
    """Means and standard deviations over the repeats."""

    size: int
    training_accuracy: float
    training_spread: float
    test_accuracy: float
    test_spread: float


def sample_sizes(
    data: Dataset,
    sizes: Sequence[int] = (40, 80, 100),
    test_size: int = 40,
    repeats: int = 10,
    search: Search | None = None,
    *,
    lower: float = -1,
    balanced: bool = False,
) -> list[SizeResult]:
    """`easy` on samples of each size. Within a repeat, all sizes share their test rows.

    Samples keep the classes' shares or, if `balanced`, have equally many rows of each class.
    """
    search = search or Search()
    labels, codes = classes_of(data)
    usable = len(labels) * np.bincount(codes).min() if balanced else len(data)
    if repeats < 1 or not sizes or min(*sizes, test_size) < len(labels):
        raise BadInput(f"sizes and test-size must be at least {len(labels)}, and repeats 1.")
    if max(sizes) + test_size > usable:
        raise BadInput(
            f"{data.source} has {usable:,} rows to draw from, fewer than {max(sizes):,} to train "
            f"and {test_size:,} to test. Lower sizes or test-size."
        )
    figures = np.empty((len(sizes), 2, repeats))
    for repeat in range(repeats):
        seed = search.settings.seed + repeat
        pool = data.take(stratified_order(codes, seed))
        if balanced:
            shares = [np.flatnonzero(pool.labels == one)[: usable // len(labels)] for one in labels]
            pool = pool.take(np.column_stack(shares).ravel())
        test, rest = pool.take(np.arange(test_size)), pool.take(np.arange(test_size, usable))
        seeded = replace(search, settings=replace(search.settings, seed=seed))
        for place, size in enumerate(sizes):
            sample = rest.take(stratified_order(rest.labels, seed)[:size])
            trained = easy(sample, seeded, lower)
            figures[place, :, repeat] = trained.accuracy(sample), trained.accuracy(test)
    summary = np.stack([figures.mean(axis=2), figures.std(axis=2)], axis=2).reshape(-1, 4)
    return [SizeResult(size, *row) for size, row in zip(sizes, summary.tolist(), strict=True)]
