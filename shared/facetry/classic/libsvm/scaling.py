"""`svm-scale`, and its range file."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.classic.libsvm.data import (
    MAX_INDEX,
    Dataset,
    content_lines,
    format_numbers,
    parse_numbers,
)
from facetry.domain.errors import BadInput, TooLarge
from facetry.learn.kernel.functions import Floats, take_columns

MAX_FILLED_VALUES = 50_000_000
_SLOW_FILLED_VALUES = 500_000
Interval = tuple[float, float]


@dataclass(frozen=True)
class Ranges:
    """Each of `columns` is mapped from [minimum, maximum] to `target`. Others are dropped."""

    target: Interval
    columns: NDArray[np.int64]
    minima: Floats
    maxima: Floats
    label_target: Interval | None = None
    label_range: Interval = (0.0, 1.0)


def find_ranges(
    data: Dataset, lower: float = -1, upper: float = 1, label_target: Interval | None = None
) -> Ranges:
    """The range of each feature that is not constant. An absent value counts as 0."""
    _check_interval((lower, upper), "lower (-l) and upper (-u)")
    columns = np.unique(data.rows.indices).astype(np.int64)
    used = take_columns(data.rows, columns)
    minima, maxima = used.min(axis=0).toarray(), used.max(axis=0).toarray()
    varies = minima < maxima
    label_range = float(data.labels.min()), float(data.labels.max())
    if label_target:
        _check_interval(label_target, "the label limits (-y)")
        _check_interval(label_range, f"the least and greatest label of {data.source}")
    kept = columns[varies], minima[varies], maxima[varies]
    return Ranges((lower, upper), *kept, label_target, label_range)


def scale(data: Dataset, ranges: Ranges, *, warn: bool = True) -> Dataset:
    """Values outside the ranges are not clipped."""
    used = take_columns(data.rows, ranges.columns)
    if warn and len(dropped := np.setdiff1d(data.rows.indices, ranges.columns)):
        warnings.warn(
            f"{data.source}: dropped {len(dropped):,} feature(s) that are constant or absent in "
            f"the training data, such as index {dropped[0] + 1}.",
            stacklevel=2,
        )
    zeros = _mapped(np.zeros(used.shape[1]), ranges.minima, ranges.maxima, ranges.target)
    used = _with_explicit_zeros(used, np.flatnonzero(zeros), data.source)
    limits = ranges.minima[used.indices], ranges.maxima[used.indices]
    parts = _mapped(used.data, *limits, ranges.target), ranges.columns[used.indices], used.indptr
    rows = sparse.csr_array(parts, shape=(len(data), ranges.columns.max(initial=0) + 1))
    rows.eliminate_zeros()
    labels = data.labels
    if ranges.label_target:
        labels = _mapped(labels, *ranges.label_range, ranges.label_target)
    if not (np.isfinite(rows.data).all() and np.isfinite(labels).all()):
        raise BadInput(f"{data.source} has values too large to scale. Use a larger unit.")
    return replace(data, labels=labels, rows=rows)


@np.errstate(over="ignore", invalid="ignore")
def _mapped(values: Floats, low: Floats | float, high: Floats | float, target: Interval) -> Floats:
    lower, upper = target
    return np.where(values == high, upper, lower + (upper - lower) * (values - low) / (high - low))


def _with_explicit_zeros(
    rows: sparse.csr_array, columns: NDArray[np.intp], source: str
) -> sparse.csr_array:
    count = rows.shape[0]
    if count * len(columns) > max(MAX_FILLED_VALUES, 2 * rows.nnz):
        raise TooLarge(
            f"Scaling {source} would turn its zeros into {count * len(columns):,} values. "
            "Scale to [0, 1] with --lower 0, which keeps sparse data sparse."
        )
    if count * len(columns) > max(_SLOW_FILLED_VALUES, 5 * rows.nnz):
        warnings.warn("Scaling fills this sparse data. --lower 0 is much faster.", stacklevel=1)
    given = rows.tocoo()
    values = np.append(given.data, np.zeros(count * len(columns)))
    owners = np.append(given.row, np.repeat(np.arange(count), len(columns)))
    places = owners, np.append(given.col, np.tile(columns, count))
    return sparse.coo_array((values, places), shape=rows.shape).tocsr()


def _check_interval(interval: Interval, what: str) -> None:
    if not -np.inf < interval[0] < interval[1] < np.inf:
        raise BadInput(f"For {what}, {interval[0]:g} must be finite and below {interval[1]:g}.")


def format_ranges(ranges: Ranges) -> str:
    lines = ["x", format_numbers(ranges.target)]
    if ranges.label_target:
        lines[:0] = "y", format_numbers(ranges.label_target), format_numbers(ranges.label_range)
    lines += map(format_numbers, zip(ranges.columns + 1, ranges.minima, ranges.maxima, strict=True))
    return "\n".join(lines) + "\n"


def parse_ranges(text: str, source: str = "the ranges") -> Ranges:
    lines = [line for line in content_lines(text) if line[1]]

    def interval(place: int) -> Interval:
        if place >= len(lines):
            raise BadInput(f"{source}, line {lines[-1][0]}: the range file ends too early.")
        low, high = parse_numbers(lines[place], 2, source)
        _check_interval((low, high), f"{source}, line {lines[place][0]}")
        return low, high

    label_target, label_range = None, (0.0, 1.0)
    if lines and lines[0][1] == "y":
        label_target, label_range, lines = interval(1), interval(2), lines[3:]
    if not lines or lines[0][1] != "x":
        number = lines[0][0] if lines else 1
        raise BadInput(f"{source}, line {number}: expected the line `x`. Is this a range file?")
    table = np.reshape([parse_numbers(line, 3, source) for line in lines[2:]], (-1, 3))
    indices, minima, maxima = table.T
    faulty = (np.diff(indices, prepend=0) <= 0) | (indices % 1 != 0) | (indices > MAX_INDEX)
    if (faulty := faulty | (minima > maxima)).any():
        raise BadInput(
            f"{source}, line {lines[2 + faulty.argmax()][0]}: expected `index minimum maximum`, "
            "with whole indices that ascend from 1."
        )
    indices, minima, maxima = table[minima < maxima].T
    columns = indices.astype(np.int64) - 1
    return Ranges(interval(1), columns, minima, maxima, label_target, label_range)
