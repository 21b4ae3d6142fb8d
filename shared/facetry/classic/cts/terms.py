"""A document's terms, as stable 64-bit ids with counts."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

import numpy as np
from lxml import etree
from numpy.typing import NDArray
from scipy import sparse

from facetry.classic.cts.options import Indexing
from facetry.domain.errors import BadInput
from facetry.learn.kernel.functions import Floats
from facetry.text.tokens import fold, words
from facetry.text.xml import Element, text_runs

Ids = NDArray[np.uint64]
Node = Element | etree._ElementTree | str
"""A string is a text node, not XML."""

_ACCENTS = re.compile("[\u0300-\u036f]")


class Terms(NamedTuple):
    """A value for each of the ascending ids."""

    ids: Ids
    values: Floats

    def at(self, ids: Ids) -> Floats:
        """The values for other ids, with 0 for those that are missing."""
        if not len(self.ids):
            return np.zeros(len(ids))
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == ids, self.values[places], 0.0)

    def digest(self) -> int:
        """A document's id. Equal counts are the same document, however it was laid out."""
        return _hash(self.ids.astype("<u8").tobytes() + self.values.astype("<f8").tobytes())


class Frequencies(NamedTuple):
    """In how many of the training documents each term occurs."""

    documents: int
    terms: Terms

    def keep_best(self, document: Terms, limit: int) -> Terms:
        """By (1 + ln tf)·ln(N/df). A term that training never saw tells nothing, and goes first."""
        seen_in = self.terms.at(document.ids)
        merits = (1 + np.log(document.values)) * np.log(self.documents / np.maximum(seen_in, 1))
        kept = np.sort(np.argsort(np.where(seen_in > 0, -merits, 1), kind="stable")[:limit])
        return Terms(document.ids[kept], document.values[kept])


def tally(ids: Sequence[Ids]) -> Terms:
    distinct, counts = np.unique(np.concatenate([np.empty(0, np.uint64), *ids]), return_counts=True)
    return Terms(distinct, counts.astype(np.float64))


def as_matrix(rows: Sequence[Terms]) -> tuple[Ids, sparse.csr_array]:
    """The columns' ids, and a row for each of `rows`."""
    ids = tally([row.ids for row in rows]).ids
    columns = np.concatenate([np.empty(0, int), *(np.searchsorted(ids, row.ids) for row in rows)])
    values = np.concatenate([np.empty(0), *(row.values for row in rows)])
    starts = np.cumsum([0, *(len(row.ids) for row in rows)])
    return ids, sparse.csr_array((values, columns, starts), shape=(len(rows), len(ids)))


class Indexer:
    """Finds terms as the `db:` options ask. A phrase never crosses a tag."""

    def __init__(self, indexing: Indexing) -> None:
        self._indexing = indexing
        self._stemmer = indexing.stemmer() if indexing.stemmed_searches == "basic" else None
        self._forms = lru_cache(2**18)(self._forms_of)

    def terms(self, node: Node) -> Terms:
        numbers: dict[str, int] = defaultdict(count().__next__)
        keep_case = self._indexing.fast_case_sensitive_searches
        sequence: list[int] = []
        elements, lengths = [], []
        for tag, text in _runs(node):
            found = words(text, keep_case=keep_case)
            sequence += map(numbers.__getitem__, found)
            elements.append(_hash_tag(tag))
            lengths.append(len(found))
        if not sequence:
            return tally([])
        forms = np.array([*map(self._forms, numbers)], np.uint64)[sequence].T
        holders = np.repeat(np.array(elements, np.uint64), lengths)
        same_run = np.diff(np.repeat(np.arange(len(lengths)), lengths)) == 0
        parts = [part for form in forms[:2] for part in self._expand(form, holders, same_run)]
        return tally([*parts, forms[2:][forms[2:] != 0]])

    def _expand(self, form: Ids, holders: Ids, same_run: NDArray[np.bool_]) -> Iterator[Ids]:
        if not form[0]:
            return
        phrases = _pair(form[:-1], form[1:])[same_run]
        yield form
        if self._indexing.fast_phrase_searches:
            yield phrases
        if self._indexing.fast_element_word_searches:
            yield _pair(holders, form)[holders != 0]
        if self._indexing.fast_element_phrase_searches:
            holders = holders[1:][same_run]
            yield _pair(holders, phrases)[holders != 0]

    def _forms_of(self, word: str) -> tuple[int, int, int, int]:
        """The ids of the stem, the word, and its variants with case and accents. 0 for none."""
        accented = fold(word)
        plain, cased = _unaccented(accented), _unaccented(word)
        has_accents = self._indexing.fast_diacritic_sensitive_searches and accented != plain
        # Stemmers know their language's accented endings, so the accents go afterwards.
        stem = self._stemmer and _unaccented(self._stemmer.stemWord(accented))
        return (
            _hash(f"stem {stem}".encode()) if self._stemmer else 0,
            _hash(f"word {plain}".encode()) if self._indexing.word_searches else 0,
            _hash(f"case {cased}".encode()) if cased != plain else 0,
            _hash(f"accent {accented}".encode()) if has_accents else 0,
        )


def _runs(node: Node) -> Iterator[tuple[str, str]]:
    if isinstance(node, etree._ElementTree):
        node = node.getroot()
    if isinstance(node, str):
        return iter([("", node)])
    if not isinstance(node, Element):
        raise BadInput(f"A node is an lxml element or tree, or text, not {type(node).__name__}.")
    return ((str(element.tag), text) for element, text in text_runs(node))


def _unaccented(word: str) -> str:
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def _hash(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest())


@lru_cache(2**12)
def _hash_tag(tag: str) -> int:
    return _hash(f"element {tag}".encode()) if tag else 0


def _pair(first: Ids, second: Ids) -> Ids:
    """An id for each ordered pair, mixed with SplitMix64's multipliers."""
    mixed: Ids = first * np.uint64(0xBF58476D1CE4E5B9) + second
    mixed ^= mixed >> np.uint64(29)
    mixed *= np.uint64(0x94D049BB133111EB)
    return mixed
