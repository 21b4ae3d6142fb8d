"""Why a model gives a text the score that it does."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice

import numpy as np

from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.documents import Document
from facetry.domain.errors import BadInput, Conflict, NotFound
from facetry.domain.results import Answer
from facetry.domain.schema import Category, Schema
from facetry.insight.chapters import divide
from facetry.insight.contrast import Contrast, kind_of
from facetry.insight.evidence import Reading, Space, Subject, check_length, subject_of
from facetry.insight.exemplars import Census, Exemplars
from facetry.insight.expectation import FEW_EXAMPLES, expectation, level, summary
from facetry.insight.explanation import (
    EXAMPLES,
    FEATURES,
    Chapter,
    Chapters,
    Division,
    ExampleGroup,
    Examples,
    Explanation,
    Highlights,
    Occurrence,
)
from facetry.insight.occurrences import Passage, spelling, terms_named
from facetry.learn.arrays import Flags
from facetry.learn.model import Model
from facetry.text.terms import BLOCK_MASK, Block
from facetry.text.tokens import words

_KEPT_CONTRASTS, _KEPT_PASSAGES = 4, 64
_FEW_WORDS_FOR_STYLE = 100
_CHAPTER_FEATURES = 50


class Explainer:
    """For one model, schema and set of exemplars. `fetch` gives an exemplar's document by key."""

    def __init__(
        self,
        model: Model,
        schema: Schema,
        exemplars: Exemplars,
        fetch: Callable[[int], Document | None],
        version: int | None = None,
    ) -> None:
        self.version = version
        self.model, self.schema, self.exemplars, self._fetch = model, schema, exemplars, fetch
        self._census = cache(self._take_census)
        self._contrast = lru_cache(_KEPT_CONTRASTS)(self._draw_contrast)
        self._passage = lru_cache(_KEPT_PASSAGES)(self._read_passage)
        self._names: dict[int, str] = {}

    def about(
        self,
        content: Content,
        path: str | None = None,
        against: str | None = None,
        decisions: Decisions = UNDECIDED,
    ) -> "Case":
        """`path` begins with the facet. A facet alone, or None, means its likeliest category."""
        check_length(content)
        category = category_for(self.model, self.schema, content, path)
        rival = None
        if against is not None:
            rival = self.schema.category(self.schema.facets[category.facet], against)
        return Case(self, content, category, rival, decisions)

    def contrast(self, subject: Subject, rival: Subject | None) -> Contrast:
        return self._contrast(subject.head, rival.head if rival else None)

    def name(self, term: int, census: Census) -> str | None:
        """A term as the exemplars spell it."""
        if found := self.exemplars.lexicon.names.get(term) or self._names.get(term):
            return found
        for passage in self.passages(term, census, np.ones(len(self.exemplars.keys), bool)):
            if found := passage.spelling(term):
                return self._names.setdefault(term, found)
        return None

    def passages(self, term: int, census: Census, among: Flags) -> Iterator[Passage]:
        """Those of these exemplars that hold the term."""
        rows, _ = census.holders(term)
        for row in rows[among[rows]].tolist():
            if passage := self._passage(self.exemplars.keys[row]):
                yield passage

    def _read_passage(self, key: int) -> Passage | None:
        document = self._fetch(key)
        return Passage(document.id, document, self.exemplars.learn_from) if document else None

    def _take_census(self, specialist: int | None) -> Census:
        style = None if specialist is None else self.model.specialists[specialist]
        return Census(self.exemplars, Space(self.model, style))

    def _draw_contrast(self, head: int, rival: int | None) -> Contrast:
        specialists = enumerate(self.model.specialists)
        census = self._census(next((n for n, each in specialists if head in each.heads), None))
        (weights, bias), (inside, outside) = census.space.weights(head), self._sides(head)
        if rival is not None:
            rival_weights, rival_bias = census.space.weights(rival)
            weights, bias = weights - rival_weights, bias - rival_bias
            outside = self._sides(rival)[0] & ~inside
        return Contrast(census, weights, bias, inside, outside)

    def _sides(self, head: int) -> tuple[Flags, Flags]:
        """The exemplars that are a yes for a head, and those that are a no among its scope's."""
        heads, (labellings, own) = self.model.header.heads, self.exemplars.labellings

        def today(head: int) -> int:
            return self.schema.current(int(heads.categories[head])) or 0

        contest, category = heads.contests[head], self.schema.categories[today(head)]
        scope = today(heads.scopes[contest]) if heads.scopes[contest] >= 0 else 0
        rivals = set(
            map(today, heads.members(contest) if heads.exclusive[contest] or scope else ())
        )
        inside = np.array([category.id in each.yes for each in labellings], bool)
        outside = [
            (not scope or scope in each.yes)
            and (each.of(category) is False or not rivals.isdisjoint(each.yes))
            for each in labellings
        ]
        return inside[own], (np.array(outside, bool) & ~inside)[own]


def category_for(model: Model, schema: Schema, content: Content, path: str | None) -> Category:
    node = None if path is None else schema.node(path)
    if isinstance(node, Category):
        return node
    for id, _ in model.choose(model.score([content]), schema, top=1)[0].candidates or ():
        if node is None or schema.categories[id].facet == node.id:
            return schema.categories[id]
    raise Conflict(
        "No category is likeliest: the model knows no word of the text, or none of the facet's "
        "categories. Name a category, as in FACET/NAME."
    )


class Case:
    """One text and one category, and every view of the evidence."""

    def __init__(
        self,
        explainer: Explainer,
        content: Content,
        category: Category,
        rival: Category | None = None,
        decisions: Decisions = UNDECIDED,
    ) -> None:
        self._explainer, self._model, self._schema = explainer, explainer.model, explainer.schema
        self._content, self._category, self._rival = content, category, rival
        self._decisions = decisions
        self.notes: list[str] = []
        """Further warnings, for whoever knows how the classes came about."""
        self._subject = subject_of(self._model, self._schema, category, content)
        opponent = subject_of(self._model, self._schema, rival, content) if rival else None
        if opponent and opponent.head == self._subject.head:
            raise BadInput("A category cannot be explained against itself. Name another.")
        self._contrast = explainer.contrast(self._subject, opponent)
        self._reading = Reading(self._contrast.census.space, content)

    def explanation(self, limit: int = FEATURES) -> Explanation:
        """With the `limit` most important features of each group, or with 0 all of them."""
        model, schema, category, contrast = (
            self._model,
            self._schema,
            self._category,
            self._contrast,
        )
        (answer,) = model.choose(model.score([self._content]), schema, [self._decisions])
        suggested = dict(answer.suggestions)
        confidences = dict(model.confidences([self._content], schema)[0]) | suggested
        confidence = (
            confidences.get(category.id, 0.0) if category.id in schema.suggestible else None
        )
        table, head = contrast.table(self._reading, limit, self._name), self._subject.head
        expected, is_own = expectation(model, head), self._subject.category.id == category.id
        why = Explanation(
            document=getattr(self._content, "id", None) or None,
            model=self._explainer.version,
            facet=schema.facets[category.facet].name,
            category=schema.paths[category.id],
            scored_as=schema.paths[self._subject.category.id],
            against=schema.paths[self._rival.id] if self._rival else None,
            profile="style" if self._subject.style else "topic",
            score=table.score,
            baseline=contrast.baseline,
            rest=table.rest,
            unlisted=table.unlisted,
            confidence=confidence,
            confidence_level=None if confidence is None else level(confidence),
            threshold=round(float(model.header.tuning.thresholds[head]), 4) if is_own else None,
            suggested=category.id in suggested,
            decided=self._decisions.of(category),
            expected_accuracy=expected.accuracy,
            majority_rate=expected.majority_rate,
            precision=expected.precision,
            recall=expected.recall,
            class_documents=int(contrast.inside.sum()),
            other_documents=int(contrast.outside.sum()),
            summary=[],
            warnings=[],
            features=table.rows,
        )
        why.summary = summary(why, expected, self._instead(answer))
        why.warnings = [*self._warnings(why), *self.notes]
        return why

    def highlights(self) -> Highlights:
        return self._reading.highlights(self._contrast.weights)

    def examples(self, feature: str, limit: int = EXAMPLES) -> Examples:
        """The first `limit` occurrences in each group, or with 0 all of them."""
        contrast, census, meant = self._contrast, self._contrast.census, terms_named(feature)
        own = Passage("", self._content, self._explainer.exemplars.learn_from)
        term = next((t for t in meant if own.count(t) or len(census.holders(t)[0])), None)
        if term is None or (kind := kind_of(term)) is None:
            raise NotFound(f"{feature[:80]!r} is neither in the text nor a feature of the classes.")

        def listed(passages: Iterator[Passage] | Sequence[Passage]) -> list[Occurrence]:
            found = (each for passage in passages for each in passage.occurrences(term))
            return list(islice(found, min(limit, 2**31) or None))

        paths, (rows, counts) = self._schema.paths, census.holders(term)
        groups = [ExampleGroup("text", "This text", own.count(term), listed([own]))]
        for group, name, among in (
            ("class", paths[self._subject.category.id], contrast.inside),
            ("others", paths[self._rival.id] if self._rival else "The others", contrast.outside),
        ):
            found = listed(self._explainer.passages(term, census, among))
            groups.append(ExampleGroup(group, name, int(counts[among[rows]].sum()), found))  # type: ignore[arg-type]
        return Examples(self._name(term), kind, groups)

    def chapters(self, division: Division, limit: int = FEATURES) -> Chapters:
        """Each chapter lists at most 50 features a group."""
        parts, schema, facet = divide(self._content, division), self._schema, self._category.facet
        answers = self._model.choose(self._model.score([c for _, c in parts]), schema, top=1)
        chapters = []
        for (title, content), answer in zip(parts, answers, strict=True):
            case = Case(self._explainer, content, self._category, self._rival)
            why = case.explanation(min(limit or _CHAPTER_FEATURES, _CHAPTER_FEATURES))
            own = (c for c in answer.candidates or () if schema.categories[c[0]].facet == facet)
            best, confidence = next(own, (0, None))
            size = len(words(case._reading.text))
            chapters.append(Chapter(title, size, schema.paths.get(best), confidence, why))
        return Chapters(self.explanation(limit), chapters)

    def _name(self, term: int) -> str:
        reading, explainer = self._reading, self._explainer
        if known := explainer.exemplars.lexicon.names.get(term):
            return known
        if len(places := np.flatnonzero(reading.hashes == term)):
            return spelling(reading.terms[places[0]], reading.text)
        return explainer.name(term, self._contrast.census) or "(in no labelled document now)"

    def _instead(self, answer: Answer) -> str:
        schema, facet = self._schema, self._category.facet
        chosen = [schema.paths[c] for c, _ in answer.suggestions if schema.facet_of(c).id == facet]
        return answer.abstained.get(facet) or f"the model suggests {', '.join(chosen)}"

    def _warnings(self, why: Explanation) -> Iterator[str]:
        reading = self._reading
        if why.scored_as != why.category:
            yield (
                f"{why.category} takes its confidence from the categories below it. The score and "
                f"the features are those of the likeliest, {why.scored_as}."
            )
        if why.class_documents < FEW_EXAMPLES:
            yield (
                f"There is too little data to rely on: {why.scored_as} has {why.class_documents} "
                f"labelled document{'s' * (why.class_documents != 1)}. Label more."
            )
        if why.decided is not None:
            yield "The model learns from this document's label, so its confidence is no test."
        if not reading.counts.any():
            yield "The text has no word that the model knows."
        elif why.profile == "style" and len(reading.words) < _FEW_WORDS_FOR_STYLE:
            yield f"The text has {len(reading.words)} words: too few to show a style."
        blocks = self._contrast.census.space.hashes & BLOCK_MASK
        if why.profile == "style" and not self._content.layers and Block.LAYER in blocks:
            yield "This text lacks the classes' token layers, so it counts as average in them."
