"""`grid.py`: C and gamma by cross-validated accuracy."""

import warnings
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from facetry.classic.libsvm.data import Dataset
from facetry.classic.libsvm.model import vote
from facetry.classic.libsvm.selection import best_features, keep_features
from facetry.classic.libsvm.training import Settings, class_weights, classes_of
from facetry.domain.errors import BadInput, TooLarge
from facetry.learn.arrays import Flags
from facetry.learn.folds import stratified_folds, stratified_order
from facetry.learn.kernel.functions import MAX_GRAM_ROWS, Floats
from facetry.learn.kernel.grid import Grid, search_grid

MAX_EXPONENTS = 200
_MAX_PROBLEM_VALUES = 10**8


@dataclass(frozen=True)
class Search:
    """How to search. Exponents of None keep the settings' own C or gamma."""

    log2_costs: tuple[float, ...] | None = Grid.log2_costs
    log2_gammas: tuple[float, ...] | None = Grid.log2_gammas
    settings: Settings = field(default_factory=Settings)
    folds: int = 5
    finer: bool = False
    """Search again around the winner, in steps a quarter the size."""
    select: int | None = None
    """Keep only this many features, chosen anew within each fold."""
    max_rows: int = 10_000
    """Larger data is searched on a stratified sample, as the guide advises."""
    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise BadInput("The option folds (-v) must be 2 or more.")
        if not 2 <= self.max_rows <= MAX_GRAM_ROWS:
            raise BadInput(f"The option max-rows must be from 2 to {MAX_GRAM_ROWS}.")
        if self.settings.svm_type != "c_svc" or self.settings.probability:
            raise BadInput("The search takes neither svm_type (-s) nor probability (-b).")
        if self.settings.kernel == "linear" and self.log2_gammas not in (None, Grid.log2_gammas):
            raise BadInput("The option log2g does not apply to the linear kernel. Leave it out.")


class Point(NamedTuple):
    log2_cost: float
    log2_gamma: float
    accuracy: float


@dataclass(frozen=True)
class Found:
    """The settings that won, their cross-validated accuracy, and every point that was tried."""

    settings: Settings
    accuracy: float
    points: list[Point]


def parse_exponents(text: str, option: str) -> tuple[float, ...] | None:
    """`begin,end,step` as `grid.py` takes it, a single exponent, or `null`."""
    if text == "null":
        return None
    try:
        numbers = [float(part) for part in text.split(",")]
        begin, end, step = (*numbers, *numbers, 1.0) if len(numbers) == 1 else numbers
        count = int(np.floor((end - begin) / step + 1e-9)) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if not 0 < count <= MAX_EXPONENTS or max(abs(begin), abs(end)) > 60:
        raise BadInput(
            f"The option {option} must be null or begin,end,step, such as -5,15,2: at most "
            f"{MAX_EXPONENTS} exponents within ±60."
        )
    return tuple(sorted(round(begin + step * place, 9) for place in range(count)))


def format_points(found: Found) -> str:
    """The `.out` file of `grid.py`."""
    pattern = (
        "log2c={:g} log2g={:g} rate={:g}\n" if found.settings.gamma else "log2c={0:g} rate={2:g}\n"
    )
    return "".join(pattern.format(cost, gamma, 100 * rate) for cost, gamma, rate in found.points)


def grid_search(data: Dataset, search: Search | None = None) -> Found:
    search = search or Search()
    settings, linear = search.settings, search.settings.kernel == "linear"
    if len(data) > search.max_rows:
        warnings.warn(
            f"Searching on {search.max_rows:,} of the {len(data):,} rows (max-rows).", stacklevel=2
        )
        data = data.take(np.sort(stratified_order(data.labels, settings.seed)[: search.max_rows]))
    costs = search.log2_costs or (float(np.log2(settings.cost)),)
    gammas = search.log2_gammas or (float(np.log2(settings.kernel_for(data).gamma)),)
    grid = Grid(tuple(sorted(costs)), (0,) if linear else tuple(sorted(gammas)))
    points = _try(data, grid, search)
    if search.finer:
        cost, gamma, _ = _winner(points)
        finer = Grid(_around(cost, grid.log2_costs), _around(gamma, grid.log2_gammas))
        points = sorted({point[:2]: point for point in _try(data, finer, search) + points}.values())
    cost, gamma, accuracy = _winner(points)
    won = replace(settings, cost=2.0**cost, gamma=None if linear else 2.0**gamma)
    return Found(won, accuracy, points)


def _winner(points: list[Point]) -> Point:
    """Points ascend, so a tie goes to the smallest C, then the smallest gamma."""
    return max(points, key=lambda point: point.accuracy)


def _around(best: float, tried: tuple[float, ...]) -> tuple[float, ...]:
    if len(tried) == 1:
        return tried
    return tuple(best + (tried[1] - tried[0]) / 4 * place for place in range(-2, 3))


def _try(data: Dataset, grid: Grid, search: Search) -> list[Point]:
    settings = search.settings
    labels, codes = classes_of(data)
    pairs = list(combinations(range(len(labels)), 2))
    if len(pairs) * len(data) > _MAX_PROBLEM_VALUES:
        raise TooLarge(
            f"{len(labels)} classes are too many for {len(data):,} rows. Lower max-rows."
        )
    weights = class_weights(data, labels, settings)[codes]
    problems = np.array([weights * (codes == i) - weights * (codes == j) for i, j in pairs])
    folds = stratified_folds(codes, search.folds, settings.seed)

    def right(values: Floats, held_out: Flags) -> float:
        return float((vote(values, len(labels)) == codes[held_out]).sum())

    def hits(part: Dataset, its_folds: list[Flags]) -> Floats:
        kernel, effort = settings.kernel_for(data), settings.tolerance
        return search_grid(
            part.rows, problems, its_folds, right, grid, kernel, tolerance=effort, jobs=search.jobs
        )

    if search.select is None:
        total = hits(data, folds)
    else:
        chosen = ((best_features(data.take(~fold), search.select), fold) for fold in folds)
        total = np.sum([hits(keep_features(data, best), [fold]) for best, fold in chosen], axis=0)
    places = product(grid.log2_costs, grid.log2_gammas)
    return [Point(*at, float(n) / len(data)) for at, n in zip(places, total.flat, strict=True)]
