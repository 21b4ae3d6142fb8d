"""Precision, recall and F from counts. Each takes numbers or arrays, and gives 0 for 0/0."""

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


def _share(good: ArrayLike, bad: ArrayLike) -> NDArray[np.float64]:
    total = np.add(good, bad, dtype=np.float64)
    share: NDArray[np.float64] = np.divide(good, np.where(total > 0, total, 1.0))
    return share
