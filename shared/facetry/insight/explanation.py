"""The shapes of an explanation. Importing them loads nothing heavy."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from facetry.domain.profiles import STYLE_WORDS
from facetry.domain.schema import Profile

Kind = Literal["word", "pair", "character", "character pair", "element", "layer", "encoder"]
Role = Literal["text", "class", "others"]
Level = Literal["high", "medium", "low"]

FEATURES, EXAMPLES = 15, 10
"""How many are listed in each group, unless another number is asked for."""


class FeatureRow(Struct, gc=False):
    feature: str
    kind: Kind
    key: str
    """Names this very feature when asking for its examples."""
    represented: Literal["well", "under"]
    """Whether the text has more or less of it than the midpoint of the two classes."""
    contribution: float
    """Above 0 it speaks for the category, below 0 against."""
    importance: float
    significance: float
    count: int
    frequency: float
    class_count: int
    class_frequency: float
    other_count: int
    other_frequency: float

    @property
    def rates(self) -> list[str]:
        """To show: in the text, the class and the others. The encoder's row counts nothing."""
        frequencies = self.frequency, self.class_frequency, self.other_frequency
        rates = zip(frequencies, (self.count, self.class_count, self.other_count), strict=True)
        return ["–" if self.kind == "encoder" else f"{f:.2%} ({count:,})" for f, count in rates]


class Explanation(Struct, kw_only=True):
    """`baseline`, the features' contributions and `rest` add up to `score`."""

    document: str | None = None
    model: int | None = None
    facet: str
    category: str
    scored_as: str
    """The category whose score this is: itself, or for a mere parent its likeliest child."""
    against: str | None
    """The rival whose score is subtracted, if one was named."""
    others: str
    """What to call the documents that are not in the category."""
    profile: Profile
    score: float
    baseline: float
    rest: float
    unlisted: int
    """How many features `rest` sums up."""
    confidence: float | None
    """None for a category that is never suggested."""
    confidence_level: Level | None
    threshold: float | None
    suggested: bool
    decided: bool | None
    """What a person said about the category."""
    expected_accuracy: float | None
    majority_rate: float | None
    precision: float | None
    recall: float | None
    class_documents: int
    other_documents: int
    summary: list[str]
    warnings: list[str]
    features: list[FeatureRow]
    """The most important first."""

    def listed(self, represented: str) -> list[FeatureRow]:
        return [row for row in self.features if row.represented == represented]


class Span(Struct, gc=False):
    start: int
    end: int
    weight: float
    """What these characters add to the score."""
    strength: int
    """From 1 to 4, beside the weightiest span of the text."""


class Highlights(Struct):
    text: str
    """What the model reads: the title, the body without its tags, and any metadata it learns."""
    spans: list[Span]
    """In order, without overlaps, counted in code points."""

    def pieces(self) -> Iterator[tuple[str, Span | None]]:
        """The whole text, cut where the spans begin and end."""
        done = 0
        for span in self.spans:
            yield self.text[done : span.start], None
            yield self.text[span.start : span.end], span
            done = span.end
        yield self.text[done:], None


class Occurrence(Struct, gc=False):
    document: str
    start: int | None
    """Where it stands in the document's text. None for a layer that cannot be aligned with it."""
    before: str
    match: str
    after: str


class ExampleGroup(Struct):
    group: Role
    name: str
    total: int
    """All occurrences, listed or not: the count in the feature table."""
    occurrences: list[Occurrence]


class Examples(Struct):
    feature: str
    kind: Kind
    groups: list[ExampleGroup]


class Division(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a text is cut into chapters. With nothing set, it is cut at its headings."""

    element: str | None = None
    """Each XML element of this name is a chapter."""
    pattern: str | None = None
    """A chapter begins at each match of this regular expression."""
    words: Annotated[int, Meta(ge=1)] | None = None
    """Chapters of about so many words."""


class Chapter(Struct):
    title: str
    words: int
    likeliest: str | None
    """The facet's likeliest category for this chapter. None if it has no known word."""
    confidence: float | None
    explanation: Explanation
    """Of the same category as for the whole text."""


class Chapters(Struct):
    whole: Explanation
    chapters: list[Chapter]


class Setup(Struct, frozen=True, forbid_unknown_fields=True):
    profile: Profile = "style"
    style_words: Annotated[int, Meta(ge=1, le=5000)] = STYLE_WORDS
    layers: tuple[str, ...] = ()
    """Metadata fields that hold token layers."""
    sample_words: Annotated[int, Meta(ge=10)] | None = None
    """Cut the classes' texts into samples this long. Done anyway if a class has too few texts."""
