"""The cross-validated search over C and gamma.

Distances are computed once, the kernel matrix once for each gamma, and each C starts from the
solution for the one below it.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.domain.errors import BadInput
from facetry.learn.arrays import Flags
from facetry.learn.cores import available_cores
from facetry.learn.kernel.functions import Floats, Gram, Kernel
from facetry.learn.kernel.smo import solve_path

Merit = Callable[[Floats, Flags], float]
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


def search_grid(
    rows: sparse.csr_array,
    problems: NDArray[np.floating],
    folds: Sequence[Flags],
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

    def judge(task: tuple[Gram, Flags]) -> list[float]:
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
