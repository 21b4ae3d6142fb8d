"""Fitting one head, from its previous solution where it has one."""

from typing import NamedTuple

import numpy as np

from facetry.learn.arrays import Flags, Floats, Folds, Ints
from facetry.learn.corpus import Corpus
from facetry.learn.evidence import FLOOR
from facetry.learn.solver import LANES, TOLERANCE, Solution, solve
from facetry.learn.weights import Weights, rounded

C = 0.5
BIAS_SCALE = 0.0
_SMALLEST_WEIGHT = 0.03
_MAX_WEIGHTS = 24_000_000
"""In a whole model."""
_MAX_PRESUMED = 10_000
_PRESUMED_WEIGHT = 0.3
_PRESUMING_ROUNDS = 2


class Lesson(NamedTuple):
    """Per row."""

    weights: Floats
    """Positive for an example, negative for a counter-example, and 0 for neither."""
    presumable: Flags
    folds: Folds


class Fit(NamedTuple):
    weights: Weights
    support: Ints
    """The rows that hold the margin in some lane, and the examples."""
    duals: Floats
    taught: Floats
    """The lesson's weights for the supporting rows."""
    borrowed: bool
    scored: Ints
    """The rows whose out-of-fold score is above the floor."""
    scores: Floats

    def withstands(self, lesson: Lesson, changed: Ints, scores: Floats, alive: Flags) -> bool:
        """Whether this is still the solution, given the present scores of the changed rows."""
        if self.borrowed != lesson.presumable.any() or not alive[self.support].all():
            return False
        if not np.array_equal(lesson.weights[self.support], self.taught):
            return False
        if np.count_nonzero(lesson.weights > 0) != np.count_nonzero(self.taught > 0):
            return False
        intruders = changed[
            ((lesson.weights < 0) | lesson.presumable)[changed] & (scores > FLOOR + TOLERANCE)
        ]
        return bool(np.isin(intruders, self.support).all())


class Trainer:
    """Fits one head after another on the corpus as it is in this cycle."""

    def __init__(self, corpus: Corpus, heads: int) -> None:
        self._corpus = corpus
        self._most_weights = _MAX_WEIGHTS // heads
        self._weights = np.zeros((len(corpus.vocabulary), LANES), np.float32)

    def fit(self, lesson: Lesson, previous: Fit | None) -> Fit:
        presumed = np.flatnonzero(lesson.presumable)
        in_pool = lesson.weights != 0
        in_pool[presumed[:: 1 + len(presumed) // _MAX_PRESUMED]] = True
        pool = np.flatnonzero(in_pool)
        duals = np.zeros((len(pool), LANES), np.float32)
        if previous is not None:
            stays = in_pool[previous.support]
            duals[np.searchsorted(pool, previous.support[stays])] = previous.duals[stays]
        weights, self._folds = lesson.weights[pool], lesson.folds
        if len(presumed):
            solution = self._presume(pool, weights, duals)
        else:
            solution = self._solve(pool, weights, duals)
        supports = solution.duals.any(axis=1) | (weights > 0)
        scores = self._out_of_fold(pool, solution)
        scored = scores > FLOOR
        return Fit(
            self._pruned(float(solution.biases[0])),
            pool[supports],
            solution.duals[supports],
            weights[supports],
            bool(len(presumed)),
            pool[scored],
            scores[scored],
        )

    def _solve(self, pool: Ints, weights: Floats, duals: Floats) -> Solution:
        self._weights.fill(0)
        rows, folds = self._corpus.rows, self._folds
        return solve(rows, folds, pool, C * weights, duals, self._weights, FLOOR, BIAS_SCALE)

    def _presume(self, pool: Ints, weights: Floats, duals: Floats) -> Solution:
        """Take the rows without a weight as negatives, except those that look like the examples.

        Held-out examples show what a hidden one scores. At first all presumed rows together weigh
        no more than the examples, so that even many hidden ones cannot drown them.
        """
        is_open, is_example = weights == 0, weights > 0
        balanced = min(weights[is_example].sum() / is_open.sum(), _PRESUMED_WEIGHT)
        solution = self._solve(pool, weights - np.float32(balanced) * is_open, duals)
        spies = is_example & (self._folds[pool] > 0)
        for _ in range(_PRESUMING_ROUNDS):
            scores = self._out_of_fold(pool, solution)
            low = np.quantile(scores[is_open], 0.25)
            if spies.sum() > 1:
                typical = np.median(scores[spies])
            else:
                typical = (low + solution.scores[is_example, 0].mean()) / 2
            presumed = is_open & (scores <= max((low + typical) / 2, low))
            weighed = weights - np.float32(_PRESUMED_WEIGHT) * presumed
            solution = self._solve(pool, weighed, solution.duals)
        return solution

    def _out_of_fold(self, pool: Ints, solution: Solution) -> Floats:
        return solution.scores[np.arange(len(pool)), self._folds[pool]]

    def _pruned(self, bias: float) -> Weights:
        sizes = np.abs(self._weights[:, 0])
        kept = np.flatnonzero(sizes > _SMALLEST_WEIGHT)
        if len(kept) > self._most_weights:
            largest = np.argpartition(sizes[kept], -self._most_weights)[-self._most_weights :]
            kept = np.sort(kept[largest])
        return Weights(kept.astype(np.uint32), rounded(self._weights[kept, 0]), bias)
