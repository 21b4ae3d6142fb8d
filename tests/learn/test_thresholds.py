import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import fbeta_score

from facetry.learn.measures import best_cutoff

SCORES, TRUTH = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3], [1, 1, 0, 1, 0, 1, 0]


def test_the_extreme_recall_weights_give_full_precision_and_full_recall():
    assert best_cutoff(SCORES, TRUTH, 0)[:3] == (0.8, 1, 0.5)
    assert best_cutoff(SCORES, TRUTH, math.inf)[:3] == (0.4, 4 / 6, 1)


def test_nothing_is_taken_when_nothing_is_true():
    assert best_cutoff([0.2], [False]).threshold == best_cutoff([], []).threshold == math.inf


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=12), st.floats(0.1, 10))
def test_no_cut_beats_the_best(cases, weight):
    scores, truth = zip(*cases, (2, True), strict=True)
    best = max(fbeta_score(truth, [s >= cut for s in scores], beta=weight) for cut in set(scores))
    assert best_cutoff(scores, truth, weight).f == pytest.approx(best)
