"""The learning cycle: from examples to a model, and from a few changes to the next model."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from facetry.domain.content import Content
from facetry.domain.decisions import Decisions
from facetry.domain.profiles import STYLE_WORDS
from facetry.domain.schema import Category, Facet, Schema
from facetry.learn.arrays import Floats, Ints
from facetry.learn.fitting.assessment import assess
from facetry.learn.fitting.corpus import Corpus, Example
from facetry.learn.fitting.lessons import Teacher, with_names_heard
from facetry.learn.fitting.specialising import Specialising
from facetry.learn.fitting.targets import Targets
from facetry.learn.fitting.training import Fit, Lesson, Trainer
from facetry.learn.model import Header, Model
from facetry.learn.names import Names
from facetry.learn.specialists import is_special
from facetry.learn.tuning import tune
from facetry.learn.weights import WeightMatrix

__all__ = ["UNLABELLED_SAMPLE", "Example", "Learner", "warm_up"]

UNLABELLED_SAMPLE = 12_000
"""The most unlabelled documents that a fit has use for."""
_SMALL = 500
_DRIFT = 0.08
_MAX_CHECKED_CELLS = 20_000_000


class Learner:
    """Keeps the feature matrix and the dual variables between cycles. For one thread at a time."""

    def __init__(self, style_words: int = STYLE_WORDS) -> None:
        self._specialising = Specialising(style_words)
        self._teacher: Teacher | None = None
        self._reading: object = None
        self._fits: dict[int, Fit] = {}
        self._settings: dict[int, tuple[Any, Any]] = {}
        self._fitted_rows = 0

    def fit(self, schema: Schema, examples: Iterable[Example]) -> Model | None:
        """Learn from nothing. None if the schema has no category to learn."""
        self._teacher, self._fits = None, {}
        self._specialising.forget()
        corpus = Corpus(schema, examples)
        self._reading, self._fitted_rows = _reading(schema), len(corpus)
        return self._cycle(Teacher(corpus), schema, np.zeros(0, np.int64))

    def update(
        self, schema: Schema, changed: Iterable[Example], removed: Collection[int] = ()
    ) -> Model | None:
        """Learn and unlearn, solving again only for the categories that the changes upset."""
        if self._teacher is None:
            return self.fit(schema, changed)
        # Should this fail halfway, the learner holds nothing, and `fits` says so.
        teacher, self._teacher = self._teacher, None
        return self._cycle(teacher, schema, teacher.corpus.update(schema, changed, removed))

    def fits(self, schema: Schema) -> bool:
        """Whether the kept feature vectors are those that this schema asks for."""
        return self._teacher is not None and self._reading == _reading(schema)

    def outgrown(self, changes: int) -> bool:
        """Whether so many changed documents call for a full fit, with a fresh vocabulary."""
        if self._teacher is None or self._fitted_rows < _SMALL:
            return True
        return len(self._teacher.corpus) + changes > (1 + _DRIFT) * self._fitted_rows

    def _cycle(self, teacher: Teacher, schema: Schema, changed: Ints) -> Model | None:
        corpus = teacher.corpus
        targets = Targets(corpus, schema)
        heads = targets.heads
        if not len(heads):
            self._teacher, self._fits = teacher, {}
            return None
        self._refit(teacher, targets, changed)
        special = self._specialising.fit(targets)
        fits = [special.get(head) or self._fits[id] for id, head in heads.of_category.items()]
        fits = with_names_heard(fits, heads)
        names = Names.of([_telling_names(targets, h) for h in range(len(heads))], corpus.vocabulary)
        reliability, calibrations, held_out = assess(targets, fits, names, teacher.guessing)
        weights = {id: fit.weights for id, fit in zip(heads.of_category, fits, strict=True)}
        header = Header(
            heads,
            names,
            reliability,
            calibrations,
            tune(heads, held_out, weights, schema),
            targets.exclusive,
            {facet.id: facet.name for facet in schema.facets.values()},
            schema.options.learn_from,
            corpus.labelled,
            bootstrapped=bool(teacher.guessing) or any(fit.borrowed for fit in fits),
            wants_unlabelled=teacher.wants_unlabelled,
        )
        self._teacher = teacher
        specialists = self._specialising.specialists
        return Model(header, corpus.vocabulary, weights, lambda: held_out, specialists)

    def _refit(self, teacher: Teacher, targets: Targets, changed: Ints) -> None:
        corpus, heads = targets.corpus, targets.heads
        trainer, present = Trainer(corpus, len(heads)), self._present_scores(corpus, changed)
        fits: dict[int, Fit] = {}
        settings: dict[int, tuple[Any, Any]] = {}

        def upset() -> Iterator[tuple[int, Lesson, Fit | None]]:
            for head, lesson in teacher.lessons(targets, trainer):
                category, contest = int(heads.categories[head]), heads.contests[head]
                scope = heads.scopes[contest]
                setting = heads.exclusive[contest], scope >= 0 and heads.categories[scope]
                fit, settings[category] = self._fits.get(category), setting
                is_comparable = category in present and self._settings[category] == setting
                if (
                    fit
                    and is_comparable
                    and fit.withstands(lesson, changed, present[category], corpus.alive)
                ):
                    fits[category] = fit
                else:
                    yield category, lesson, fit

        fits.update(trainer.fit_all(upset()))
        self._fits, self._settings = fits, settings

    def _present_scores(self, corpus: Corpus, changed: Ints) -> dict[int, Floats]:
        """By category, what the last cycle's weights make of the changed rows."""
        if not self._fits or len(changed) * len(self._fits) > _MAX_CHECKED_CELLS:
            return {}
        matrix = WeightMatrix([fit.weights for fit in self._fits.values()], len(corpus.vocabulary))
        return dict(zip(self._fits, matrix.scores(corpus.select(changed)).T, strict=True))


def _telling_names(targets: Targets, head: int) -> tuple[str, ...]:
    """That a text names an author says nothing of who wrote it."""
    category = targets.category(head)
    return () if targets.schema.facets[category.facet].profile == "style" else category.names


def _reading(schema: Schema) -> object:
    """The settings that decide what a text's features are."""
    special = {(f.id, f.profile, f.learner) for f in schema.facets.values() if is_special(f)}
    return schema.options.learn_from, schema.options.encoder, special


def warm_up() -> None:
    """Load the compiled training loops, or compile them, by learning from one document."""
    schema = Schema([Facet(1, "facet"), Category(2, 1, "category")])
    labelled = Decisions(filed=frozenset({2}), yes=frozenset({2}))
    Learner().fit(schema, [Example(0, Content("word"), labelled)])
