"""One text and one category, and every view of the evidence."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice

import numpy as np

from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.errors import BadInput, NotFound
from facetry.domain.results import Answer
from facetry.domain.schema import Category
from facetry.insight.explaining.chapters import divide
from facetry.insight.explaining.contrast import kind_of
from facetry.insight.explaining.evidence import Reading, check_length, subject_of
from facetry.insight.explaining.expectation import FEW_EXAMPLES, expectation, level, summary
from facetry.insight.explaining.explainer import Explainer, category_for
from facetry.insight.explaining.occurrences import Passage, spelling, terms_named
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
    Role,
)
from facetry.learn.arrays import Flags
from facetry.learn.vocabulary import MEANING
from facetry.text.terms import BLOCK_MASK, Block
from facetry.text.tokens import words

_FEW_WORDS_FOR_STYLE = 100
_CHAPTER_FEATURES = 50


class Case:
    @classmethod
    def of(
        cls,
        explainer: Explainer,
        content: Content,
        path: str | None = None,
        against: str | None = None,
        decisions: Decisions = UNDECIDED,
    ) -> "Case":
        """`path` begins with the facet. A facet alone, or None, means its likeliest category."""
        check_length(content)
        schema = explainer.schema
        category, rival = category_for(explainer.model, schema, content, path), None
        if against is not None:
            rival = schema.category(schema.facets[category.facet], against)
        return cls(explainer, content, category, rival, decisions)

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
        table, head = contrast.table(self._reading, limit, self._names), self._subject.head
        expected, is_own = expectation(model, head), self._subject.category.id == category.id
        why = Explanation(
            document=getattr(self._content, "id", None) or None,
            model=self._explainer.version,
            facet=schema.facets[category.facet].name,
            category=schema.paths[category.id],
            scored_as=schema.paths[self._subject.category.id],
            against=schema.paths[self._rival.id] if self._rival else None,
            others=self._others(),
            profile="style" if self._subject.style else "topic",
            score=table.score,
            baseline=table.baseline,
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
        explainer, contrast, meant = self._explainer, self._contrast, terms_named(feature)
        own, counts = self._passage, cache(explainer.exemplars.counts)
        term = next((t for t in meant if own.count(t) or counts(t).any()), meant[0])
        if (kind := kind_of(term)) is None:
            raise NotFound(f"There is no feature {feature!r}.")

        def listed(passages: Iterable[Passage | None]) -> list[Occurrence]:
            found = (each for p in filter(None, passages) for each in p.occurrences(term))
            return list(islice(found, min(limit, 2**31) or None))

        def group(role: Role, name: str, among: Flags) -> ExampleGroup:
            held = counts(term) * among
            passages = map(explainer.passage, np.flatnonzero(held).tolist())
            return ExampleGroup(role, name, int(held.sum()), listed(passages))

        groups = [
            ExampleGroup("text", "this text", own.count(term), listed([own])),
            group("class", self._schema.paths[self._subject.category.id], contrast.inside),
            group("others", self._others(), contrast.outside),
        ]
        return Examples(self._names([term], unknown=feature)[0], kind, groups)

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

    @cached_property
    def _passage(self) -> Passage:
        return Passage("", self._content, self._explainer.exemplars.learn_from)

    def _names(self, terms: list[int], unknown: str = "(in no labelled document)") -> list[str]:
        reading, lexicon = self._reading, self._explainer.exemplars.lexicon.names
        names = {term: lexicon[term] for term in terms if term in lexicon}
        names[MEANING] = "(the meaning of the whole text)"
        for place in np.flatnonzero(np.isin(reading.hashes, np.array(terms, np.uint64))).tolist():
            if (term := reading.terms[place]).hash not in names:
                names[term.hash] = spelling(term, reading.text)
        absent = [term for term in terms if term not in names]
        names |= self._explainer.names(absent, self._contrast.census)
        return [names.get(term, unknown) for term in terms]

    def _others(self) -> str:
        """Named, where they are one category."""
        heads, schema, head = self._model.header.heads, self._schema, self._subject.head
        contest, rival = heads.contests[head], self._rival.id if self._rival else None
        if not rival and heads.exclusive[contest] and len(members := heads.members(contest)) == 2:
            rival = schema.current(int(heads.categories[sum(members) - head]))
        return schema.paths.get(rival or 0, "the others")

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
