"""Where to cut a ranking."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facetry.learn.measures import f_measure, precision, recall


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
