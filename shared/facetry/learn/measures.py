"""Precision, recall and F from counts, and the cut of a ranking that makes F best.

The measures take numbers or arrays, and give 0 for 0/0.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


def precision(hits: ArrayLike, wrong: ArrayLike) -> NDArray[np.float64]:
    return _share(hits, wrong)


def recall(hits: ArrayLike, missed: ArrayLike) -> NDArray[np.float64]:
    return _share(hits, missed)


def f_measure(
    hits: ArrayLike, wrong: ArrayLike, missed: ArrayLike, recall_weight: float = 1.0
) -> NDArray[np.float64]:
    """F-beta. A recall weight of 0 gives the precision, and one of infinity the recall."""
    of_precision = 1 / (1 + recall_weight * recall_weight)
    return _share(hits, np.multiply(wrong, of_precision) + np.multiply(missed, 1 - of_precision))


class Cutoff(NamedTuple):
    """Taking every score of at least `threshold` gives these figures."""

    threshold: float
    precision: float
    recall: float
    f: float
    next_score: float = -math.inf
    """The highest score left out, for callers who want to cut midway."""


def best_cutoff(
    scores: ArrayLike, truth: ArrayLike, recall_weight: float = 1.0, positives: int | None = None
) -> Cutoff:
    """The cut with the best F-beta, for a recall weight from 0 to infinity.

    Equal scores stay together. Of equally good cuts, the one with the best F1 wins. `positives`
    counts the true cases when some have no score. If no scored case is true, nothing is taken.
    """
    order = np.argsort(scores)[::-1]
    ranked = np.asarray(scores, np.float64)[order]
    found = np.cumsum(np.asarray(truth, bool)[order])
    if not found.any():
        return Cutoff(math.inf, 0.0, 0.0, 0.0, float(ranked.max(initial=-math.inf)))
    cuts = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    hits = found[cuts]
    wrong, missed = cuts + 1 - hits, (positives or found[-1]) - hits
    f = f_measure(hits, wrong, missed, recall_weight)
    best = np.argmax(np.where(f >= f.max() - 1e-12, f_measure(hits, wrong, missed), -1))
    return Cutoff(
        float(ranked[cuts[best]]),
        float(precision(hits[best], wrong[best])),
        float(recall(hits[best], missed[best])),
        float(f[best]),
        float(np.append(ranked, -math.inf)[cuts[best] + 1]),
    )


def _share(good: ArrayLike, bad: ArrayLike) -> NDArray[np.float64]:
    total = np.add(good, bad, dtype=np.float64)
    share: NDArray[np.float64] = np.divide(good, np.where(total > 0, total, 1.0))
    return share
