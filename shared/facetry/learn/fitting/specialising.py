"""Training the specialists, each with out-of-fold scores for the calibration."""

from typing import NamedTuple

import numpy as np

from facetry.domain.schema import Facet
from facetry.learn.arrays import NO, YES, Ints, Truths
from facetry.learn.counts import selected
from facetry.learn.evidence import FLOOR
from facetry.learn.fitting.corpus import Corpus
from facetry.learn.fitting.targets import Targets
from facetry.learn.fitting.training import Fit
from facetry.learn.folds import rarest_yes, stratified_folds
from facetry.learn.specialists import LINEAR, Specialist, is_special, kernel_inputs
from facetry.learn.style import Markers, Table, lengths, reliance
from facetry.learn.weights import Weights
from facetry.text.terms import TermCounts

_MOST_FOLDS = 10
_MOST_PRESUMED = 500
_COST = 1.0
_FEW_ROWS = 3
"""For each feature. So few are all but separable, and much quicker to solve in the dual."""
_OFFSET_SCALE = 10
"""Leaves the offset all but unpenalised, which classes of unequal size need."""
_TOLERANCE = 0.01
"""scikit-learn's stricter default takes several times as long, and is right no more often."""
_NO_WEIGHTS = Weights(np.zeros(0, np.uint32), np.zeros(0, np.float16), FLOOR)


class _Course(NamedTuple):
    """A specialist, and what it was taught."""

    specialist: Specialist
    rows: Ints
    truth: Truths
    unseen: Table
    exclusive: bool

    def covers(self, heads: Ints, rows: Ints, truth: Truths, exclusive: bool) -> bool:
        """Whether the lessons are the same. Rows that are only scored may have come or gone."""
        ours, theirs = self.truth.any(axis=1), truth.any(axis=1)
        return (
            self.exclusive == exclusive
            and np.array_equal(self.specialist.heads, heads)
            and np.array_equal(self.rows[ours], rows[theirs])
            and np.array_equal(self.truth[ours], truth[theirs])
        )

    def over(self, rows: Ints, truth: Truths, corpus: Corpus) -> "_Course":
        """The same course, with scores for these rows."""
        assert corpus.counted is not None
        unseen, is_new = np.empty(truth.shape), ~np.isin(rows, self.rows)
        unseen[~is_new] = self.unseen[self.rows.searchsorted(rows[~is_new])]
        added = selected(corpus.counted, rows[is_new])
        unseen[is_new] = np.nan_to_num(self.specialist.scores(added, corpus.vocabulary), nan=FLOOR)
        return self._replace(rows=rows, truth=truth, unseen=unseen)


class Specialising:
    """Keeps the specialists between cycles, and trains one again only if its lessons change."""

    def __init__(self, style_words: int) -> None:
        self._style_words = style_words
        self._courses: dict[int, _Course] = {}

    @property
    def specialists(self) -> list[Specialist]:
        return [course.specialist for course in self._courses.values()]

    def forget(self) -> None:
        self._courses = {}

    def fit(self, targets: Targets) -> dict[int, Fit]:
        """By head, for those of the special facets."""
        facets = (targets.schema.facets[id] for id in np.unique(targets.heads.facets).tolist())
        self._courses = {f.id: self._course(targets, f) for f in facets if is_special(f)}
        return {
            head: _scores_only(course.rows, scores)
            for course in self._courses.values()
            for head, scores in zip(course.specialist.heads.tolist(), course.unseen.T, strict=True)
        }

    def _course(self, targets: Targets, facet: Facet) -> _Course:
        heads, rows, truth = _lessons(targets, facet)
        earlier = self._courses.get(facet.id)
        exclusive = targets.exclusive[facet.id]
        if earlier and earlier.covers(heads, rows, truth, exclusive):
            return earlier.over(rows, truth, targets.corpus)
        assert targets.corpus.counted is not None
        counted, markers = selected(targets.corpus.counted, rows), None
        if facet.profile == "style":
            taught = selected(counted, np.flatnonzero(truth.any(axis=1)))
            markers = Markers.of(taught, self._style_words)
        if markers is not None and facet.learner == LINEAR:
            weights, biases = _separate(markers.vectors(counted), truth)
            arrays = {"weights": weights, "biases": biases}
            unseen = self._cross_validate(counted, truth)
        else:
            from facetry.learn.kernel.svm import KernelSVM

            inputs = kernel_inputs(facet.learner, markers, counted, targets.corpus.vocabulary)
            # The grid is searched once for each full fit.
            searched = earlier and tuple(earlier.specialist.arrays["cost_and_gamma"].tolist())
            machine, unseen = KernelSVM.fit(facet.learner, inputs, truth, searched)
            arrays = machine.to_arrays()
        usual_length = 0.0
        if markers is not None and exclusive and truth.any():
            usual_length = float(np.median(lengths(counted)[truth.any(axis=1)]))
        specialist = Specialist(heads, facet.learner, markers, arrays, usual_length)
        unseen = unseen * reliance(counted, usual_length)[:, None]
        return _Course(specialist, rows, truth, unseen, exclusive)

    def _cross_validate(self, counted: TermCounts, truth: Truths) -> Table:
        """The markers and their scale are chosen within each fold, too."""
        sizes = (truth == YES).sum(axis=0)
        # A class of one cannot be tested however the folds fall, so it does not limit them.
        folds = int(sizes[sizes > 1].min(initial=_MOST_FOLDS))
        unseen = np.empty(truth.shape)
        for held_out in stratified_folds(rarest_yes(truth), folds, seed=0):
            kept = np.flatnonzero(~held_out & truth.any(axis=1))
            taught = selected(counted, kept)
            markers = Markers.of(taught, self._style_words)
            weights, biases = _separate(markers.vectors(taught), truth[kept])
            tested = markers.vectors(selected(counted, np.flatnonzero(held_out)))
            unseen[held_out] = tested @ weights + biases
        return unseen


def _scores_only(rows: Ints, scores: Table) -> Fit:
    """What the assessment needs of a head that has no linear weights."""
    none, kept = np.zeros(0, np.float32), scores > FLOOR
    scored = rows[kept].astype(np.int32), scores[kept].astype(np.float32)
    return Fit(_NO_WEIGHTS, scored[0][:0], none.astype(np.float16), none, False, *scored)


def _lessons(targets: Targets, facet: Facet) -> tuple[Ints, Ints, Truths]:
    """The facet's heads, the rows to learn from or to score, and (rows, heads) of truths."""
    corpus, heads, columns = targets.corpus, [], []
    for contest in np.flatnonzero(targets.heads.facets == facet.id).tolist():
        for head, target in targets.of_contest(contest):
            lesson = target.lesson[corpus.labelling] * corpus.documents
            if target.borrows and targets.heads.examples[head]:
                unknown = np.flatnonzero(corpus.documents & target.open[corpus.labelling])
                lesson[unknown[:: 1 + len(unknown) // _MOST_PRESUMED]] = NO
            heads.append(head)
            columns.append(lesson)
    truth = np.array(columns, np.int8).T
    rows = np.flatnonzero(truth.any(axis=1) | (corpus.labelling > 0))
    return np.array(heads), rows, truth[rows]


def _separate(vectors: Table, truth: Truths) -> tuple[Table, Table]:
    """A linear SVM for each head. One that lacks examples or counter-examples says nothing."""
    from facetry.learn.kernel.smo import solve

    weights, biases = np.zeros((vectors.shape[1], truth.shape[1])), np.full(truth.shape[1], FLOOR)
    is_few = len(vectors) <= _FEW_ROWS * vectors.shape[1]
    gram = (vectors @ vectors.T).astype(np.float32) if is_few else None
    for head, sides in enumerate(truth.T):
        if not (vectors.size and YES in sides and NO in sides):
            continue
        if gram is not None:
            coefficients, offset, *_ = solve(gram, sides, _COST)
            weights[:, head], biases[head] = coefficients @ vectors, offset
        else:
            from sklearn.svm import LinearSVC

            machine = LinearSVC(
                C=_COST, dual=False, tol=_TOLERANCE, intercept_scaling=_OFFSET_SCALE
            )
            machine.fit(vectors[sides != 0], sides[sides != 0])
            weights[:, head], biases[head] = machine.coef_[0], machine.intercept_[0]
    return weights, biases
