"""A category's score as a sum over features, traced back to the words of a text."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facetry.domain.content import Content
from facetry.domain.errors import Conflict, TooLarge
from facetry.domain.schema import Category, Schema
from facetry.insight.explanation import Highlights, Span
from facetry.learn.arrays import Flags, Floats, Ints, pack
from facetry.learn.counts import as_matrix
from facetry.learn.model import Model
from facetry.learn.specialists import LINEAR, Specialist
from facetry.learn.style import Markers, reliance
from facetry.text.terms import BLOCK_MASK, Block, Hashes, TermCounts, count_terms, read, terms

Values = NDArray[np.float64]

MAX_CHARACTERS = 4_000_000
_FAINT = 0.08
"""Of the weightiest span. Anything lighter is not highlighted."""
_IS_PIECE = np.isin(np.arange(BLOCK_MASK + 1), (Block.PREFIX, Block.LEAD, Block.FRAGMENT))


def is_piece(hashes: Hashes) -> Flags:
    """Whether each term is a piece or an echo of a word, and so is credited to that word."""
    return _IS_PIECE.take(hashes & BLOCK_MASK)


class Space:
    """The features that a facet is scored on: the model's vocabulary, or a style's markers."""

    def __init__(self, model: Model, style: Specialist | None) -> None:
        self.model, self.style = model, style
        self._terms = model.vocabulary if style is None or style.markers is None else style.markers
        self.hashes, self.find = self._terms.hashes, self._terms.find
        self.dimensions = 0 if style else model.vocabulary.dimensions
        """So many of the first features are the encoder's."""
        self.absent: Values | float = 0.0
        """A feature's value in a text that lacks it."""
        if isinstance(self._terms, Markers):
            self.absent = -self._terms.means / self._terms.deviations

    def __len__(self) -> int:
        return len(self.hashes)

    def extends(self, earlier: "Space") -> bool:
        """Whether it has the same features with the same values, and perhaps further ones."""
        ours, size = self._terms, len(earlier)
        if not isinstance(ours, Markers):
            ours = replace(ours, hashes=ours.hashes[:size], idf=ours.idf[:size])
        return pack(ours) == pack(earlier._terms)

    def vectors(self, counted: TermCounts, encoded: Floats | None) -> csr_array:
        if self.style is not None and self.style.markers is not None:
            return csr_array(self.style.markers.vectors(counted))
        return as_matrix(self.model.vocabulary.rows(counted, encoded), len(self))

    def weights(self, head: int) -> tuple[Values, float]:
        """A weight for every feature, and the bias."""
        if self.style is not None:
            column, arrays = self.style.heads.tolist().index(head), self.style.arrays
            return arrays["weights"][:, column], float(arrays["biases"][column])
        learned = self.model.weights[int(self.model.header.heads.categories[head])]
        weights = np.zeros(len(self))
        weights[learned.features] = learned.values
        return weights, learned.bias


class Subject(NamedTuple):
    """The classifier that stands for a category."""

    head: int
    category: Category
    """Today's category of that head."""
    style: Specialist | None


def subject_of(model: Model, schema: Schema, category: Category, content: Content) -> Subject:
    """The category's own classifier. Failing that, the best for this text of those below it."""
    heads, path = model.header.heads.of_category, schema.full_path(category.id)
    own = [heads[id] for id in schema.members(category.id) if id in heads]
    found = own or [
        heads[id]
        for below in sorted(schema.implied_no(category.id))
        for id in schema.members(below)
        if id in heads
    ]
    if not found:
        raise Conflict(
            f"The model has not learned {path!r}. Label some documents with it, then run "
            "`facetry train`."
        )
    head = found[0] if len(found) == 1 else found[model.raw_scores([content])[0, found].argmax()]
    specialist = next((each for each in model.specialists if head in each.heads), None)
    if specialist and specialist.learner != LINEAR:
        raise Conflict(
            f"{path!r} is scored by a kernel SVM ({specialist.learner}), whose score is not kept "
            "as a sum over words. For explanations, set the facet's learner to `linear`."
        )
    today = schema.current(int(model.header.heads.categories[head]))
    return Subject(head, schema.categories[today or category.id], specialist)


def check_length(content: Content) -> None:
    size = sum(map(len, (content.title, content.text, *(content.layers or {}).values())))
    if size > MAX_CHARACTERS:
        raise TooLarge(
            f"A text of at most {MAX_CHARACTERS:,} characters can be explained, and this one has "
            f"{size:,}. Explain a part of it."
        )


class Reading:
    """One text in one space. Arrays hold a value for each occurrence of a term, unless said."""

    def __init__(self, space: Space, content: Content) -> None:
        check_length(content)
        learn_from = space.model.header.learn_from
        self.text, self.terms = read(content, learn_from)[0], terms(content, learn_from)
        self.hashes = np.array([term.hash for term in self.terms], np.uint64)
        self.features = space.find(self.hashes)
        counted = count_terms([content], learn_from)
        self.reliance = float(reliance(counted, space.style.usual_length)[0]) if space.style else 1
        """What the whole score is multiplied by."""
        encoded = space.model.vectors([content]) if space.dimensions else None
        self.vector: Values = space.vectors(counted, encoded).toarray()[0].astype(np.float64)
        """By feature."""
        self._gained = self.vector - space.absent
        self.counts = np.bincount(self.features[self.features >= 0], minlength=len(space))
        """By feature."""
        places = np.array([term[3:] for term in self.terms], np.int64).reshape(-1, 2)
        self._starts, self._ends = places.T

    @cached_property
    def words(self) -> Ints:
        """The occurrences of words, or of characters in a script without spaces."""
        return np.flatnonzero(np.isin(self.hashes & BLOCK_MASK, (Block.WORD, Block.CHARACTER)))

    def by_word(self, weights: Values, among: Flags) -> Values:
        """What these occurrences add to the score, halved between their first and last word."""
        among = among & (self.features >= 0) & (self._ends > 0)
        features, size = self.features[among], len(self.words)
        halves = weights[features] * self._gained[features] / self.counts[features] / 2
        first = self._ends[self.words].searchsorted(self._starts[among], "right").clip(max=size - 1)
        last = np.maximum(self._starts[self.words].searchsorted(self._ends[among]) - 1, first)
        return np.bincount(np.append(first, last), np.tile(halves, 2), size).astype(np.float64)

    def highlights(self, weights: Values) -> Highlights:
        by_word = self.reliance * self.by_word(weights, np.ones(len(self.terms), bool))
        # One written character may fold to several, which then share a span.
        starts, first, span = np.unique(
            self._starts[self.words], return_index=True, return_inverse=True
        )
        added = np.bincount(span, by_word, len(starts))
        ends = np.minimum(self._ends[self.words[first]], np.append(starts[1:], len(self.text)))
        shares = np.abs(added) / (np.abs(added).max(initial=0) or 1)
        columns = starts, ends, added, np.ceil(4 * shares).astype(int)
        kept = (column[shares >= _FAINT].tolist() for column in columns)
        return Highlights(self.text, list(map(Span, *kept)))


def highlight(model: Model, schema: Schema, content: Content, category: Category) -> Highlights:
    """The words that speak for and against a category. Needs no labelled documents."""
    subject = subject_of(model, schema, category, content)
    space = Space(model, subject.style)
    return Reading(space, content).highlights(space.weights(subject.head)[0])
