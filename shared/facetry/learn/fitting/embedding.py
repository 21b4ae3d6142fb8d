"""Latent semantic analysis: a short dense vector for each row, learned from all of them."""

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array, diags_array

from facetry.learn.arrays import Floats
from facetry.learn.fitting.corpus import Corpus
from facetry.text.encoder import unit
from facetry.text.terms import BLOCK_MASK, Block

_DIMENSIONS, _SPARE_DIMENSIONS = 150, 30
_ROWS_PER_DIMENSION = 8
_MAX_FEATURES, _FEWEST_ROWS = 40_000, 3
_POWER_STEPS = 3
_ENCODER_LENGTH = 3.0
"""Beside the latent dimensions, whose length is one."""


class Embedding:
    """The leading principal components, by randomised subspace iteration (Halko et al., 2011)."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        spread = np.bincount(corpus.rows.features, minlength=len(corpus.vocabulary))
        is_topical = ~np.isin(corpus.vocabulary.hashes & BLOCK_MASK, [Block.PAIR, Block.LEAD])
        is_topical[: corpus.vocabulary.dimensions] = False
        self._features = np.flatnonzero(is_topical & (spread >= _FEWEST_ROWS))[:_MAX_FEATURES]
        matrix = self._matrix(0)
        dimensions = min(_DIMENSIONS, len(corpus) // _ROWS_PER_DIMENSION + 1)
        shape = len(corpus), dimensions + _SPARE_DIMENSIONS
        basis = np.random.default_rng(0).standard_normal(shape, np.float32)
        for _ in range(_POWER_STEPS - 1):
            image = matrix @ (matrix.T @ (basis - basis.mean(axis=0)))
            basis = qr(image - image.mean(axis=0), mode="economic", check_finite=False)[0]
        axes = matrix.T @ (basis - basis.mean(axis=0))
        variances, rotation = np.linalg.eigh(axes.T @ axes)
        lengths = np.sqrt(np.maximum(variances[-dimensions:], 1e-4))
        self._axes = axes @ (rotation[:, -dimensions:] / lengths)
        projected = matrix @ self._axes
        self._centre = projected.mean(axis=0)
        self._vectors = self._completed(projected, 0)

    @property
    def vectors(self) -> Floats:
        """(rows, dimensions), of length one. Covers the rows added since, too."""
        if len(self._vectors) < len(self._corpus):
            first = len(self._vectors)
            added = self._completed(self._matrix(first) @ self._axes, first)
            self._vectors = np.concatenate([self._vectors, added])
        return self._vectors

    def _completed(self, projected: Floats, first: int) -> Floats:
        """Centred, and joined by the encoder's dimensions if there are any."""
        latent, dimensions = unit(projected - self._centre), self._corpus.vocabulary.dimensions
        if not dimensions:
            return latent
        encoded = unit(self._corpus.matrix()[first:, :dimensions].toarray())
        return unit(np.hstack([latent, _ENCODER_LENGTH * encoded]))

    def _matrix(self, first: int) -> csr_array:
        matrix = self._corpus.matrix()[first:][:, self._features]
        lengths = np.sqrt((matrix * matrix).sum(axis=1))
        return diags_array(1 / np.maximum(lengths, 1e-6)) @ matrix
