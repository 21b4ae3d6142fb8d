from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from facetry.classic.meka import (
    EM,
    J48,
    Attribute,
    BinaryRelevance,
    ClassifierChain,
    Protocol,
    measure,
    parse_command,
    parse_learner,
)
from facetry.classic.meka.measures import thresholds
from facetry.domain.errors import BadInput, BadSettings


def problem(rows=120):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3))
    noisy = X + random.normal(size=X.shape)
    return X, np.column_stack([noisy[:, 0] > 0, noisy[:, 0] <= 0, noisy[:, 1] > 0]).astype(float)


@dataclass(eq=False, repr=False)
class Recording(BinaryRelevance):
    def _fit(self, features, labels, weights):
        self.seen_ = labels, weights
        super()._fit(features, labels, weights)


def test_a_chain_sees_the_earlier_labels_and_binary_relevance_does_not():
    X, Y = problem()
    chain = ClassifierChain().fit(X, Y, label_names=["up", "down", "other"])
    assert chain.links_[1].model.describe().startswith("up = 0: 1")
    assert (chain.predict(X)[:, :2].sum(axis=1) == 1).all()
    alone = BinaryRelevance().fit(X, Y).predict_proba(X)[:, 1]
    assert (alone == J48().fit(X, Y[:, 1]).predict_proba(X)[:, 1]).all()


def test_a_seed_shuffles_the_chain_but_not_the_columns_of_the_answer():
    X = np.random.default_rng(0).integers(2, size=(60, 6))
    plain, shuffled = (ClassifierChain(random_state=seed).fit(X, X) for seed in (0, 1))
    assert [link.label for link in plain.links_] == list(range(6))
    assert [link.label for link in shuffled.links_] != list(range(6))
    assert (shuffled.predict(X) == X).all()


def test_a_label_with_one_value_or_none_gets_a_constant_model():
    X, Y = problem()
    Y[:, 0], Y[:, 1] = 1, np.nan
    scores = ClassifierChain(LogisticRegression()).fit(X, Y).predict_proba(X)
    assert (scores[:, :2] == [1, 0]).all()


def test_em_guesses_only_unknown_labels_and_weighs_rows_by_their_confidence():
    X, Y = problem()
    hidden = Y.copy()
    hidden[80:], hidden[70:80, 2] = np.nan, np.nan
    em = EM(Recording(LogisticRegression()), iterations=1).fit(X, hidden, np.full(120, 2.0))
    first = em.initial_.predict_proba(X)
    sure = np.maximum(first, 1 - first)
    labels, weights = em.estimator_.seen_
    assert len(em.initial_.seen_[0]) == 80
    assert (labels == np.where(np.isnan(hidden), first >= 0.5, Y)).all()
    np.testing.assert_allclose(weights / 2, [*[1] * 70, *sure[70:80, 2], *sure[80:].prod(axis=1)])


def test_em_without_iterations_or_without_unlabelled_rows_is_its_chain():
    X, Y = problem()
    expected = ClassifierChain().fit(X[:80], Y[:80]).predict_proba(X)
    assert (EM().fit(X[:80], Y[:80]).predict_proba(X) == expected).all()
    Y[80:] = np.nan
    assert (EM(iterations=0).fit(X, Y).predict_proba(X) == expected).all()
    assert (EM(iterations=2).fit(X, Y).predict_proba(X) != expected).any()


def test_em_refuses_a_classifier_that_takes_no_weights_but_a_chain_accepts_it():
    chain = ClassifierChain(KNeighborsClassifier(1))
    assert chain.fit(*problem()).score(*problem()) == 1
    with pytest.raises(BadInput, match="KNeighborsClassifier"):
        EM(chain).fit(*problem())


def test_another_classifier_gets_a_column_per_nominal_value_and_no_missing_ones():
    X = np.tile([0.0, 1, 2], 10)[:, None]
    colour = [Attribute("colour", "nominal", ("a", "b", "c"))]
    assert BinaryRelevance(LinearSVC()).fit(X, X == 1, None, colour).score(X, X == 1) == 1
    with pytest.raises(BadInput, match="missing values"):
        BinaryRelevance(LinearSVC()).fit(np.where(X == 2, np.nan, X), X == 1)


def test_a_grid_search_reaches_every_level():
    grid = {"iterations": [0, 1], "estimator__estimator__min_weight": [2, 200]}
    search = GridSearchCV(EM(ClassifierChain(J48())), grid, cv=2).fit(*problem())
    assert search.best_params_["estimator__estimator__min_weight"] == 2


@given(arrays(bool, (2, 6, 3)))
def test_the_measures_agree_with_scikit_learn(tables):
    truth, said = tables
    expected = {
        "accuracy": metrics.jaccard_score(truth, said, average="samples", zero_division=1),
        "exact_match": metrics.accuracy_score(truth, said),
        "hamming_loss": metrics.hamming_loss(truth, said),
        "f1_micro": metrics.f1_score(truth, said, average="micro", zero_division=0),
        "f1_macro": metrics.f1_score(truth, said, average="macro", zero_division=0),
        "f1_example": metrics.f1_score(truth, said, average="samples", zero_division=0),
    }
    ours = measure(truth.astype(float), said)
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_unknown_true_labels_are_left_out_of_the_measures():
    figures = measure(np.array([[1, np.nan], [np.nan, np.nan], [0, 1]]), np.ones((3, 2)))
    assert (figures["accuracy"], figures["hamming_loss"]) == pytest.approx((0.75, 1 / 3))
    assert measure(np.full((1, 2), np.nan), np.ones((1, 2))) == {}


@given(arrays(float, (5, 2), elements=st.floats(0, 1)), arrays(bool, (5, 2)))
def test_no_threshold_comes_closer_to_the_training_frequency_than_pcut(scores, training):
    def gap(cut, columns):
        return abs((scores >= cut)[:, columns].sum() - training[:, columns].sum())

    for rule, columns in (("PCut1", [0, 1]), ("PCutL", [0]), ("PCutL", [1])):
        chosen = thresholds(rule, scores, training.astype(float))
        assert gap(chosen, columns) == min(gap(cut, columns) for cut in [*scores.flat, 2])


def test_rows_are_split_in_order_unless_shuffled():
    def tested(**settings):
        return [test.tolist() for _, test in Protocol(**settings).divisions(5)]

    assert tested() == [[3, 4]]
    assert tested(split_number=1, invert=True) == [[0]]
    assert tested(split_percentage=80) == [[4]]
    assert tested(folds=2) == [[0, 1, 2], [3, 4]] != tested(folds=2, shuffle=True, seed=3)


def test_the_same_letter_means_something_else_at_each_level():
    line = "-t a -C -6 -R -x -I 3 -batch-size 5 -W meka.classifiers.multilabel.CC -- -S 7 "
    command = parse_command("EM", f"{line} -W weka.classifiers.trees.J48 -- -S -C 0.1".split())
    em, chain, tree = command.learner, command.learner.base, command.learner.base.base
    assert (command.label_count, command.protocol) == (-6, Protocol(folds=10, shuffle=True))
    assert (em.iterations, em.batch_size, chain.random_state, chain.batch_size) == (3, 5, 7, None)
    assert (tree.subtree_raising, tree.confidence, tree.reduced_error_pruning) == (
        False,
        0.1,
        False,
    )


def test_a_scikit_learn_classifier_takes_its_own_parameters():
    line = "-W sklearn.linear_model.LogisticRegression -- -C 10 -fit_intercept false -solver saga"
    model = parse_learner("BR", line.split()).base.estimator
    assert (model.C, model.fit_intercept, model.solver) == (10, False, "saga")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("-S 1", "EM has no option '-S'"),
        ("-d model", "'-d'"),
        ("-I", "-I needs a value"),
        ("-I x", "-I needs a whole number"),
        ("-I -1", "-I must not"),
        ("-I 1 -I 2", "twice"),
        ("-batch-size 0", "-batch-size"),
        ("-T b -x 3", "-T and -x"),
        ("-s 1", "-s"),
        ("-threshold best", "-threshold"),
        ("-W J48", "-W J48 is not available"),
        ("-W BR -- -S 1", "BR has no option '-S'"),
        ("-- -W weka.classifiers.functions.SMO", "SMO"),
        ("-- -W os.system", "os.system"),
        ("-- -W sklearn.svm.SVC -- -Z 1", "SVC has no option '-Z'"),
        ("-- -W sklearn.neighbors.KNeighborsClassifier", "weighs rows"),
        ("-- -- -U -S", "drop -S"),
        ("-- -- -U -R", "drop -R"),
        ("-- -- -U -C 0.1", "drop -C"),
        ("-- -- -R -C 0.1", "without -C"),
        ("-- -- -N 4", "-N needs -R"),
        ("-- -- -Q 4", "-Q needs -R"),
        ("-- -- -C 1", "-C must be"),
        ("-- -- -- -U", "last level"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(line, named):
    with pytest.raises(BadSettings, match=named):
        parse_command("EM", ["-t", "a", *line.split()])


@pytest.mark.parametrize(("line", "warning"), [("-C 0.6", "above 0.5"), ("-R -O", "do nothing")])
def test_an_option_without_its_usual_effect_gives_a_warning(line, warning):
    with pytest.warns(UserWarning, match=warning):
        parse_learner("J48", line.split())
