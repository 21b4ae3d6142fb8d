"""What each row teaches each head: people's labels, the categories' names, and guesses."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facetry.learn.arrays import YES, Flags, Floats, Folds, Ints
from facetry.learn.evidence import FLOOR
from facetry.learn.fitting.corpus import Corpus
from facetry.learn.fitting.embedding import Embedding
from facetry.learn.fitting.guessing import NONE, covered_share, guess
from facetry.learn.fitting.targets import Targets
from facetry.learn.fitting.training import Fit, Lesson, Trainer
from facetry.learn.heads import Heads
from facetry.learn.specialists import is_special
from facetry.learn.weights import WeightMatrix, Weights, rounded

FEWEST_UNLABELLED = 50
_EXAMPLE_WEIGHT, _NAME_WEIGHT, _RIVAL_NAME_WEIGHT, _GUESS_WEIGHT = 1.5, 1.0, 0.3, 0.25
_ENOUGH_EXAMPLES = 100
"""A category, on average. Guesses fade out on the way there."""
_MOST_RIVALS = 300
_SINGLE_SHARE = 0.98
_GROWTH = 1.1
"""Guesses are made afresh once the examples have grown by this much, or one has been withdrawn."""
_NAME_GAIN_PER_EXAMPLE, _MAX_NAME_GAIN = 0.4, 3.0


class Guesses(NamedTuple):
    rows: Ints
    members: Ints
    """Each row's place among the contest's heads, or NONE."""
    weights: Floats
    folds: Folds
    """That of the nearest example: a guess must be held out with the label that it rests on."""
    examples: Ints
    """What they were made from, as row × heads + member."""
    strength: float
    """From 1 down to 0, as examples come."""


class Teacher:
    """Keeps a corpus's guesses between cycles. They never leave the learner."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.wants_unlabelled = False
        """Whether the last lessons had use for unlabelled documents, with or without any."""
        self.guessing: dict[int, float] = {}
        """For each contest whose last lessons held guesses, their strength."""
        self._guesses: dict[bytes, Guesses] = {}

    def lessons(self, targets: Targets, trainer: Trainer) -> Iterator[tuple[int, Lesson]]:
        """For each head in turn."""
        earlier, self._guesses, self.wants_unlabelled = self._guesses, {}, False
        self.guessing = {}
        for contest, facet in enumerate(targets.heads.facets.tolist()):
            if is_special(targets.schema.facets[facet]):
                continue
            rivals = targets.heads.categories[targets.heads.members(contest)].tobytes()
            guesses = self._guess(targets, contest, trainer, earlier.get(rivals))
            if guesses:
                self.guessing[contest] = guesses.strength
                self._guesses[rivals], folds = guesses, self.corpus.folds.copy()
                folds[guesses.rows] = guesses.folds
            for member, (head, lesson, is_open) in enumerate(self._by_people(targets, contest)):
                if guesses:
                    signed = np.where(guesses.members == member, guesses.weights, -guesses.weights)
                    lesson.weights[guesses.rows] += signed * is_open[guesses.rows]
                    if targets.heads.examples[head]:
                        lesson.presumable[:] = False
                    lesson.presumable[guesses.rows] = False
                    lesson = lesson._replace(folds=folds)
                yield head, lesson

    def _by_people(self, targets: Targets, contest: int) -> Iterator[tuple[int, Lesson, Flags]]:
        """Each head's lesson without guesses, and the documents that it leaves open."""
        corpus, documents = self.corpus, self.corpus.documents
        name_rows, named = self._names(targets, contest)
        for member, (head, target) in enumerate(targets.of_contest(contest)):
            weights = np.where(target.lesson == YES, np.float32(_EXAMPLE_WEIGHT), target.lesson)
            weights = weights[corpus.labelling]
            weights[name_rows] = np.where(named == member, _NAME_WEIGHT, -_RIVAL_NAME_WEIGHT)
            self.wants_unlabelled |= target.borrows
            is_open = documents & target.open[corpus.labelling]
            yield head, Lesson(weights, is_open & target.borrows, corpus.folds), is_open

    def _names(self, targets: Targets, contest: int) -> tuple[Ints, Ints]:
        """The rows of the contest's names, and the member that each names."""
        corpus, categories = self.corpus, targets.heads.categories[targets.heads.members(contest)]
        rows = np.flatnonzero(corpus.alive & np.isin(corpus.named, categories))
        return rows, np.searchsorted(categories, corpus.named[rows])

    def _guess(
        self, targets: Targets, contest: int, trainer: Trainer, earlier: Guesses | None
    ) -> Guesses | None:
        """For a contest with few examples, one category a document, and many unlabelled ones."""
        corpus, counts = self.corpus, targets.heads.examples[targets.heads.members(contest)]
        if np.count_nonzero(counts) < 2 or len(counts) > _MOST_RIVALS:
            return None
        if not targets.heads.exclusive[contest] and targets.heads.scopes[contest] < 0:
            return None  # nothing says that an unlabelled document has any of these categories
        fading = 1 - counts[counts > 0].mean() / _ENOUGH_EXAMPLES
        if fading <= 0:
            return None
        wanted = [target for _, target in targets.of_contest(contest)]
        is_yes = np.array([target.lesson == YES for target in wanted]).T
        is_open = np.array([target.open for target in wanted]).T
        yeses = is_yes.sum(axis=1)
        single, several = targets.sizes[yeses == 1].sum(), targets.sizes[yeses > 1].sum()
        if single < _SINGLE_SHARE * (single + several):
            return None
        self.wants_unlabelled = True
        is_unfiled = is_open.any(axis=1) & (yeses == 0)
        rows = np.flatnonzero(corpus.documents & is_unfiled[corpus.labelling])
        if len(rows) < max(FEWEST_UNLABELLED, single):
            return None

        example_rows, members = is_yes[corpus.labelling].nonzero()
        examples = example_rows * len(counts) + members
        is_current = earlier and len(examples) < _GROWTH * len(earlier.examples)
        if earlier and is_current and np.isin(earlier.examples, examples).all():
            return earlier

        vectors = self._embedding.vectors
        share, closeness = covered_share(vectors[example_rows], vectors[rows])
        rows = rows[np.argsort(-closeness, kind="stable")]
        near, far = rows[: max(int(share * len(rows)), 1)], rows[int(2 * share * len(rows)) + 1 :]
        first = [
            trainer.fit(lesson._replace(presumable=np.zeros(len(corpus), bool)), None).weights
            for _, lesson, _ in self._by_people(targets, contest)
        ]
        scores = np.nan_to_num(
            WeightMatrix(first, len(corpus.vocabulary)).scores(corpus.select(near))
        )
        name_rows, named = self._names(targets, contest)
        known = vectors[np.append(example_rows, name_rows)], np.append(members, named)
        guessed, sure = guess(*known, vectors[near], scores, is_open[corpus.labelling[near]])
        # A category with only a name takes part, lest others absorb it, but learns no guesses.
        kept = (sure > 0) & (counts[guessed] > 0)
        likeness = vectors[near[kept]] @ vectors[example_rows].T + 2 * (
            guessed[kept, None] == members
        )
        return Guesses(
            np.append(near[kept], far),
            np.append(guessed[kept], np.full(len(far), NONE)),
            (_GUESS_WEIGHT * fading * np.append(sure[kept], np.ones(len(far)))).astype(np.float32),
            corpus.folds[np.append(example_rows[likeness.argmax(axis=1)], far)],
            examples,
            float(fading),
        )

    @cached_property
    def _embedding(self) -> Embedding:
        return Embedding(self.corpus)


def with_names_heard(fits: Sequence[Fit], heads: Heads) -> list[Fit]:
    """Amplifies the heads that know only a name, which rivals with examples would drown out."""
    usual = np.add.reduceat(heads.examples, heads.starts[:-1]) / np.diff(heads.starts)
    gains = np.minimum(1 + _NAME_GAIN_PER_EXAMPLE * usual, _MAX_NAME_GAIN)[heads.contests]
    heard = list(fits)
    for head in np.flatnonzero((heads.examples == 0) & (gains > 1)).tolist():
        fit, gain = fits[head], np.float32(gains[head])
        values = rounded(gain * fit.weights.values.astype(np.float32))
        heard[head] = fit._replace(
            weights=Weights(fit.weights.features, values, fit.weights.bias),
            scores=np.asarray(FLOOR + gain * (fit.scores - FLOOR), np.float32),
        )
    return heard
