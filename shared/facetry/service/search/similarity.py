"""Documents like a given one, and near-duplicates. None of it needs a model."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from facetry.domain.batches import in_batches
from facetry.domain.content import Content
from facetry.domain.errors import BadInput
from facetry.domain.filters import Filter, check_limit
from facetry.domain.people import Actor, Role
from facetry.insight.search import duplicates, postings
from facetry.insight.search.filing import Positions
from facetry.insight.search.postings import Keys
from facetry.service.reading import stored_row
from facetry.service.runtime import Runtime
from facetry.service.search.browsing import Hit, hit, hits, select
from facetry.service.search.indexing import Index, open_index

THRESHOLD = 0.8
_LEADS = 40
"""A text's most telling terms, by which the index finds candidates."""
_SPARE_CANDIDATES = 60
_COMPARED_CHARACTERS = 100_000
_PAIRS_AT_ONCE = 128

Subject = str | Content
"""The id of a stored document, or a text that is not stored."""


class Neighbour(Struct):
    similarity: float
    document: Hit


class DuplicateGroup(Struct):
    ids: list[str]
    """Oldest first."""
    similarity: float
    """That of the least alike pair that holds the group together."""
    first: Hit


class Duplicates(Struct):
    total: int
    groups: list[DuplicateGroup]
    """The largest first."""


def similar(
    runtime: Runtime,
    name: str,
    subject: Subject,
    actor: Actor,
    *,
    filter: Filter | None = None,
    limit: int = 10,
) -> list[Neighbour]:
    """The documents on the most similar subject, by the cosine of their tf-idf vectors."""
    return _neighbours(runtime, name, subject, actor, filter, limit, None)


def duplicates_of(
    runtime: Runtime,
    name: str,
    subject: Subject,
    actor: Actor,
    *,
    filter: Filter | None = None,
    limit: int = 10,
    threshold: float = THRESHOLD,
) -> list[Neighbour]:
    """The documents that share at least `threshold` of their word pairs with this one."""
    return _neighbours(runtime, name, subject, actor, filter, limit, _checked(threshold))


def duplicate_groups(
    runtime: Runtime,
    name: str,
    actor: Actor,
    *,
    filter: Filter | None = None,
    limit: int = 100,
    threshold: float = THRESHOLD,
) -> Duplicates:
    """All groups of near-duplicates. This reads every document that passes the filter."""
    actor.require(Role.READER)
    check_limit(limit)
    threshold, filter = _checked(threshold), filter or Filter()
    with open_index(runtime, name, search=filter.needs_search) as index:
        positions = np.flatnonzero(select(index, filter)[0].documents)
        pairs = positions[duplicates.likely_pairs(_signatures(index, positions), threshold)]
        overlaps = _overlaps(index, pairs)
        pairs, overlaps = pairs[overlaps >= threshold], overlaps[overlaps >= threshold]
        weakest = np.ones(len(index.filing.exists))
        np.minimum.at(weakest, pairs[:, 1], overlaps)
        groups = duplicates.linked(pairs)
        shown = [_group(index, group, weakest[group].min()) for group in groups[:limit]]
    return Duplicates(len(groups), shown)


def _neighbours(
    runtime: Runtime,
    name: str,
    subject: Subject,
    actor: Actor,
    filter: Filter | None,
    limit: int,
    threshold: float | None,
) -> list[Neighbour]:
    """The index names candidates, and these are compared in full."""
    actor.require(Role.READER)
    check_limit(limit)
    with open_index(runtime, name, search=True) as index:
        eligible = (select(index, filter)[0].documents if filter else index.filing.exists).copy()
        if isinstance(subject, str):
            row = stored_row(index.view, subject)
            eligible[row.number - index.view.collection.first_number] = False
            subject = row.document()
        text = index.text(subject)
        promise = _promise(index, text, copies=threshold is not None) * eligible
        rows = [row for _, row in index.rows(_highest(promise, 2 * limit + _SPARE_CANDIDATES))]
        texts = [index.text(row.document()) for row in rows]
        if threshold is None:
            scores = _cosines(index.rarity, text, texts)
        else:
            (own,) = duplicates.shingles([text])
            scores = np.array([duplicates.overlap(own, other) for other in _shingles(texts)])
            scores[scores < threshold] = 0
        best = _highest(scores.round(6), limit)
        return [Neighbour(round(float(scores[n]), 4), hit(index, rows[n])) for n in best]


def _promise(index: Index, text: str, *, copies: bool) -> NDArray[np.float64]:
    """How strongly each document has the text's leading terms."""
    keys = postings.index([(0, text[:_COMPARED_CHARACTERS], ())])
    terms = postings.terms_of(keys)
    rarity = index.rarity(terms)
    weights = postings.weights_of(keys) * rarity
    # A term that the sample lacks may well be in no other document, so those get half the places.
    unseen = rarity >= index.rarity(np.zeros(1, np.uint64))
    leads = _highest(weights * unseen, _LEADS // 2)
    leads = np.sort([*leads, *_highest(weights * ~unseen, _LEADS - len(leads))]).astype(np.intp)
    promise = np.zeros(len(index.filing.exists))
    for matches in index.find(terms[leads]):
        found = leads[matches.terms]
        if copies:  # which have each term with about the same weight
            own = postings.weights_of(keys[found])
            strength = np.minimum(own, matches.weights) / np.maximum(own, matches.weights)
        else:
            strength = matches.weights * weights[found]
        np.add.at(promise, matches.positions, strength * rarity[found])
    return promise


def _cosines(
    rarity: Callable[[Keys], NDArray[np.float64]], text: str, others: list[str]
) -> NDArray[np.float64]:
    texts = [text, *others]
    keys = postings.index((n, t[:_COMPARED_CHARACTERS], ()) for n, t in enumerate(texts))
    terms, columns = np.unique(postings.terms_of(keys), return_inverse=True)
    weights, owners = postings.weights_of(keys) * rarity(terms)[columns], postings.places_of(keys)
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
    own = np.bincount(columns, weights * (owners == 0))
    return np.bincount(owners, weights * own[columns], len(texts))[1:].astype(float)


def _highest(scores: NDArray[np.float64], count: int) -> Positions:
    """Where the highest scores above zero are, best first. Of equals the earliest wins."""
    places = np.flatnonzero(scores > 0)
    if 0 < count < len(places):
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def _signatures(index: Index, positions: Positions) -> duplicates.Signatures:
    signed = [np.empty((0, duplicates.SIGNATURE_LENGTH), np.uint16)]
    signed += map(duplicates.signatures, in_batches(index.texts(positions), len))
    return np.concatenate(signed)


def _shingles(texts: Iterable[str]) -> Iterator[Keys]:
    return (each for batch in in_batches(texts, len) for each in duplicates.shingles(batch))


def _overlaps(index: Index, pairs: Positions) -> NDArray[np.float64]:
    overlaps = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        members, places = np.unique(pairs[start : start + _PAIRS_AT_ONCE], return_inverse=True)
        own = list(_shingles(index.texts(members)))
        overlaps += [duplicates.overlap(own[a], own[b]) for a, b in places.reshape(-1, 2).tolist()]
    return np.array(overlaps)


def _group(index: Index, members: Positions, similarity: float) -> DuplicateGroup:
    return DuplicateGroup(
        index.ids(members), round(float(similarity), 4), hits(index, members[:1])[0]
    )


def _checked(threshold: float) -> float:
    if not duplicates.LEAST_THRESHOLD <= threshold <= 1:
        raise BadInput(
            f"`threshold` runs from {duplicates.LEAST_THRESHOLD} to 1 (the same wording). "
            "For less alike texts, ask for similar documents."
        )
    return threshold
