"""Counted terms: picking texts, joining batches, and laying them out for SciPy."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from facetry.learn.arrays import Ints, starts_of
from facetry.learn.vocabulary import Rows
from facetry.text.terms import TermCounts


def joined(batches: Sequence[TermCounts]) -> TermCounts:
    starts, hashes, counts = zip(*batches, strict=True)
    lengths = np.concatenate([np.diff(each) for each in starts])
    return TermCounts(starts_of(lengths), np.concatenate(hashes), np.concatenate(counts))


def selected(counted: TermCounts, texts: Ints) -> TermCounts:
    starts, places = picked(counted.starts, texts)
    return TermCounts(starts, counted.hashes[places], counted.counts[places])


def picked(starts: Ints, lists: Ints) -> tuple[Ints, Ints]:
    """For some of the lists that are laid end to end: their new starts, and their items' places."""
    first = starts[lists]
    lengths = starts[lists + 1] - first
    new = starts_of(lengths)
    return new, np.arange(new[-1]) + np.repeat(first - new[:-1], lengths)


def count_matrix(counted: TermCounts, found: Ints, features: int) -> csr_array:
    """(texts, features). `found` holds each term's feature, or -1 to leave it out."""
    kept = np.flatnonzero(found >= 0)
    values = counted.counts[kept].astype(np.float32)
    rows = Rows(kept.searchsorted(counted.starts), found[kept].astype(np.uint32), values)
    return as_matrix(rows, features)


def as_matrix(rows: Rows, features: int) -> csr_array:
    starts = rows.starts.astype(np.int32 if rows.starts[-1] < 2**31 else np.int64)
    parts = rows.values, rows.features.view(np.int32), starts
    return csr_array(parts, (len(starts) - 1, features))
