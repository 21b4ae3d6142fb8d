"""Folds and samples that spread each class evenly."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facetry.learn.arrays import YES, Flags, Ints, Truths


def rarest_yes(truth: Truths) -> Ints:
    """A class for each row of (rows, categories): its rarest category, or -1 if it has none."""
    is_yes, classes = truth == YES, np.full(len(truth), -1)
    for category in np.argsort(-is_yes.sum(axis=0), kind="stable"):
        classes[is_yes[:, category]] = category
    return classes


def stratified_folds(classes: ArrayLike, count: int, seed: int) -> list[Flags]:
    """The held-out rows of each fold."""
    order = _grouped(np.asarray(classes), seed)
    count, folds = min(count, len(order)), np.empty(len(order), int)
    folds[order] = np.arange(len(order)) % count
    return [folds == fold for fold in range(count)]


def stratified_order(classes: ArrayLike, seed: int) -> Ints:
    """The rows shuffled so that every prefix has one of each class, then the classes' shares."""
    ranks, sizes = _ranks(classes, seed)
    return np.argsort(ranks / sizes, kind="stable")


def balanced_order(classes: ArrayLike, seed: int) -> Ints:
    """The rows shuffled so that every prefix has equally many of each class, or all of one."""
    return np.argsort(_ranks(classes, seed)[0], kind="stable")


def _ranks(classes: ArrayLike, seed: int) -> tuple[Ints, Ints]:
    """For each row, a random place within its class, and the size of that class."""
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    ranks = np.empty(len(codes), np.int64)
    ranks[_grouped(codes, seed)] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks, sizes[codes]


def _grouped(classes: NDArray[np.generic], seed: int) -> Ints:
    return np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
