"""Groups of texts on one subject, each with the terms that tell it from the rest."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from facetry.text.tokens import UNSPACED, Span, character_kinds, fold, spans, words

SMALLEST_GROUP = 3
DIMENSIONS = 100
MOST_CLUSTERS = 24
SAME_SUBJECT = 0.15
"""Clusters whose centres have a higher cosine than this are joined."""
_PAIR = re.compile(f"{UNSPACED:c}(?={UNSPACED:c})")
_TERMS = 10
_LEAST_LIFT = 3
_TOGETHER = 0.7
_COMMON_SHARE = 0.005
"""So much of the vocabulary, the commonest, says more of a text's style than of its subject."""
_SPELLED_FROM = 5

Rows = NDArray[np.intp]
Points = NDArray[np.float32]


@dataclass(frozen=True)
class Cluster:
    members: Rows
    """The most typical first."""
    terms: list[str]
    """The most telling first, as they were written."""
    cohesion: float
    """The mean cosine between the members and their centre."""


def clusters(
    texts: Sequence[str], background: Sequence[str] = (), count: int | None = None
) -> list[Cluster]:
    """The clearest first. Background texts join no group, and show what is ordinary.

    Texts become points by latent semantic analysis. K-means cuts them into more clusters than
    are wanted, and the closest are joined until `count` are left, or else until all differ.
    """
    vectorizer = TfidfVectorizer(analyzer=_terms, sublinear_tf=True, min_df=2, dtype=np.float32)
    try:
        vectors = csr_array(vectorizer.fit_transform([*texts, *background]))
    except ValueError:  # no term is in two texts
        return []
    rows = np.flatnonzero(np.diff(vectors.indptr)[: len(texts)])
    if len(rows) < SMALLEST_GROUP:
        return []
    points = _points(vectors)[rows]
    vocabulary = vectorizer.get_feature_names_out()
    can_name = np.array([not any(map(str.isdigit, term)) for term in vocabulary])
    found = []
    for members in _joined(points, _cut(points, count), count):
        closeness = points[members] @ _centres(points, [members])[0]
        typical = rows[members[np.argsort(-closeness, kind="stable")]]
        if len(members) >= SMALLEST_GROUP and len(telling := _telling(vectors, typical, can_name)):
            terms = [
                _as_written(vocabulary[c], _having(vectors, typical, c), texts) for c in telling
            ]
            found.append(Cluster(typical, terms, float(closeness.mean())))
    return sorted(found, key=lambda cluster: -len(cluster.members) * cluster.cohesion**2)


def _terms(text: str) -> list[str]:
    """Words; but in a script without spaces, where a word is one character, pairs of them."""
    if text.isascii():
        return words(text)
    folded = fold(text)
    starts = (match.start() for match in _PAIR.finditer(folded.translate(character_kinds())))
    pairs = (folded[start : start + 2] for start in starts)
    return [*(word for word in words(text) if not _is_unspaced(word)), *pairs]


def _is_unspaced(word: str) -> bool:
    return character_kinds()[ord(word[0])] == UNSPACED


def _points(vectors: csr_array) -> Points:
    commonest_first = np.argsort(-np.bincount(vectors.indices), kind="stable")
    vectors = normalize(vectors[:, commonest_first[int(vectors.shape[1] * _COMMON_SHARE) :]])
    dimensions = min(DIMENSIONS, *vectors.shape)
    left, scales, _ = randomized_svd(vectors, dimensions, n_iter=4, random_state=0)
    points = normalize(left * scales)
    centred: Points = normalize(points - points.mean(axis=0))
    return centred


def _cut(points: Points, count: int | None) -> list[Rows]:
    wanted = max(min(MOST_CLUSTERS, math.isqrt(len(points))), count or 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies
        labels = KMeans(min(wanted, len(points)), n_init=4, random_state=0).fit_predict(points)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _joined(points: Points, groups: list[Rows], count: int | None) -> list[Rows]:
    while len(groups) > (count or 1):
        centres = _centres(points, groups)
        cosines = centres @ centres.T - 3 * np.tri(len(groups))
        one, other = divmod(int(cosines.argmax()), len(groups))
        if count is None and cosines[one, other] < SAME_SUBJECT:
            break
        groups[one] = np.concatenate([groups[one], groups.pop(other)])
    return groups


def _centres(points: Points, groups: list[Rows]) -> Points:
    centres: Points = normalize([points[group].sum(axis=0) for group in groups])
    return centres


def _telling(vectors: csr_array, members: Rows, can_name: NDArray[np.bool_]) -> Rows:
    """Terms that many members have, and that are far more common among them than elsewhere."""
    group, (size, width) = vectors[members], vectors.shape
    inside = np.bincount(group.indices, minlength=width)
    outside = np.bincount(vectors.indices, minlength=width) - inside
    others = size - len(members)
    lift = inside / len(members) / ((outside + 1) / (others + 1))
    telling = can_name & (lift > _LEAST_LIFT) & (inside > 1)
    scores = inside * np.log(np.where(telling, lift, 1))
    best = np.argsort(-scores, kind="stable")[: min(5 * _TERMS, np.count_nonzero(scores))]
    # Terms that always come together, as in a signature or a footer, share their weight.
    having = (group[:, best] > 0).toarray().astype(np.float32)
    shared = having.T @ having
    together = shared / (inside[best] + inside[best, None] - shared) > _TOGETHER
    order = np.argsort(-scores[best] / together.sum(axis=1), kind="stable")
    return best[order[:_TERMS]]


def _having(vectors: csr_array, members: Rows, column: int) -> Iterator[int]:
    starts, columns = vectors.indptr, vectors.indices
    return (row for row in members if column in columns[starts[row] : starts[row + 1]])


def _as_written(term: str, rows: Iterator[int], texts: Sequence[str]) -> str:
    """The commonest spelling in the most typical texts that have the term."""
    spellings: Counter[str] = Counter()
    for row in islice(rows, _SPELLED_FROM):
        found = spans(texts[row])
        if _is_unspaced(term):
            pairs = ((a, b) for a, b in pairwise(found) if a.end == b.start)
            found = [Span(a.word + b.word, a.start, b.end) for a, b in pairs]
        spellings.update(texts[row][s.start : s.end] for s in found if s.word == term)
    return max(spellings, key=spellings.__getitem__, default=term)
