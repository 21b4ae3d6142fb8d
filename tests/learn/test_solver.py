import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array
from sklearn.svm import LinearSVC

from facetry.learn.fitting.solver import FOLDS, LANES, solve
from facetry.learn.vocabulary import Rows
from facetry.learn.weights import WeightMatrix, Weights, rounded


def sparse(shape, seed=0):
    matrix = random_array(shape, density=0.2, format="csr", dtype=np.float32, rng=seed)
    return matrix, Rows(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
    )


MATRIX, ROWS = sparse((200, 40))
SIGNS = np.sign(MATRIX @ np.random.default_rng(0).normal(size=40) - 0.5).astype(np.float32)
FOLD = (1 + np.arange(200) % FOLDS).astype(np.uint8)


def solved(signs, duals=None, bias=0.0):
    weights = np.zeros((40, LANES), np.float32)
    duals = np.zeros((200, LANES), np.float32) if duals is None else duals
    return weights, solve(ROWS, FOLD, np.arange(200), signs / 2, duals, weights, bias, 1e-4)


@pytest.mark.parametrize("lane", [0, 1, FOLDS])
def test_each_lane_is_what_linear_svc_learns_without_that_fold(lane):
    weights, solution = solved(SIGNS)
    seen = np.flatnonzero(lane != FOLD)
    peer = LinearSVC(C=0.5, tol=1e-8, fit_intercept=False).fit(MATRIX.toarray()[seen], SIGNS[seen])
    assert weights[:, lane] == pytest.approx(peer.coef_[0], abs=2e-3)
    assert solution.scores[:, lane] == pytest.approx(
        peer.decision_function(MATRIX.toarray()), abs=5e-3
    )


def test_with_a_fixed_bias_the_weights_leave_the_loss_no_slope():
    weights, solution = solved(SIGNS, bias=-1.0)
    scores = MATRIX @ weights[:, 0] - 1
    assert solution.scores[:, 0] == pytest.approx(scores, abs=2e-3)
    pull = MATRIX.T @ (SIGNS * np.maximum(1 - SIGNS * scores, 0))
    assert weights[:, 0] == pytest.approx(pull, abs=2e-3)


def test_a_warm_start_from_other_labels_ends_where_a_cold_one_does():
    misled = solved(np.where(np.arange(200) < 30, -SIGNS, SIGNS))[1]
    assert solved(SIGNS, misled.duals)[0] == pytest.approx(solved(SIGNS)[0], abs=2e-3)


@given(st.integers(1, 80), st.floats(0.02, 1), st.integers(0, 99))
def test_the_scorer_agrees_with_a_matrix_product(heads, density, seed):
    chance = np.random.default_rng(seed)
    table = rounded(chance.normal(size=(40, heads)) * (chance.random((40, heads)) < density))
    columns = [Weights(np.flatnonzero(w).astype(np.uint32), w[w != 0], -1.0) for w in table.T]
    expected = MATRIX @ table.astype(np.float32) - 1
    expected[MATRIX @ table.any(axis=1) == 0] = np.nan
    assert WeightMatrix(columns, 40).scores(ROWS) == pytest.approx(expected, abs=1e-4, nan_ok=True)
