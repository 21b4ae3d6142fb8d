"""What the learner remembers between cycles: a feature vector for each row, and its labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.schema import Category, Schema
from facetry.learn.arrays import NO, UNKNOWN, YES, Flags, Floats, Ints, Truths
from facetry.learn.counts import as_matrix, joined, picked
from facetry.learn.fitting.solver import FOLDS
from facetry.learn.meaning import Meaning
from facetry.learn.specialists import is_special
from facetry.learn.vocabulary import Rows, Vocabulary
from facetry.text.encoder import load_encoder
from facetry.text.terms import TermCounts, count_terms

_BATCH = 256
_NAME_KEY = -1


class Example(Struct, gc=False):
    key: int
    """The document's stable number."""
    content: Content | None
    """None, in an update, when the text is unchanged."""
    decisions: Decisions
    """Falsy for an unlabelled document."""


class Labellings:
    """The distinct decisions, numbered and indexed by category. Number 0 decides nothing."""

    def __init__(self) -> None:
        self._numbers = {UNDECIDED: 0}
        self.filed: list[list[int]] = [[]]
        """The most specific categories that people named."""
        self.filed_in: dict[int, list[int]] = defaultdict(list)
        self._stated: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._complete: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        self._arrays: dict[int, Ints] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, decisions: Decisions, schema: Schema) -> int:
        if (number := self._numbers.get(decisions)) is not None:
            return number
        number = self._numbers[decisions] = len(self._numbers)
        for truth, ids in (YES, decisions.yes), (NO, decisions.no), (UNKNOWN, decisions.unknown):
            for category in ids:
                self._stated[category, truth].append(number)
        named = decisions.filed & schema.categories.keys()
        self.filed.append(sorted(named.difference(*map(schema.implied_yes, named))))
        for category in self.filed[number]:
            self.filed_in[category].append(number)
        for facet, horizon in decisions.horizons:
            count = sum(schema.categories[c].facet == facet for c in self.filed[number])
            self._complete[facet].append((number, horizon, count))
        self._arrays.clear()
        return number

    def complete(self, facet: int) -> Ints:
        """Per labelling: the facet's horizon (0 unless complete), and how many categories."""
        if facet not in self._arrays:
            found = np.array(self._complete[facet], np.int64).reshape(-1, 3)
            self._arrays[facet] = np.zeros((2, len(self)), np.int64)
            self._arrays[facet][:, found[:, 0]] = found[:, 1:].T
        return self._arrays[facet]

    def stating(self, category: int, truth: int) -> list[int]:
        return self._stated.get((category, truth), [])

    def truth(self, category: Category) -> Truths:
        """`Decisions.of`, for every labelling at once."""
        truths: Truths = (self.complete(category.facet)[0] >= category.id) * np.int8(NO)
        for truth in UNKNOWN, NO, YES:
            truths[self.stating(category.id, truth)] = truth
        return truths


class Corpus:
    """Rows are only added. One whose document is gone or rewritten stays, marked as dead.

    Besides documents, each name of each category is a row, so that it counts as an example.
    """

    def __init__(self, schema: Schema, examples: Iterable[Example]) -> None:
        self.labellings = Labellings()
        self.keys, self.labelling, self.named = (np.zeros(0, np.int64) for _ in range(3))
        """Per row: the document's key, its labelling's number, and the category that it names."""
        self.alive: Flags = np.zeros(0, bool)
        self.folds = np.zeros(0, np.uint8)
        self._row_of: dict[int, int] = {}
        self._fingerprints: dict[int, int] = {}
        self._name_rows: dict[tuple[int, str], int] = {}
        self._dealt: Counter[int] = Counter()
        name = schema.options.encoder
        self._encoder = load_encoder(name) if name else None
        counted, vectors = self._add(schema, examples)
        meaning = Meaning.of(name, self._encoder, vectors) if name and self._encoder else None
        self.vocabulary = Vocabulary.of(counted, meaning)
        self.rows = self.vocabulary.rows(counted, vectors)
        self.counted = counted if any(map(is_special, schema.facets.values())) else None
        """Each row's terms, kept only for the specialists."""

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def documents(self) -> Flags:
        return np.asarray(self.alive & (self.named == 0))

    @property
    def labelled(self) -> int:
        return int(np.count_nonzero(self.labelling))

    def update(self, schema: Schema, changed: Iterable[Example], removed: Collection[int]) -> Ints:
        """Returns the rows that are new or have new labels."""
        before, relabelled = len(self), []
        for key in removed:
            self._drop(self._row_of.pop(key, None))
        rewritten = []
        for example in {example.key: example for example in changed}.values():
            row = self._row_of.get(example.key)
            is_known = (
                row is not None
                and example.content
                and self._fingerprints[row] == _fingerprint(example.content)
            )
            if example.content is not None and not is_known:
                self._drop(row)
                rewritten.append(example)
            elif row is not None:
                number = self.labellings.number(example.decisions, schema)
                if number != self.labelling[row]:
                    self.labelling[row] = number
                    relabelled.append(row)
        counted, vectors = self._add(schema, rewritten)
        if len(self) > before:
            self.counted = self.counted and joined([self.counted, counted])
            self.vocabulary = self.vocabulary.extended(counted)
            old, new = self.rows, self.vocabulary.rows(counted, vectors)
            self.rows = Rows(
                np.append(old.starts, old.starts[-1] + new.starts[1:]),
                np.append(old.features, new.features),
                np.append(old.values, new.values),
            )
        return np.array([*relabelled, *range(before, len(self))], np.int64)

    def matrix(self) -> csr_array:
        """The rows, for SciPy."""
        return as_matrix(self.rows, len(self.vocabulary))

    def select(self, rows: Ints) -> Rows:
        starts, places = picked(self.rows.starts, rows)
        return Rows(starts, self.rows.features[places], self.rows.values[places])

    def _drop(self, row: int | None) -> None:
        if row is not None:
            self.alive[row], self.labelling[row] = False, 0

    def _add(self, schema: Schema, examples: Iterable[Example]) -> tuple[TermCounts, Floats]:
        added: list[tuple[int, int, int, int]] = []

        def contents() -> Iterator[Content]:
            for example in examples:
                if example.content is not None:
                    number = self.labellings.number(example.decisions, schema)
                    row = self._row_of[example.key] = len(self) + len(added)
                    self._fingerprints[row] = _fingerprint(example.content)
                    added.append((example.key, number, 0, self._next_fold(number)))
                    yield example.content
            names = dict.fromkeys(_name_texts(schema))
            for gone in self._name_rows.keys() - names:
                self._drop(self._name_rows.pop(gone))
            for category, text in names:
                if (category, text) not in self._name_rows:
                    self._name_rows[category, text] = len(self) + len(added)
                    added.append((_NAME_KEY, 0, category, 0))
                    yield Content(text)

        read = self._read_in_batches(contents(), schema.options.learn_from)
        keys, labelling, named, folds = np.array(added, np.int64).reshape(-1, 4).T
        self.keys, self.named = np.append(self.keys, keys), np.append(self.named, named)
        self.labelling = np.append(self.labelling, labelling)
        self.folds = np.append(self.folds, folds.astype(np.uint8))
        self.alive = np.append(self.alive, np.ones(len(added), bool))
        return read

    def _read_in_batches(
        self, contents: Iterator[Content], learn_from: Sequence[str]
    ) -> tuple[TermCounts, Floats]:
        """The texts' terms, and the encoder's vectors if there is one."""
        encoder, batches = self._encoder, [count_terms([])]
        vectors = [np.zeros((0, encoder.dimensions if encoder else 0), np.float32)]
        while batch := list(islice(contents, _BATCH)):
            starts, hashes, counts = count_terms(batch, learn_from)
            # The copies let go of the room that the compiled loop reserved for the worst case.
            batches.append(TermCounts(starts, hashes.copy(), counts.copy()))
            if encoder:
                vectors.append(encoder.vectors(batch, learn_from))
        return joined(batches), np.concatenate(vectors)

    def _next_fold(self, labelling: int) -> int:
        """Each category's examples are dealt round the folds, so that a rare one is spread out."""
        filed = self.labellings.filed[labelling] or [0]
        rarest = min(filed, key=self._dealt.__getitem__)
        self._dealt.update(filed)
        return 1 + (self._dealt[rarest] + rarest) % FOLDS


def _fingerprint(content: Content) -> int:
    """Tells a text that is only sent again from one that has changed."""
    others = repr((content.layers, content.metadata))
    return hash((content.text, content.title, content.format, others))


def _name_texts(schema: Schema) -> Iterator[tuple[int, str]]:
    for category in schema.categories.values():
        above = [schema.categories[c].name for c in sorted(schema.implied_yes(category.id))]
        yield category.id, "\n".join([category.name, *above, category.description]).strip()
        yield from ((category.id, name) for name in category.names[1:])
