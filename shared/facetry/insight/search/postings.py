"""An inverted index of some thousands of documents, as one sorted array.

A key holds a term's hash, then a document's place in the segment, then the term's weight there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facetry.domain.batches import in_batches
from facetry.insight.search.accents import with_bare_forms
from facetry.text.tokens import LETTER, UNSPACED, character_kinds, fold

PLACE_BITS, _WEIGHT_BITS, _BUCKET_BITS = 13, 8, 10
SEGMENT_SIZE = 2**PLACE_BITS
_TERM_SHIFT = PLACE_BITS + _WEIGHT_BITS
_BELOW_TERM = np.uint64(2**_TERM_SHIFT - 1)
_HEAVIEST = 2**_WEIGHT_BITS - 1
_ODD = np.uint64(0x9E3779B97F4A7C15)

Keys = NDArray[np.uint64]
"""Also for terms alone: these are keys with neither place nor weight."""


@dataclass(frozen=True)
class Matches:
    """One entry for each term in each document that has it."""

    terms: NDArray[np.intp]
    """Which of the terms that were asked for."""
    positions: NDArray[np.intp]
    weights: NDArray[np.float64]


@dataclass(frozen=True)
class Segment:
    keys: Keys
    positions: NDArray[np.intp]
    """For each place, the document's position in the collection, or -1 where it is outdated."""

    def find(self, terms: Keys) -> Matches:
        starts = np.searchsorted(self.keys, terms)
        ends = np.searchsorted(self.keys, terms | _BELOW_TERM, "right")
        runs = (self.keys[start:end] for start, end in zip(starts, ends, strict=True))
        keys = np.concatenate([self.keys[:0], *runs])
        positions = self.positions[places_of(keys)]
        current = positions >= 0
        which = np.repeat(np.arange(len(terms)), ends - starts)
        return Matches(which[current], positions[current], weights_of(keys[current]))


def index(documents: Iterable[tuple[int, str, Iterable[str]]]) -> Keys:
    """The keys of documents given as (place, text, values of metadata fields).

    Weights are 1 + log(count), scaled to unit length in each document. They owe nothing to other
    documents, so they never go out of date. A field's value weighs nothing.
    """
    parts = [np.empty(0, np.uint64)]
    for group in in_batches(documents, lambda document: len(document[1])):
        places = np.array([place for place, _, _ in group], np.uint64) << _WEIGHT_BITS
        terms, ends = hashed([with_bare_forms(fold(text)) for _, text, _ in group])
        keys, counts = _runs(np.sort(terms | np.repeat(places, np.diff(ends, prepend=0))))
        weights, owners = 1 + np.log(counts), places_of(keys)
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        parts.append(keys | np.ceil(weights * _HEAVIEST).clip(1, _HEAVIEST).astype(np.uint64))
        fields = {_whole(v) | place << _WEIGHT_BITS for place, _, values in group for v in values}
        parts.append(np.fromiter(fields, np.uint64))
    keys = np.concatenate(parts)
    keys.sort()
    return keys


def query_terms(query: str) -> Keys:
    return np.unique(hashed([fold(query)])[0])


def value_terms(values: Iterable[str]) -> Keys:
    return np.unique(np.fromiter(map(_whole, values), np.uint64))


def hashed(folded: Sequence[str]) -> tuple[Keys, NDArray[np.int64]]:
    """The terms of folded texts in their order, and where each text's terms end.

    A term is a word, or two neighbouring characters of a script without spaces.
    """
    codes = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.cumsum([len(text) for text in folded], dtype=np.int64)
    return _hash_terms(codes, ends, np.frombuffer(character_kinds(), np.uint8))


def distinct(keys: Keys) -> Keys:
    """As `np.unique`, which hashes and is several times slower."""
    ordered = np.sort(keys)
    return ordered[_starts_of_runs(ordered)]


def terms_of(keys: Keys) -> Keys:
    return keys & ~_BELOW_TERM


def places_of(keys: Keys) -> NDArray[np.intp]:
    return ((keys & _BELOW_TERM) >> _WEIGHT_BITS).astype(np.intp)


def weights_of(keys: Keys) -> NDArray[np.float64]:
    return np.asarray((keys & _HEAVIEST) / _HEAVIEST)


def buckets_of(terms: Keys) -> list[int]:
    return list(np.unique(terms >> 64 - _BUCKET_BITS).tolist())


def in_buckets(keys: Keys) -> dict[int, bytes]:
    """The keys cut up by their first bits, so that a search reads only a sliver of them."""
    firsts = np.arange(1, 2**_BUCKET_BITS, dtype=np.uint64) << 64 - _BUCKET_BITS
    parts = np.split(keys, np.searchsorted(keys, firsts))
    return {bucket: part.tobytes() for bucket, part in enumerate(parts) if len(part)}


def frequencies(keys: Keys) -> Keys:
    """Each term that several documents have, with their number in the bits below it."""
    terms, counts = _runs(terms_of(keys))
    return (terms | counts.astype(np.uint64))[counts > 1]


def frequency_in(table: Keys, terms: Keys) -> NDArray[np.intp]:
    """Look terms up in what `frequencies` gave."""
    if not len(table):
        return np.zeros(len(terms), np.intp)
    nearest = table[np.searchsorted(table, terms).clip(max=len(table) - 1)]
    return np.where(terms_of(nearest) == terms, nearest & _BELOW_TERM, 0).astype(np.intp)


def _whole(value: str) -> int:
    digest = blake2b(value.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> _TERM_SHIFT << _TERM_SHIFT


def _runs(ordered: Keys) -> tuple[Keys, NDArray[np.intp]]:
    starts = _starts_of_runs(ordered)
    return ordered[starts], np.diff(starts, append=len(ordered))


def _starts_of_runs(ordered: Keys) -> NDArray[np.intp]:
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_first)


@njit(cache=True, nogil=True)
def _mix(state: np.uint64, code: np.uint64) -> np.uint64:
    state = (state ^ code) * _ODD
    return state ^ state >> np.uint64(32)


@njit(cache=True, nogil=True)
def _hash_terms(
    codes: NDArray[np.uint32], ends: NDArray[np.int64], kinds: NDArray[np.uint8]
) -> tuple[Keys, NDArray[np.int64]]:
    terms, term_ends = np.empty(2 * len(codes), np.uint64), np.empty_like(ends)
    at = count = 0
    for text, end in enumerate(ends):
        start = at
        while at < end:
            kind, state = kinds[codes[at]], _mix(_ODD, np.uint64(codes[at]))
            if kind == UNSPACED and at > start and kinds[codes[at - 1]] == UNSPACED:
                terms[count] = _mix(state, np.uint64(codes[at - 1]))
                count += 1
            at += 1
            while kind == LETTER and at < end and kinds[codes[at]] == LETTER:
                state = _mix(state, np.uint64(codes[at]))
                at += 1
            if kind in (LETTER, UNSPACED):
                terms[count] = state
                count += 1
        term_ends[text] = count
    return terms[:count] * _ODD & ~_BELOW_TERM, term_ends
