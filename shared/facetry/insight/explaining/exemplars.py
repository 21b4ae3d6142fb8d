"""The labelled documents that an explanation measures a text against."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facetry.domain.batches import in_batches
from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.insight.explaining.evidence import is_piece
from facetry.learn.arrays import Flags, Floats, Ints, owners
from facetry.learn.counts import joined
from facetry.text.encoder import Encoder
from facetry.text.terms import BLOCK_MASK, Block, Hashes, TermCounts, count_terms, read
from facetry.text.tokens import words

_OUTDATED = -1
_RECENT_SHARE = 1 / 16
"""Once the second shelf has this share of the rows, it is joined to the first."""


@dataclass(frozen=True)
class Lexicon:
    """Each word's spelling, and the pieces that the model sees in it."""

    names: Mapping[int, str] = field(default_factory=dict)
    pieces: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    wholes: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    """The word of each piece."""

    def extended(self, spellings: list[str]) -> "Lexicon":
        """A new word takes the first of its spellings."""
        counted, names = count_terms(list(map(Content, spellings))), dict(self.names)
        hashes, spelling = counted.hashes, owners(counted.starts)
        is_word, new_word = hashes & BLOCK_MASK == Block.WORD, np.zeros(len(spellings), np.uint64)
        for word, place in zip(hashes[is_word].tolist(), spelling[is_word].tolist(), strict=True):
            if word not in names:
                names[word], new_word[place] = spellings[place], word
        kept = is_piece(hashes) & (new_word[spelling] > 0)
        pieces, wholes = hashes[kept], new_word[spelling[kept]]
        return Lexicon(names, np.append(self.pieces, pieces), np.append(self.wholes, wholes))


class Shelf(NamedTuple):
    """The terms of some consecutive rows, and the encoder's vectors if there is one."""

    rows: range
    counted: TermCounts
    encoded: Floats | None


@dataclass(frozen=True, eq=False)
class Exemplars:
    """A row for each, with its terms and labels but not its text. They outlive any one model.

    Rows are only ever added, and on a second shelf, so what was worked out for the first holds.
    A document that has changed gets another row, and its old one is marked as outdated.
    """

    learn_from: Sequence[str] = ()
    encoder: Encoder | None = None
    keys: Sequence[int] = ()
    decisions: Sequence[Decisions] = ()
    shelves: Sequence[Shelf] = ()
    lexicon: Lexicon = Lexicon()

    def updated(
        self,
        decisions: Mapping[int, Decisions],
        fetch: Callable[[list[int]], Iterable[Content]],
        changed: Collection[int] = (),
    ) -> "Exemplars":
        """Those with `decisions`, by key. The new and the `changed` are fetched, in key order."""
        keys = [key if key in decisions and key not in changed else _OUTDATED for key in self.keys]
        missing = sorted(decisions.keys() - keys)
        keys += missing
        relabelled = replace(self, keys=keys, decisions=[decisions.get(k, UNDECIDED) for k in keys])
        return relabelled._with_terms_of(fetch(missing)) if missing else relabelled

    def is_worth_keeping_for(self, fresh: "Exemplars") -> bool:
        """Whether they read a text in the same way, and at least half of the rows are current."""
        reads_alike = self.learn_from == fresh.learn_from and self.encoder is fresh.encoder
        return reads_alike and bool(2 * self.is_current.sum() >= len(self.keys))

    def counts(self, term: int) -> Ints:
        """How often each row has a term."""
        found = np.zeros(len(self.keys), np.int64)
        for rows, (starts, hashes, counts), _ in self.shelves:
            places = np.flatnonzero(hashes == term)
            found[rows.start + starts.searchsorted(places, "right") - 1] = counts[places]
        return found * self.is_current

    @cached_property
    def is_current(self) -> Flags:
        return np.not_equal(self.keys, _OUTDATED)

    @cached_property
    def labellings(self) -> tuple[list[Decisions], Ints]:
        """The distinct decisions, and which of them each row has."""
        numbers: dict[Decisions, int] = {}
        own = [numbers.setdefault(each, len(numbers)) for each in self.decisions]
        return list(numbers), np.array(own, np.int64)

    def _with_terms_of(self, contents: Iterable[Content]) -> "Exemplars":
        shelves, spellings = list(self.shelves), Counter[str]()
        for batch in in_batches(contents, lambda content: len(content.text)):
            first = shelves[-1].rows.stop if shelves else 0
            counted = count_terms(batch, self.learn_from)
            encoded = self.encoder.vectors(batch, self.learn_from) if self.encoder else None
            shelves.append(Shelf(range(first, first + len(batch)), counted, encoded))
            for content in batch:
                spellings.update(words(read(content, self.learn_from)[0], keep_case=True))
        settled = int(len(self.keys) > len(shelves[0].rows) > (1 - _RECENT_SHARE) * len(self.keys))
        return replace(
            self,
            shelves=[*shelves[:settled], _joined(shelves[settled:])],
            lexicon=self.lexicon.extended([spelling for spelling, _ in spellings.most_common()]),
        )


def _joined(shelves: Sequence[Shelf]) -> Shelf:
    rows, counted, encoded = zip(*shelves, strict=True)
    vectors = None if encoded[0] is None else np.concatenate(encoded)
    return Shelf(range(rows[0].start, rows[-1].stop), joined(counted), vectors)
