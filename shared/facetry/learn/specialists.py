"""Facets that are not scored by the linear learner: those of style, and those with a kernel.

A specialist gives the scores of one facet's heads, and nothing else. They are calibrated, cut off
and chosen from like any others.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from facetry.domain.schema import Facet
from facetry.learn.arrays import Flags, Floats, Ints, owners
from facetry.learn.evidence import FLOOR
from facetry.learn.style import Markers, Table, reliance
from facetry.learn.vocabulary import Vocabulary
from facetry.text.terms import BLOCK_MASK, Block, TermCounts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from facetry.learn.kernel.svm import KernelSVM

LINEAR = "linear"
_UNCOUNTED = Block.LEAD, Block.FRAGMENT
"""These repeat the words, and only the lengths of tf-idf blocks keep them in proportion."""


def is_special(facet: Facet) -> bool:
    return facet.profile == "style" or facet.learner != LINEAR


class Specialist(Struct, frozen=True, dict=True):
    heads: Ints
    learner: str
    markers: Markers | None
    """None where the facet reads the model's own vocabulary."""
    arrays: dict[str, np.ndarray[Any, Any]]
    """A kernel SVM's, or `weights` (markers, heads) and `biases`."""
    usual_length: float = 0
    """The scores of a text with fewer words are drawn towards 0, where rivals are level."""

    def scores(self, counted: TermCounts, vocabulary: Vocabulary) -> Table:
        """(texts, own heads). NaN for a text without a known term."""
        if self.markers is not None and self.learner == LINEAR:
            scores = self.markers.vectors(counted) @ self.arrays["weights"] + self.arrays["biases"]
        else:
            inputs = kernel_inputs(self.learner, self.markers, counted, vocabulary)
            scores = self._kernel.scores(inputs)
        scores = scores * reliance(counted, self.usual_length)[:, None]
        found = (vocabulary if self.markers is None else self.markers).find(counted.hashes)
        known = np.bincount(owners(counted.starts)[found >= 0], minlength=len(scores))
        return np.where(known[:, None] > 0, scores, np.nan)

    @cached_property
    def _kernel(self) -> "KernelSVM":
        from facetry.learn.kernel.svm import KernelSVM

        return KernelSVM.from_arrays(self.arrays)


def kernel_inputs(
    learner: str, markers: Markers | None, counted: TermCounts, vocabulary: Vocabulary
) -> "csr_array":
    """Z-scores for style. Otherwise tf-idf for "rbf", and counts for the other kernels."""
    from scipy.sparse import csr_array

    from facetry.learn.counts import as_matrix, count_matrix

    if markers is not None:
        return csr_array(markers.vectors(counted) / np.sqrt(max(len(markers), 1)))
    if learner == "rbf":
        return as_matrix(vocabulary.rows(counted), len(vocabulary))
    found = vocabulary.find(counted.hashes)
    found[np.isin(counted.hashes & BLOCK_MASK, _UNCOUNTED)] = -1
    return count_matrix(counted, found, len(vocabulary))


def overlaid(
    scores: Floats, specialists: Sequence[Specialist], counted: TermCounts, vocabulary: Vocabulary
) -> Floats:
    """The linear scores with the specialists' in their places. A row is NaN only as a whole."""
    if not specialists:
        return scores
    for specialist in specialists:
        scores[:, specialist.heads] = specialist.scores(counted, vocabulary)
    unknown: Flags = np.isnan(scores)
    scores[unknown & ~unknown.all(axis=1, keepdims=True)] = FLOOR
    return scores
