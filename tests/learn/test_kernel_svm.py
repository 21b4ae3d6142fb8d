import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.svm import SVC

from facetry.domain.errors import BadInput
from facetry.learn.folds import balanced_order, stratified_folds, stratified_order
from facetry.learn.kernel import svm
from facetry.learn.kernel.functions import Kernel
from facetry.learn.kernel.smo import solve_path
from facetry.learn.kernel.svm import KERNEL_LEARNERS, KernelSVM


def topics(count, seed=0):
    rng = np.random.default_rng(seed)
    members = np.arange(count)[:, None] % 3 == np.arange(3)
    counts = rng.poisson(0.2 + 1.5 * np.repeat(members, 10, axis=1))
    return sparse.csr_array(counts.astype(np.float32)), np.where(members, 1, -1).astype(np.int8)


@given(st.integers(0, 10**6))
def test_warm_solutions_score_as_libsvm_does_with_weights_and_rows_left_out(seed):
    rng = np.random.default_rng(seed)
    kernel = Kernel(gamma=0.5)
    gram = kernel.apply(kernel.base_gram(sparse.csr_array(rng.normal(size=(30, 3)))))
    sides = np.append([1, -1], rng.choice([-2, -1, 0, 1, 3], 28))
    used, costs = sides != 0, [0.3, 4, 50]
    for cost, solution in zip(costs, solve_path(gram, sides, costs, 1e-6), strict=True):
        peer = SVC(kernel="precomputed", C=cost, tol=1e-6)
        peer.fit(gram[used][:, used], sides[used] > 0, np.abs(sides[used]))
        assert solution.scores == pytest.approx(peer.decision_function(gram[:, used]), abs=2e-3)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(2, 6))
def test_folds_hold_each_row_out_once_and_spread_each_class(classes, count):
    classes = np.array(classes)
    folds = np.array(stratified_folds(classes, count, 0))
    assert (folds.sum(axis=0) == 1).all()
    assert all(np.ptp(folds[:, classes == one].sum(axis=1)) <= 1 for one in classes)
    order = stratified_order(classes, 0)
    assert sorted(order) == list(range(len(classes)))
    assert set(classes[order[: len(set(classes))]]) == set(classes)


@pytest.mark.parametrize("learner", KERNEL_LEARNERS)
def test_every_kernel_learns_and_scores_alike_after_storing(learner):
    model, _ = KernelSVM.fit(learner, *topics(60))
    rows, truth = topics(60, seed=1)
    assert (model.scores(rows).argmax(axis=1) == truth.argmax(axis=1)).mean() > 0.9
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **model.to_arrays())
    file.seek(0)
    assert (KernelSVM.from_arrays(np.load(file)).scores(rows) == model.scores(rows)).all()


def test_the_search_finds_a_kernel_for_what_no_line_separates():
    points = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    truth = np.sign(points[:, :1] * points[:, 1:]).astype(np.int8)
    _, scores = KernelSVM.fit("rbf", sparse.csr_array(points), truth)
    assert (np.sign(scores) == truth).mean() > 0.9


def test_out_of_fold_scores_have_not_seen_their_labels():
    rng = np.random.default_rng(0)
    rows = sparse.csr_array(rng.random((100, 400)))
    truth = rng.choice([-1, 1], (100, 1)).astype(np.int8)
    model, scores = KernelSVM.fit("sqrt", rows, truth)
    assert (np.sign(model.scores(rows)) == truth).all()
    assert (np.sign(scores) == truth).mean() < 0.7


def test_unknown_is_not_no():
    rows, truth = topics(90)
    hidden = truth.copy()
    hidden[30:, 0] = hidden[60:] = 0
    model, scores = KernelSVM.fit("sqrt", rows, hidden)
    alone, _ = KernelSVM.fit("sqrt", rows[:30], truth[:30, :1])
    assert model.scores(rows)[:, 0] == pytest.approx(alone.scores(rows)[:, 0], abs=0.01)
    assert scores[60:] == pytest.approx(model.scores(rows[60:]))


@pytest.mark.parametrize("learner", ["rbf", "geodesic"])
@pytest.mark.parametrize(("sides", "expected"), [([1, -1, 0], [1, -1, -1]), ([0], [-1])])
def test_a_category_without_both_sides_scores_a_constant(learner, sides, expected):
    rows, _ = topics(4)
    model, _ = KernelSVM.fit(learner, rows, np.array([sides] * 4, np.int8))
    assert model.scores(rows).tolist() == [expected] * 4


def test_an_unknown_kernel_is_refused():
    with pytest.raises(BadInput, match="no kernel 'cubic'"):
        KernelSVM.fit("cubic", *topics(6))


def test_scoring_needs_no_scikit_learn():
    code = "import sys, facetry.learn.kernel.svm; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_past_the_limit_small_categories_keep_every_row_and_the_rest_are_still_scored(monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM_ROWS", 30)
    rows, truth = topics(300)
    kept = (truth[:, 2] < 0) | (np.arange(300) < 12)
    model, scores = KernelSVM.fit("geodesic", rows[kept], truth[kept])
    assert model.vectors.shape[0] <= 30
    assert (model.coefficients[:, [2]] > 0).sum() == 4
    assert (scores.argmax(axis=1) == truth[kept].argmax(axis=1)).mean() > 0.9


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(0, 40))
def test_a_balanced_sample_favours_no_class_while_another_has_rows_left(classes, size):
    classes = np.array(classes)
    taken = np.bincount(classes[balanced_order(classes, 0)[:size]], minlength=4)
    has_more = taken < np.bincount(classes, minlength=4)
    assert taken.sum() == min(size, len(classes))
    assert (taken[has_more] >= taken.max() - 1).all()
