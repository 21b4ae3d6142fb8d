"""The cross-validated search over C and gamma.

Distances are computed once, the kernel matrix once for each gamma, and each C starts from the
solution for the one below it.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from facetry.domain.errors import BadInput
from facetry.learn.cores import available_cores
from facetry.learn.kernels import Floats, Gram, Kernel
from facetry.learn.smo import solve_path

Mask = NDArray[np.bool_]
Merit = Callable[[Floats, Mask], float]
"""Judges scores (problems, held-out rows), given which rows those are. Higher is better."""

_KERNEL_BYTES = 2**30


@dataclass(frozen=True)
class Grid:
    """Ascending exponents of two. The default is that of the LIBSVM guide."""

    log2_costs: tuple[float, ...] = tuple(range(-5, 16, 2))
    log2_gammas: tuple[float, ...] = tuple(range(-15, 4, 2))

    def best(self, merits: Floats) -> tuple[float, float]:
        """The winner's exponents. A tie goes to the smallest C, then the smallest gamma."""
        cost, gamma = divmod(int(np.argmax(merits)), len(self.log2_gammas))
        return self.log2_costs[cost], self.log2_gammas[gamma]


def stratified_order(classes: ArrayLike, seed: int) -> NDArray[np.intp]:
    """The rows shuffled so that every prefix has one of each class, then the classes' shares."""
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    ranks = np.empty(len(codes))
    ranks[_grouped(codes, seed)] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.argsort(ranks / sizes[codes], kind="stable")


def stratified_folds(classes: ArrayLike, count: int, seed: int) -> list[Mask]:
    """The held-out rows of each fold, with each class spread evenly."""
    order = _grouped(np.asarray(classes), seed)
    folds = np.empty(len(order), int)
    folds[order] = np.arange(len(order)) % count
    return [folds == fold for fold in range(min(count, len(order)))]


def _grouped(classes: NDArray[np.generic], seed: int) -> NDArray[np.intp]:
    return np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))


def search_grid(
    rows: sparse.csr_array,
    problems: NDArray[np.floating],
    folds: Sequence[Mask],
    merit: Merit,
    grid: Grid,
    kernel: Kernel,
    *,
    tolerance: float = 1e-3,
    jobs: int | None = None,
) -> Floats:
    """The merit of each (C, gamma), summed over the folds.

    `problems` is (two-class problems, rows), each as `smo.solve` takes its sides. `jobs` is the
    number of threads, by default one for each core.
    """
    jobs = jobs or available_cores()
    base = kernel.base_gram(rows)
    costs = [2.0**exponent for exponent in grid.log2_costs]

    def gram_at(exponent: float) -> Gram:
        gram = replace(kernel, gamma=2.0**exponent).apply(base)
        if not np.isfinite(gram.max()):
            raise BadInput("The values are too large for this kernel. Scale the data first.")
        return gram

    def judge(task: tuple[Gram, Mask]) -> list[float]:
        gram, held_out = task
        scores = np.empty((len(costs), len(problems), held_out.sum()))
        for problem, sides in enumerate(problems):
            path = solve_path(gram, np.where(held_out, 0, sides), costs, tolerance)
            scores[:, problem] = [solution.scores[held_out] for solution in path]
        return [merit(at_cost, held_out) for at_cost in scores]

    at_once = max(1, min(jobs, _KERNEL_BYTES // base.nbytes))
    merits: list[list[float]] = []
    with ThreadPoolExecutor(jobs) as pool:
        for start in range(0, len(grid.log2_gammas), at_once):
            exponents = grid.log2_gammas[start : start + at_once]
            merits += pool.map(judge, product(pool.map(gram_at, exponents), folds))
    summed: Floats = np.reshape(merits, (-1, len(folds), len(costs))).sum(axis=1).T
    return summed
