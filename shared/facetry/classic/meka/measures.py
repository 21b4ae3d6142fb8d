"""MEKA's measures and thresholds. Tables are (rows, labels), with NaN for an unknown label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetry.classic.meka.learner import Floats
from facetry.learn.measures import f_measure

MEASURE_NAMES = {
    "accuracy": "Accuracy (Jaccard index)",
    "jaccard_distance": "Jaccard distance",
    "exact_match": "Exact match",
    "zero_one_loss": "ZeroOne loss",
    "hamming_score": "Hamming score",
    "hamming_loss": "Hamming loss",
    "f1_micro": "F1 (micro averaged)",
    "f1_macro": "F1 (macro averaged by label)",
    "f1_example": "F1 (macro averaged by example)",
}


def measure(truth: Floats, predicted: NDArray[Any]) -> dict[str, float]:
    """Unknown true labels are left out. With none known, there is nothing to report."""
    is_known = ~np.isnan(truth)
    if not is_known.any():
        return {}
    judged = np.ix_(is_known.any(axis=1), is_known.any(axis=0))
    yes, no, said = truth[judged] == 1, truth[judged] == 0, predicted[judged] == 1
    outcomes = np.array([yes & said, no & said, yes & ~said])
    hits, wrong, missed = outcomes.sum(axis=2)
    union = hits + wrong + missed
    accuracy = np.where(union > 0, hits / np.maximum(union, 1), 1).mean()
    exact_match = (hits == union).mean()
    hamming_loss = (wrong + missed).sum() / is_known.sum()
    figures = {
        "accuracy": accuracy,
        "jaccard_distance": 1 - accuracy,
        "exact_match": exact_match,
        "zero_one_loss": 1 - exact_match,
        "hamming_score": 1 - hamming_loss,
        "hamming_loss": hamming_loss,
        "f1_micro": f_measure(*outcomes.sum(axis=(1, 2))),
        "f1_macro": f_measure(*outcomes.sum(axis=1)).mean(),
        "f1_example": f_measure(hits, wrong, missed).mean(),
    }
    return {name: float(figure) for name, figure in figures.items()}


def thresholds(rule: str | float, scores: Floats, training_labels: Floats) -> Floats:
    """One for each label. PCut predicts labels as often as they occur in training."""
    if not isinstance(rule, str):
        return np.full(scores.shape[1], rule)
    known = np.maximum((~np.isnan(training_labels)).sum(axis=0), 1)
    wanted = len(scores) * np.nansum(training_labels, axis=0) / known
    if rule == "PCutL":
        return np.array([_cut(*pair) for pair in zip(scores.T, wanted, strict=True)])
    return np.full(scores.shape[1], _cut(scores, wanted.sum()))


def _cut(scores: Floats, wanted: float) -> float:
    """The threshold that the number of scores nearest to `wanted` reach; of two, the higher."""
    values, counts = (found[::-1] for found in np.unique(scores, return_counts=True))
    reached = np.concatenate([[0], counts.cumsum()])
    # Between neighbouring floats the middle rounds to one of them, and it must not be the lower.
    between = np.maximum((values[:-1] + values[1:]) / 2, np.nextafter(values[1:], np.inf))
    cuts = np.concatenate([[np.nextafter(values[0], np.inf)], between, values[-1:]])
    return float(cuts[np.abs(reached - wanted).argmin()])
