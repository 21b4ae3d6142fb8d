"""What a verdict on a document would teach, and a varied choice of the documents worth one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facetry.domain.content import Content
from facetry.learn.vocabulary import Vocabulary
from facetry.text.terms import count_terms

SHORTLIST = 1200
"""The most documents that are compared with each other."""
_FLOOR = 1e-3
"""Leaves variety something to go by where the model is sure of everything."""


def doubt(confidences: Sequence[float], *, exclusive: bool, filed_share: float = 0.0) -> float:
    """From 0 to 1, given the confidences of a facet's likeliest categories.

    Where most labelled documents have a category (`filed_share`), one that seems to have none
    probably has one that the model has yet to learn.
    """
    if not confidences:
        return 0.0
    if exclusive:
        first, second, *_ = *sorted(confidences, reverse=True), 0.0
        return 1 - (first - second)
    borderline = sum(min(each, 1 - each) for each in confidences)
    expected = filed_share**2
    missing = expected * max(1 - sum(confidences), 0)
    return min((borderline + missing) / (1 + expected / 2), 1.0)


def varied(
    contents: Sequence[Content], doubts: Sequence[float], seen: Sequence[Content], count: int
) -> list[int]:
    """The places of the best documents, best first.

    Each pick is the one that best stands in for doubtful documents which neither an earlier pick
    nor a `seen` one resembles. So a crowd of near-copies gets one verdict, and gets it early.
    """
    if not (size := len(contents)):
        return []
    likeness = _likeness([*contents, *seen], size)
    covered = likeness[:, size:].max(axis=1, initial=0)
    likeness = likeness[:, :size]
    weights = np.asarray(doubts, np.float32) ** 2 + np.float32(_FLOOR)
    chosen: list[int] = []
    for _ in range(min(count, size)):
        gains = weights * (np.maximum(likeness - covered, 0) @ weights)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return chosen


def _likeness(contents: Sequence[Content], size: int) -> NDArray[np.float32]:
    """The cosines of the first `size` texts with all of them."""
    from scipy.sparse import csr_array

    counted = count_terms(contents)
    vocabulary = Vocabulary.of(counted)
    starts, features, values = vocabulary.rows(counted)
    rows = csr_array((values, features, starts), (len(contents), max(len(vocabulary), 1)))
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1)).clip(1e-9)
    cosines: NDArray[np.float32] = (rows[:size] @ rows.T).toarray() / lengths / lengths[:size, None]
    return cosines
