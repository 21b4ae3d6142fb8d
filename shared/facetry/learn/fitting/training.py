"""Fitting one head, from its previous solution where it has one."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from facetry.learn.arrays import Flags, Floats, Folds, Ints
from facetry.learn.cores import available_cores
from facetry.learn.evidence import FLOOR
from facetry.learn.fitting.corpus import Corpus
from facetry.learn.fitting.solver import LANES, TOLERANCE, Solution, blank_weights, solve
from facetry.learn.weights import Weights, rounded

C = 0.5
_SMALLEST_WEIGHT = 0.03
_MAX_WEIGHTS = 24_000_000
"""In a whole model."""
_MAX_PRESUMED = 10_000
_PRESUMED_WEIGHT = 0.15
_PRESUMING_ROUNDS = 2
_SUSPECT = 0.35
"""How far from a typical stranger's score towards an example's a row may be, and be presumed."""
_NEGLIGIBLE_SCORE = 0.02
_VAST = 4e9
"""Feature values times heads, beyond which a head meets only the negatives that matter most."""
_LARGE, _MOST_THREADS = 20_000, 4
_SAMPLED, _SCREENED, _POSTINGS = 1000, 2500, 3


class Lesson(NamedTuple):
    """Per row."""

    weights: Floats
    """Positive for an example, negative for a counter-example, and 0 for neither."""
    presumable: Flags
    folds: Folds


class Fit(NamedTuple):
    weights: Weights
    support: NDArray[np.int32]
    """The rows that hold the margin in some lane, and the examples."""
    duals: NDArray[np.float16]
    taught: Floats
    """The lesson's weights for the supporting rows."""
    borrowed: bool
    scored: NDArray[np.int32]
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
    """Fits heads on the corpus as it is in this cycle."""

    def __init__(self, corpus: Corpus, heads: int) -> None:
        self._corpus = corpus
        self._is_vast = len(corpus.rows.features) * heads > _VAST
        self._most_weights = _MAX_WEIGHTS // heads
        self._scratch = threading.local()

    def fit_all(self, work: Iterable[tuple[int, Lesson, Fit | None]]) -> Iterator[tuple[int, Fit]]:
        """Fit each under its key. A large corpus gets several cores, which changes no result."""
        threads = min(available_cores(), _MOST_THREADS) if len(self._corpus) >= _LARGE else 1
        running: deque[tuple[int, Future[Fit]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for key, lesson, previous in work:
                running.append((key, pool.submit(self.fit, lesson, previous)))
                # A lesson is as long as the corpus, so only a few may wait.
                if len(running) > 4 * threads:
                    done, fit = running.popleft()
                    yield done, fit.result()
        yield from ((key, fit.result()) for key, fit in running)

    def fit(self, lesson: Lesson, previous: Fit | None) -> Fit:
        presumed = np.flatnonzero(lesson.presumable)
        in_pool = lesson.weights != 0
        in_pool[presumed[:: 1 + len(presumed) // _MAX_PRESUMED]] = True
        pool = np.flatnonzero(in_pool)
        if previous is None and self._is_vast and len(pool) > 2 * _SCREENED:
            pool = self._screen(lesson, pool)
        duals = np.zeros((len(pool), LANES), np.float32)
        if previous is not None:
            stays = in_pool[previous.support]
            duals[np.searchsorted(pool, previous.support[stays])] = previous.duals[stays]
        weights = lesson.weights[pool]
        method = self._presume if len(presumed) else self._solve
        solution = method(pool, weights, duals, lesson.folds)
        supports = (solution.duals @ np.ones(LANES, np.float32) != 0) | (weights > 0)
        scores = _out_of_fold(solution, lesson.folds[pool])
        scored = scores > FLOOR + _NEGLIGIBLE_SCORE
        return Fit(
            self._pruned(),
            pool[supports].astype(np.int32),
            solution.duals[supports].astype(np.float16),
            weights[supports],
            bool(len(presumed)),
            pool[scored].astype(np.int32),
            scores[scored],
        )

    def _screen(self, lesson: Lesson, pool: Ints) -> Ints:
        """The examples, a sample of the rest, and the rows that a trial on those finds hardest."""
        is_example = lesson.weights[pool] > 0
        taken = is_example.copy()
        taken[:: 1 + len(pool) // _SAMPLED] = True
        trial = pool[taken]
        weights = np.where(is_example[taken], lesson.weights[trial], np.float32(-1))
        self._solve(trial, weights, np.zeros((len(trial), LANES), np.float32), lesson.folds)
        learned = self._weights[:, 0]
        telling = np.flatnonzero(learned > _SMALLEST_WEIGHT)
        telling = telling[telling >= self._corpus.vocabulary.dimensions]
        telling = telling[np.argsort(-learned[telling])]
        starts = self._columns.indptr
        telling = telling[np.cumsum(starts[telling + 1] - starts[telling]) <= _POSTINGS * len(pool)]
        likeness = (self._columns[:, telling] @ learned[telling])[pool]
        wanted = min(_SCREENED + 3 * int(is_example.sum()), len(pool))
        taken[np.argpartition(likeness, -wanted)[-wanted:]] = True
        return pool[taken]

    @property
    def _weights(self) -> Floats:
        """Where this thread's last solution is."""
        if not hasattr(self._scratch, "weights"):
            self._scratch.weights = blank_weights(len(self._corpus.vocabulary))
        weights: Floats = self._scratch.weights
        return weights

    @cached_property
    def _columns(self) -> csc_array:
        return self._corpus.matrix().tocsc()

    def _solve(self, pool: Ints, weights: Floats, duals: Floats, folds: Folds) -> Solution:
        self._weights.fill(0)
        rows = self._corpus.rows
        return solve(rows, folds, pool, C * weights, duals, self._weights, FLOOR)

    def _presume(self, pool: Ints, weights: Floats, duals: Floats, folds: Folds) -> Solution:
        """Take the rows without a weight as negatives, except those that look like the examples.

        Held-out examples show what a hidden one scores. At first all presumed rows together weigh
        no more than the examples, so that even many hidden ones cannot drown them.
        """
        is_open, is_example = weights == 0, weights > 0
        balanced = min(weights[is_example].sum() / is_open.sum(), _PRESUMED_WEIGHT)
        solution = self._solve(pool, weights - np.float32(balanced) * is_open, duals, folds)
        spies = is_example & (folds[pool] > 0)
        for _ in range(_PRESUMING_ROUNDS):
            scores = _out_of_fold(solution, folds[pool])
            low = np.quantile(scores[is_open], 0.25)
            if spies.sum() > 1:
                typical = np.median(scores[spies])
            else:
                typical = (low + solution.scores[is_example, 0].mean()) / 2
            presumed = is_open & (scores <= low + _SUSPECT * max(typical - low, 0))
            weighed = weights - np.float32(_PRESUMED_WEIGHT) * presumed
            solution = self._solve(pool, weighed, solution.duals, folds)
        return solution

    def _pruned(self) -> Weights:
        sizes = np.abs(self._weights[:, 0])
        sizes[: self._corpus.vocabulary.dimensions] = np.inf  # each is small, but all are in use
        kept = np.flatnonzero(sizes > _SMALLEST_WEIGHT)
        if len(kept) > self._most_weights:
            largest = np.argpartition(sizes[kept], -self._most_weights)[-self._most_weights :]
            kept = np.sort(kept[largest])
        return Weights(kept.astype(np.uint32), rounded(self._weights[kept, 0]), FLOOR)


def _out_of_fold(solution: Solution, folds: Folds) -> Floats:
    return solution.scores[np.arange(len(folds)), folds]
