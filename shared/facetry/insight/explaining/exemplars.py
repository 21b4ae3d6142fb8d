"""The labelled documents that an explanation measures a text against."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress, islice

import numpy as np
from scipy.sparse import csr_array

from facetry.domain.content import Content
from facetry.domain.decisions import Decisions
from facetry.insight.explaining.evidence import Space, Values, is_piece
from facetry.learn.arrays import Flags, Floats, Ints, owners
from facetry.learn.counts import count_matrix, joined, selected
from facetry.learn.fitting.corpus import Example
from facetry.text.encoder import Encoder
from facetry.text.terms import BLOCK_MASK, Block, count_terms, read
from facetry.text.tokens import words

_BATCH = 256


class Exemplars:
    """Their terms, labels and spellings, but not their texts. They outlive any one model."""

    def __init__(self, learn_from: Sequence[str] = (), encoder: Encoder | None = None) -> None:
        self.learn_from, self.encoder = learn_from, encoder
        self.encoded: Floats | None = encoder.vectors([]) if encoder else None
        self.keys: list[int] = []
        self.decisions: list[Decisions] = []
        self.counted = count_terms([])
        self._spellings: Counter[str] = Counter()

    def changed(self, examples: Iterable[Example], stale: Collection[int] = ()) -> "Exemplars":
        """A copy without the documents whose keys are `stale`, and with these."""
        new = Exemplars(self.learn_from, self.encoder)
        stays = [key not in stale for key in self.keys]
        new.keys = list(compress(self.keys, stays))
        new.decisions = list(compress(self.decisions, stays))
        new._spellings = self._spellings.copy()
        batches = [self.counted if all(stays) else selected(self.counted, np.flatnonzero(stays))]
        encoded = [] if self.encoded is None else [self.encoded[np.flatnonzero(stays)]]
        labelled = ((each, each.content) for each in examples if each.decisions and each.content)
        while batch := list(islice(labelled, _BATCH)):
            new.keys += [example.key for example, _ in batch]
            new.decisions += [example.decisions for example, _ in batch]
            contents = [content for _, content in batch]
            batches.append(count_terms(contents, self.learn_from))
            if self.encoder:
                encoded.append(self.encoder.vectors(contents, self.learn_from))
            for content in contents:
                new._spellings.update(words(read(content, self.learn_from)[0], keep_case=True))
        new.counted, new.encoded = joined(batches), np.concatenate(encoded) if encoded else None
        if "lexicon" in vars(self) and len(new._spellings) == len(self._spellings):
            new.lexicon = self.lexicon
        return new

    def holders(self, term: int) -> tuple[Ints, Ints]:
        """The documents that have a term, and how often."""
        places = np.flatnonzero(self.counted.hashes == term)
        counts = self.counted.counts[places].astype(np.int64)
        return self.counted.starts.searchsorted(places, "right") - 1, counts

    @cached_property
    def labellings(self) -> tuple[list[Decisions], Ints]:
        """The distinct decisions, and which of them each document has."""
        numbers: dict[Decisions, int] = {}
        own = [numbers.setdefault(each, len(numbers)) for each in self.decisions]
        return list(numbers), np.array(own, np.int64)

    @cached_property
    def lexicon(self) -> "Lexicon":
        return Lexicon([spelling for spelling, _ in self._spellings.most_common()])


class Lexicon:
    """Every word in its commonest spelling, and the pieces that the model sees in it."""

    def __init__(self, spellings: list[str]) -> None:
        counted = count_terms(list(map(Content, spellings)))
        hashes, spelling = counted.hashes, owners(counted.starts)
        is_word = hashes & BLOCK_MASK == Block.WORD
        distinct, first = np.unique(hashes[is_word], return_index=True)
        commonest = spelling[is_word][first]
        names = (spellings[n] for n in commonest.tolist())
        self.names: dict[int, str] = dict(zip(distinct.tolist(), names, strict=True))
        word = np.zeros(len(spellings), np.uint64)
        word[commonest] = distinct
        kept = is_piece(hashes) & (word[spelling] > 0)
        self.pieces, self.wholes = hashes[kept], word[spelling[kept]]


class Census:
    """The exemplars in one space."""

    def __init__(self, exemplars: Exemplars, space: Space) -> None:
        counted, size = exemplars.counted, len(space)
        self.space, self.is_whole = space, ~is_piece(space.hashes)
        self._vectors = space.vectors(counted, exemplars.encoded)
        found = np.where(is_piece(counted.hashes), -1, space.find(counted.hashes))
        self._counts = count_matrix(counted, found, size)
        self._totals = [_column_sums(self._vectors), _column_sums(self._counts)]

        pieces, wholes = map(space.find, (exemplars.lexicon.pieces, exemplars.lexicon.wholes))
        uses = np.append(self._totals[1], 0)[wholes] * (pieces >= 0)
        pieces, wholes, uses = pieces[uses > 0], wholes[uses > 0], uses[uses > 0]
        shares = uses / np.bincount(pieces, uses, size)[pieces]
        self._credit = csr_array((shares, (wholes, pieces)), (size, size))

    def measure(self, documents: Flags) -> tuple[Values, Values]:
        """Each feature's mean value in these documents, and its count."""
        is_most = 2 * documents.sum() > len(documents)
        rows = np.flatnonzero(documents != is_most)
        values, counts = (_column_sums(matrix[rows]) for matrix in (self._vectors, self._counts))
        if is_most:
            values, counts = self._totals[0] - values, self._totals[1] - counts
            # Rounding must not leave a trace of a feature that these documents lack.
            values[np.abs(values) < 1e-9] = 0
        return values / max(documents.sum(), 1), counts

    def credited(self, amounts: Values) -> Values:
        """With the amount of each piece shared among its words, by how often they are used."""
        credited: Values = amounts * self.is_whole + self._credit @ amounts
        return credited

    def first_holders(self, terms: list[int]) -> dict[int, list[int]]:
        """By document, those of these features that it is the first to have."""
        wanted = np.zeros(len(self.space) + 1, bool)
        wanted[self.space.find(np.array(terms, np.uint64))] = True
        places = np.flatnonzero(wanted[self._counts.indices])
        features, first = np.unique(self._counts.indices[places], return_index=True)
        rows = self._counts.indptr.searchsorted(places[first], "right") - 1
        holders = defaultdict(list)
        for row, term in zip(rows.tolist(), self.space.hashes[features].tolist(), strict=True):
            holders[row].append(term)
        return holders


def _column_sums(matrix: csr_array) -> Values:
    return np.bincount(matrix.indices, matrix.data, matrix.shape[1]).astype(np.float64)
