"""Documents compared in the vector space model: cosines between all pairs, and clusters."""

import math
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from Stemmer import Stemmer

from facetry.domain.errors import BadInput, TooLarge
from facetry.insight.compare_clusters import Merge, average_linkage, clusters_after
from facetry.text.tokens import words

MAX_DOCUMENTS = 5_000
"""A full matrix of this size takes 200 MB, and clustering needs a second one."""
_TERM_LENGTHS = {"words": 1, "pairs": 2, "triplets": 3}
_BLOCK_ROWS = 256


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """Merging stops at `clusters` or past `threshold`, whichever comes first; by default at two."""

    terms: Literal["words", "pairs", "triplets"] = "words"
    idf: bool = True
    stem: bool = False
    clusters: int | None = None
    threshold: float | None = None
    time_limit_seconds: float = 60

    def __post_init__(self) -> None:
        if self.terms not in _TERM_LENGTHS:
            raise BadInput(f"`terms` must be words, pairs or triplets, not {self.terms!r}.")
        if self.clusters is not None and self.clusters < 1:
            raise BadInput("`clusters` must be at least 1.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise BadInput("`threshold` is a distance, from 0 (the same) to 1 (nothing shared).")
        if not self.time_limit_seconds > 0:
            raise BadInput("The time limit must be above 0 seconds.")


@dataclass(frozen=True)
class Comparison:
    """`similarity` is (documents, documents). Merges and clusters hold positions in `ids`."""

    ids: list[str]
    options: CompareOptions
    term_count: int
    similarity: NDArray[np.float64]
    merges: list[Merge]
    clusters: list[list[int]]
    warnings: list[str]

    def neighbours(self, document: int) -> list[int]:
        """The other documents, the most similar first."""
        order = np.argsort(-self.similarity[document], kind="stable")
        return list(order[order != document].tolist())

    def named(self, documents: Sequence[int]) -> list[str]:
        return [self.ids[document] for document in documents]

    def as_json(self) -> dict[str, object]:
        """For msgspec. Rows are encoded one by one, as Python floats would take far more memory."""

        def encoded(row: NDArray[np.float64]) -> msgspec.Raw:
            return msgspec.Raw(msgspec.json.encode(row.round(6).tolist()))

        return {
            "ids": self.ids,
            "terms": self.term_count,
            "similarity": [encoded(row) for row in self.similarity],
            "distance": [encoded(1 - row) for row in self.similarity],
            "merges": [
                {"left": self.named(left), "right": self.named(right), "distance": round(gap, 6)}
                for left, right, gap in self.merges
            ],
            "clusters": [self.named(cluster) for cluster in self.clusters],
            "warnings": self.warnings,
        }


def compare(
    ids: Sequence[str], texts: Sequence[str], options: CompareOptions | None = None
) -> Comparison:
    """Raises TooLarge past MAX_DOCUMENTS or the time limit."""
    options = options or CompareOptions()
    _check_documents(ids, texts, options)
    clock = _Clock(options.time_limit_seconds)
    counts = _term_counts(texts, options, clock)
    similarity = _cosines(counts, options.idf, clock)
    fewest = options.clusters or (2 if options.threshold is None else 1)
    merges: list[Merge] = []
    for merge in average_linkage(1 - similarity):
        clock.check("clustering")
        is_too_far = options.threshold is not None and merge.distance > options.threshold
        if is_too_far or len(ids) - len(merges) == fewest:
            break
        merges.append(merge)
    clusters, warnings = clusters_after(merges, len(ids)), _warnings(ids, counts, options)
    return Comparison(list(ids), options, counts.shape[1], similarity, merges, clusters, warnings)


def stems(text: str) -> list[str]:
    """The text's words, reduced by Porter's algorithm for English."""
    return _stemmed(words(text), Stemmer("porter"))


def _stemmed(found: list[str], stemmer: Stemmer) -> list[str]:
    # The algorithm leaves nothing of the word "s".
    return [stem or word for word, stem in zip(found, stemmer.stemWords(found), strict=True)]


def _check_documents(ids: Sequence[str], texts: Sequence[str], options: CompareOptions) -> None:
    if len(ids) != len(texts):
        raise BadInput(f"There are {len(ids)} ids for {len(texts)} texts.")
    if len(ids) < 2:
        raise BadInput(f"A comparison needs at least two documents, not {len(ids)}.")
    if len(ids) > MAX_DOCUMENTS:
        raise TooLarge(
            f"A full matrix holds at most {MAX_DOCUMENTS:,} documents. For more, import them and "
            "use `facetry similar`, `facetry duplicates` or `facetry propose`."
        )
    repeated, times = Counter(ids).most_common(1)[0]
    if times > 1:
        raise BadInput(f"{times} documents have the id {repeated!r}. Give each its own.")
    if (options.clusters or 0) > len(ids):
        raise BadInput(f"{len(ids)} documents cannot form {options.clusters} clusters.")


class _Clock:
    def __init__(self, limit_seconds: float) -> None:
        self._limit_seconds = limit_seconds
        self._end = time.monotonic() + limit_seconds

    def check(self, stage: str) -> None:
        if time.monotonic() > self._end:
            raise TooLarge(
                f"The comparison reached its time limit of {self._limit_seconds:g} s while "
                f"{stage}. Compare fewer documents or shorter terms, or raise the limit."
            )


def _term_counts(texts: Sequence[str], options: CompareOptions, clock: _Clock) -> csr_array:
    length, stemmer = _TERM_LENGTHS[options.terms], Stemmer("porter", 100_000)
    column_of: dict[str, int] = defaultdict(count().__next__)
    columns, counts, row_ends = array("q"), array("q"), [0]
    for text in texts:
        found = _stemmed(words(text), stemmer) if options.stem else words(text)
        runs = zip(*(found[start:] for start in range(length)), strict=False)
        terms = Counter(found if length == 1 else map(" ".join, runs))
        columns.extend(map(column_of.__getitem__, terms))
        counts.extend(terms.values())
        row_ends.append(len(columns))
        clock.check("counting terms")
    parts = np.array(counts, float), np.array(columns), row_ends
    return csr_array(parts, shape=(len(texts), len(column_of))).sorted_indices()


def _cosines(counts: csr_array, idf: bool, clock: _Clock) -> NDArray[np.float64]:
    size = counts.shape[0]
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    vectors = counts.copy()
    if idf:
        vectors.data *= np.log(size / frequency)[vectors.indices]
    norms = np.sqrt(vectors.power(2).sum(axis=1))
    vectors.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(vectors.indptr))

    # A term costs the square of its document frequency in a sparse product, so the few common
    # ones go through a dense product instead.
    is_common = frequency > math.ceil(size / 12)
    common = vectors[:, is_common].toarray()
    rare = vectors[:, ~is_common & (frequency > 1)]
    rare_transposed = rare.T.tocsr()
    similarity = np.empty((size, size))
    for start in range(0, size, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = common[rows] @ common.T + (rare[rows] @ rare_transposed).toarray()
        similarity[rows] = block.round(12).clip(0, 1)
        similarity[rows, :start] = similarity[:start, rows].T
        clock.check("comparing")
    for same in _identical(counts, np.flatnonzero(norms == 0)):
        similarity[np.ix_(same, same)] = 1
    np.fill_diagonal(similarity, 1)
    return similarity


def _identical(counts: csr_array, documents: NDArray[np.intp]) -> list[list[int]]:
    """Groups of these documents that have terms, and the same counts of them."""
    groups = defaultdict(list)
    for document in documents.tolist():
        span = slice(*counts.indptr[document : document + 2])
        groups[counts.indices[span].tobytes(), counts.data[span].tobytes()].append(document)
    return [group for (terms, _), group in groups.items() if terms]


def _warnings(ids: Sequence[str], counts: csr_array, options: CompareOptions) -> list[str]:
    warnings = []
    if options.idf and len(ids) == 2:
        warnings.append("With two documents, idf gives every shared term no weight. Turn idf off.")
    if empty := [ids[row] for row in np.flatnonzero(np.diff(counts.indptr) == 0).tolist()]:
        warnings.append(f"No {options.terms}, so similar to nothing: {listed(empty)}.")
    return warnings


def listed(ids: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    return ", ".join(ids[:most]) + rest
