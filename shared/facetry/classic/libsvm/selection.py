"""Feature subset selection: the features whose mass is spread least evenly over the classes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.classic.libsvm.data import Dataset
from facetry.domain.errors import BadInput
from facetry.learn.kernel.functions import take_columns


def best_features(data: Dataset, count: int) -> NDArray[np.int64]:
    """The `count` columns with the highest χ², ascending.

    χ² is for amounts, so a feature with negative values is measured from its minimum.
    """
    if count < 1:
        raise BadInput("The option select must be 1 or more.")
    columns = np.unique(data.rows.indices).astype(np.int64)
    used = take_columns(data.rows, columns)
    _, codes, sizes = np.unique(data.labels, return_inverse=True, return_counts=True)
    members = sparse.csr_array((np.ones(len(data)), (codes, np.arange(len(data)))))
    floors = np.minimum(used.min(axis=0).toarray(), 0)
    observed = (members @ used).toarray() - np.outer(sizes, floors)
    expected = np.outer(sizes / len(data), observed.sum(axis=0))
    chi2 = (np.square(observed - expected) / np.maximum(expected, 1e-12)).sum(axis=0)
    return np.sort(columns[np.argsort(-chi2, kind="stable")[:count]])


def keep_features(data: Dataset, columns: NDArray[np.int64]) -> Dataset:
    """The data without the other columns. Those that stay keep their indices."""
    kept = take_columns(data.rows, columns)
    parts = kept.data, columns[kept.indices], kept.indptr
    return replace(data, rows=sparse.csr_array(parts, shape=data.rows.shape))
