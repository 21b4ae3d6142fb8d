"""Kernels over sparse rows, and the weightings of term counts that go with them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.learn.arrays import owners

Floats = NDArray[np.float64]
Gram = NDArray[np.float32]
"""A value for each pair of training rows. Single precision, as in LIBSVM's own cache."""
Shape = Literal["linear", "polynomial", "rbf", "sigmoid", "geodesic"]

MAX_GRAM_ROWS = 20_000
"""The kernel matrix of this many rows takes 1.6 GB."""
_BLOCK_VALUES = 2**21
_DENSE_FROM = 0.1
"""A column with this share of values is multiplied faster as a dense one."""

TERM_KERNELS: dict[str, Shape] = {
    "simple": "linear",
    "simple-normalized": "linear",
    "sqrt": "linear",
    "sqrt-normalized": "linear",
    "linear-normalized": "linear",
    "gaussian": "rbf",
    "geodesic": "geodesic",
}
"""MarkLogic's kernels: each is a shape over the vectors that `term_vectors` makes."""


def term_vectors(kernel: str, counts: sparse.csr_array) -> sparse.csr_array:
    """Frequencies as one of `TERM_KERNELS` weighs them. A negative value keeps its sign."""
    vectors = sparse.csr_array(counts, dtype=np.float64, copy=True)
    if kernel.startswith("simple"):
        vectors.data = np.sign(vectors.data)
    elif kernel.startswith("sqrt") or kernel == "geodesic":
        vectors.data = np.sign(vectors.data) * np.sqrt(np.abs(vectors.data))
    if kernel not in ("simple", "sqrt"):
        lengths = np.sqrt(_squared_lengths(vectors))
        vectors.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(vectors.indptr))
    return vectors


def take_columns(rows: sparse.csr_array, columns: NDArray[Any]) -> sparse.csr_array:
    """`rows[:, columns]` for ascending columns, at a cost that ignores how wide `rows` is."""
    places = np.searchsorted(columns, rows.indices)
    kept = places < len(columns)
    kept[kept] = columns[places[kept]] == rows.indices[kept]
    starts = np.append(0, np.cumsum(kept))[rows.indptr]
    shape = rows.shape[0], len(columns)
    return sparse.csr_array((rows.data[kept], places[kept], starts), shape=shape)


class Basis:
    """The rows that others are compared with, laid out once for quick products."""

    def __init__(self, rows: sparse.csr_array) -> None:
        self.size: int = rows.shape[0]
        self.squared_lengths = _squared_lengths(rows)
        columns, uses = np.unique(rows.indices, return_counts=True)
        common = uses >= max(_DENSE_FROM * self.size, 8)
        self._common, self._rare = columns[common], columns[~common]
        self._dense = take_columns(rows, self._common).toarray().T.astype(np.float64)
        self._sparse = take_columns(rows, self._rare).T.tocsr().astype(np.float64)

    def products(self, rows: sparse.csr_array) -> Floats:
        products: Floats = take_columns(rows, self._common).toarray() @ self._dense
        if len(self._rare):
            products += (take_columns(rows, self._rare) @ self._sparse).toarray()
        return products

    def blocks(self, count: int) -> list[slice]:
        """Slices of `count` rows, each with products small enough to hold."""
        step = max(1, _BLOCK_VALUES // max(1, self.size, len(self._common)))
        return [slice(start, start + step) for start in range(0, count, step)]


@dataclass(frozen=True)
class Kernel:
    """LIBSVM's four kernels, and exp(−γ·angle²) between rows of unit length.

    A kernel is `apply` of a `base`. The base does not depend on gamma, so a search reuses it.
    """

    shape: Shape = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def base(self, rows: sparse.csr_array, basis: Basis) -> Floats:
        """Squared distances, squared angles or plain products: (rows, basis)."""
        values = basis.products(rows)
        if self.shape == "rbf":
            values = _squared_lengths(rows)[:, None] + basis.squared_lengths - 2 * values
            return np.maximum(values, 0, out=values)
        if self.shape == "geodesic":
            return np.square(np.arccos(np.clip(values, 0, 1)))
        return values

    def base_gram(self, rows: sparse.csr_array) -> Gram:
        basis = Basis(rows)
        gram = np.empty((basis.size, basis.size), np.float32)
        for block in basis.blocks(basis.size):
            gram[block] = self.base(rows[block], basis)
        return gram

    def apply(self, base: NDArray[Any], *, in_place: bool = False) -> NDArray[Any]:
        if self.shape == "linear":
            return base
        decays = self.shape in ("rbf", "geodesic")
        factor = float(-self.gamma if decays else self.gamma)
        values: NDArray[Any] = np.multiply(base, factor, out=base if in_place else None)
        if decays:
            # Below this the result is as good as zero, and subnormal numbers are very slow.
            np.exp(np.maximum(values, -80, out=values), out=values)
        elif self.shape == "sigmoid":
            np.tanh(np.add(values, self.coef0, out=values), out=values)
        else:
            np.power(np.add(values, self.coef0, out=values), self.degree, out=values)
        return values

    def combine(self, rows: sparse.csr_array, basis: Basis, coefficients: Any) -> Floats:
        """Σ coefficient · K(row, basis row), for coefficients of shape (basis, outputs)."""
        sums = np.empty((rows.shape[0], coefficients.shape[1]))
        for block in basis.blocks(rows.shape[0]):
            sums[block] = self.apply(self.base(rows[block], basis), in_place=True) @ coefficients
        return sums


def median_width(base: Gram) -> float:
    """The median squared distance over pairs of rows, or 1 where that is 0."""
    step = len(base) // 2000 + 1  # two million pairs settle a median
    sample = base[::step, ::step]
    pairs = sample[np.triu_indices(len(sample), 1)]
    median = float(np.median(pairs)) if len(pairs) else 0.0
    return median if median > 1e-9 else 1.0


def _squared_lengths(rows: sparse.csr_array) -> Floats:
    squares = np.square(rows.data, dtype=np.float64)
    return np.bincount(owners(rows.indptr), squares, rows.shape[0]).astype(np.float64)
