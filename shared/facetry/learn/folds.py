"""Folds and samples that spread each class evenly."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facetry.learn.arrays import Flags


def stratified_order(classes: ArrayLike, seed: int) -> NDArray[np.intp]:
    """The rows shuffled so that every prefix has one of each class, then the classes' shares."""
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    ranks = np.empty(len(codes))
    ranks[_grouped(codes, seed)] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.argsort(ranks / sizes[codes], kind="stable")


def stratified_folds(classes: ArrayLike, count: int, seed: int) -> list[Flags]:
    """The held-out rows of each fold, with each class spread evenly."""
    order = _grouped(np.asarray(classes), seed)
    folds = np.empty(len(order), int)
    folds[order] = np.arange(len(order)) % count
    return [folds == fold for fold in range(min(count, len(order)))]


def _grouped(classes: NDArray[np.generic], seed: int) -> NDArray[np.intp]:
    return np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
