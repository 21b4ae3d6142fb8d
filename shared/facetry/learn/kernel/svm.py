"""A kernel SVM for each category of a facet, in place of the linear learner."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.domain.errors import BadInput
from facetry.learn.arrays import Flags, Truths
from facetry.learn.folds import balanced_order, rarest_yes, stratified_folds, stratified_order
from facetry.learn.kernel.functions import (
    MAX_GRAM_ROWS,
    TERM_KERNELS,
    Basis,
    Floats,
    Kernel,
    median_width,
    term_vectors,
)
from facetry.learn.kernel.grid import Grid, search_grid
from facetry.learn.kernel.smo import solve

log = logging.getLogger(__name__)

KERNEL_LEARNERS = ("rbf", *TERM_KERNELS)

_FOLDS, _SEED = 3, 0
# The search sees a sample, so that its cost stays bounded however large the facet grows.
_SEARCH_ROWS = 1500
_SEARCH_CATEGORIES = 12


@dataclass(frozen=True)
class KernelSVM:
    """A fitted model. Its categories share one kernel and one pool of support vectors."""

    learner: str
    cost: float
    gamma: float
    vectors: sparse.csr_array
    coefficients: sparse.csr_array
    """(support vectors, categories)"""
    offsets: Floats

    @classmethod
    def fit(
        cls,
        learner: str,
        features: sparse.csr_array,
        truth: Truths,
        searched: tuple[float, float] | None = None,
    ) -> tuple[Self, Floats]:
        """The model, and each row's scores from a model that has not seen its labels.

        `truth` is (rows, categories). A category with only a yes or only a no scores +1 or −1
        everywhere. "rbf" searches C and gamma, unless `searched` gives those of an earlier model.
        The others use C = 1.
        """
        if learner not in KERNEL_LEARNERS:
            raise BadInput(f"There is no kernel {learner!r}. Choose {', '.join(KERNEL_LEARNERS)}.")
        features, known = sparse.csr_array(features), _learned_from(truth)
        rows, sides = _weighted(learner, features[known]), truth[known].T
        cost, gamma = 1.0, 1.0
        if learner == "rbf" and known.any():
            cost, gamma = searched or _search(rows, sides)
        gram = _kernel(learner, gamma).base_gram(rows)
        if learner in ("gaussian", "geodesic"):
            gamma = 1 / median_width(gram)
        _kernel(learner, gamma).apply(gram, in_place=True)

        coefficients, offsets = np.zeros(sides.shape, np.float32), np.empty(len(sides))
        unseen = np.empty(sides.shape)
        held_outs = stratified_folds(rarest_yes(sides.T), _FOLDS, _SEED)
        for category, its_sides in enumerate(sides):
            coefficients[category], offsets[category], *_ = solve(gram, its_sides, cost)
            for held_out in held_outs:
                without = solve(gram, np.where(held_out, 0, its_sides), cost)
                unseen[category, held_out] = without.scores[held_out]
        used = coefficients.any(axis=0)
        vectors, kept = rows[used].astype(np.float32), sparse.csr_array(coefficients[:, used].T)
        model = cls(learner, cost, gamma, vectors, kept, offsets)
        scores = np.empty(truth.shape)
        scores[known], scores[~known] = unseen.T, model.scores(features[~known])
        return model, scores

    def scores(self, features: sparse.csr_array) -> Floats:
        """(rows, categories). Features beyond those of training add to a row's length only."""
        rows, kernel = _weighted(self.learner, features), _kernel(self.learner, self.gamma)
        return kernel.combine(rows, self._basis, self.coefficients) + self.offsets

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numeric arrays, for storing without pickle."""
        arrays: dict[str, NDArray[Any]] = {
            "learner": np.frombuffer(self.learner.encode(), np.uint8),
            "cost_and_gamma": np.array([self.cost, self.gamma]),
            "offsets": self.offsets,
        }
        for name, matrix in (("vectors", self.vectors), ("coefficients", self.coefficients)):
            for part in ("data", "indices", "indptr", "shape"):
                arrays[f"{name}_{part}"] = np.asarray(getattr(matrix, part))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        def matrix(name: str) -> sparse.csr_array:
            parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
            return sparse.csr_array(parts, shape=tuple(arrays[f"{name}_shape"]))

        learner, (cost, gamma) = arrays["learner"].tobytes(), arrays["cost_and_gamma"].tolist()
        fitted = matrix("vectors"), matrix("coefficients"), arrays["offsets"]
        return cls(learner.decode(), cost, gamma, *fitted)

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self.vectors)


def _kernel(learner: str, gamma: float) -> Kernel:
    return Kernel(TERM_KERNELS.get(learner, "rbf"), gamma)


def _weighted(learner: str, features: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(features) if learner == "rbf" else term_vectors(learner, features)


def _learned_from(truth: Truths) -> Flags:
    """The rows that decide something. Where they are too many, large categories give some up."""
    taken = np.asarray(truth.any(axis=1))
    rows = np.flatnonzero(taken)
    if len(rows) > MAX_GRAM_ROWS:
        log.warning(
            "A kernel facet learns from %d of its %d labelled documents. "
            "The linear learner would use them all.",
            MAX_GRAM_ROWS,
            len(rows),
        )
        taken[rows[balanced_order(rarest_yes(truth[rows]), _SEED)[MAX_GRAM_ROWS:]]] = False
    return taken


def _search(rows: sparse.csr_array, sides: Truths) -> tuple[float, float]:
    """C and gamma by held-out squared hinge loss.

    Accuracy would not do: for a rare category, it is as high for a model that always says no.
    """
    smaller_side = np.minimum((sides > 0).sum(axis=1), (sides < 0).sum(axis=1))
    sides = sides[np.argsort(-smaller_side, kind="stable")[:_SEARCH_CATEGORIES]]
    strata = rarest_yes(sides.T)
    sample = stratified_order(strata, _SEED)[:_SEARCH_ROWS]
    problems = sides[:, sample].astype(np.float64)

    def merit(scores: Floats, held_out: Flags) -> float:
        signs = problems[:, held_out]
        return -float(np.square(np.maximum(1 - signs * scores, 0) * signs).sum())

    grid, held_outs = Grid(), stratified_folds(strata[sample], _FOLDS, _SEED)
    merits = search_grid(rows[sample], problems, held_outs, merit, grid, Kernel())
    cost, gamma = grid.best(merits)
    return 2.0**cost, 2.0**gamma
