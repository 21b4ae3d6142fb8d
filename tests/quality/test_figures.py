import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from facetry.domain.decisions import Decisions
from facetry.domain.schema import Category, Facet, Schema
from facetry.insight.quality.evaluation import Learned, Outcome, figures
from facetry.insight.quality.learning_curve import curve_of
from facetry.insight.quality.tradeoff import cuts

IDS = (2, 3, 4, 5)
SCHEMA = Schema([Facet(1, "topic"), *(Category(id, 1, f"c{id}") for id in IDS)])
subsets = st.frozensets(st.sampled_from(IDS))


def complete(yes):
    return Decisions(frozenset(yes), frozenset(yes), horizons=((1, 5),))


@st.composite
def partly_known(draw):
    yes, no, unknown = draw(subsets), draw(subsets), draw(subsets)
    horizon = draw(st.integers(0, 5))
    return Decisions(yes, yes, no - yes, unknown - yes - no, ((1, horizon),) if horizon else ())


@given(st.lists(st.tuples(partly_known().filter(bool), subsets), min_size=1, max_size=12))
def test_each_category_is_counted_over_its_decided_documents_alone(pairs):
    (facet,) = figures([Outcome(d, tuple(s)) for d, s in pairs], SCHEMA, Learned(), 1)
    for id, row in zip(IDS, facet.categories, strict=True):
        seen = [(decisions.of(SCHEMA.categories[id]), id in taken) for decisions, taken in pairs]
        truths = [truth for truth, _ in seen]
        assert (row.support, row.negatives) == (truths.count(True), truths.count(False))
        assert (row.hits, row.wrong) == (seen.count((True, True)), seen.count((False, True)))
        assert row.negatives or row.precision is row.f is row.accuracy is None


@given(st.lists(st.tuples(subsets.filter(bool), subsets, st.permutations(IDS)), max_size=12))
def test_the_figures_agree_with_scikit_learn(rows):
    rows = [*rows, ({2, 3}, {2}, IDS), ({4, 5}, set(), IDS)]
    outcomes = [Outcome(complete(yes), tuple(taken), tuple(order)) for yes, taken, order in rows]
    (found,) = figures(outcomes, SCHEMA, Learned(), 2)
    truth, taken = (np.array([[id in row[n] for id in IDS] for row in rows]) for n in (0, 1))
    scores = np.array([[-order.index(id) for id in IDS] for *_, order in rows])
    expected = (
        metrics.f1_score(truth, taken, average="micro"),
        metrics.f1_score(truth, taken, average="macro"),
        metrics.accuracy_score(truth, taken),
        metrics.f1_score(truth, scores > -2, average="samples"),
        metrics.ndcg_score(truth, scores, k=2),
    )
    ours = found.micro_f1, found.macro_f1, found.accuracy, found.f1_at_k, found.ndcg
    assert ours == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.tuples(st.sampled_from((0, 0.1, 0.5, 0.9)), st.booleans())))
def test_each_point_of_a_tradeoff_is_what_its_threshold_gives(judged):
    for cut in cuts([*judged, (0, False)]):
        taken = [is_yes for confidence, is_yes in judged if confidence >= cut.threshold]
        assert cut.precision == pytest.approx(np.mean(taken), abs=1e-4)
        assert cut.recall == pytest.approx(sum(taken) / sum(yes for _, yes in judged), abs=1e-4)


@pytest.mark.parametrize(
    ("later", "helps", "words"),
    [
        ((0.80, 0.81, 0.79), True, "More labels would help:"),
        ((0.70, 0.702, 0.701), False, "would help little"),
        ((0.60, 0.72, 0.85), None, "unclear"),
    ],
)
def test_a_learning_curve_says_whether_more_labels_would_help(later, helps, words):
    curve = curve_of("topic", {100: [(1, 0.7)] * 3, 200: [(1, f1) for f1 in later]})
    assert curve.more_labels_help is helps
    assert words in curve.statement
