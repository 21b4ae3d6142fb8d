import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, eye_array
from sklearn.utils.estimator_checks import check_estimator

from classic.weka_peer import IS_INSTALLED, printed_tree, run_j48, same_tree
from facetry.classic.meka import J48, Arff, Attribute, parse_learner, write_arff
from facetry.classic.meka.pruning import added_errors
from facetry.domain.errors import BadInput

COLOUR = Attribute("colour", "nominal", ("red", "green", "blue", "grey"))
ATTRIBUTES = [COLOUR, Attribute("flag", "nominal", ("n", "y")), *map(Attribute, "uvw")]


def mixed(seed, rows=300, missing=0.08):
    """Nominal, signed, sparse and missing values; three noisy classes."""
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [
            random.choice(4, rows, p=[0.45, 0.3, 0.23, 0.02]),
            random.integers(2, size=rows),
            random.normal(size=rows).round(2),
            random.integers(-2, 3, rows),
            random.poisson(0.5, rows),
        ]
    )
    y = (X[:, 2] + X[:, 4] * X[:, 1] > 0.3) + ((X[:, 0] == 1) & (X[:, 3] < 1)).astype(int)
    y = np.where(random.random(rows) < 0.2, random.integers(3, size=rows), y)
    return np.where(random.random(X.shape) < missing, np.nan, X), y


def fitted(options, X, y, weights=None, attributes=ATTRIBUTES):
    return parse_learner("J48", options.split()).fit(X, y, weights, attributes)


def size(tree):
    return len(list(tree.tree_.walk()))


@pytest.mark.skipif(not IS_INSTALLED, reason="needs Debian's weka")
@pytest.mark.parametrize("options", ["", "-U", "-B", "-S", "-C 0.05", "-M 7", "-U -B -M 1"])
def test_the_tree_is_the_one_that_weka_grows(options, tmp_path):
    X, y = mixed(len(options))
    attributes = [*ATTRIBUTES, Attribute("class", "nominal", ("0", "1", "2"))]
    data = Arff("mixed", attributes, csr_array(np.column_stack([X, y])), np.ones(len(y)))
    write_arff(data, tmp_path / "a.arff")
    theirs = printed_tree(run_j48("-t", tmp_path / "a.arff", "-no-cv", *options.split()))
    assert same_tree(fitted(options, X, y).describe(), theirs)


@pytest.mark.parametrize(
    ("weight", "errors", "added"), [(6, 0, 1.2378), (16, 1, 1.4757), (14, 5, 1.7611), (0, 0, 0)]
)
def test_a_leaf_is_charged_the_upper_confidence_limit(weight, errors, added):
    assert added_errors(weight, errors, 0.25) == pytest.approx(added, abs=1e-4)


def test_a_nominal_attribute_gets_a_branch_per_value_and_an_empty_one_follows_its_parent():
    X, y = np.repeat([0, 1, 2], [6, 3, 3])[:, None], ["stop"] * 6 + ["go"] * 3 + ["stop"] * 3
    tree = fitted("", X, y, attributes=[COLOUR])
    assert tree.describe().splitlines() == [
        "colour = red: stop (6.0)",
        "colour = green: go (3.0)",
        "colour = blue: stop (3.0)",
        "colour = grey: stop (0.0)",
    ]
    assert tree.predict_proba([[3], [np.nan], [1]])[:, 0].tolist() == [0.25, 0.25, 1]
    assert "colour != green: stop (9.0)" in fitted("-B", X, y, attributes=[COLOUR]).describe()
    assert fitted("-A", X, y, attributes=[COLOUR]).predict_proba([[1]])[0, 0] == 4 / 5


def test_a_cut_is_a_value_from_the_data_unless_midpoints_are_asked_for():
    X, y = [[1], [2], [3], [9], [10], [11]], [0, 0, 0, 1, 1, 1]
    assert J48().fit(X, y).tree_.split.cut == 3
    assert fitted("-doNotMakeSplitPointActualValue", X, y, attributes=None).tree_.split.cut == 6


@pytest.mark.parametrize(
    ("larger", "smaller"),
    [("-U", ""), ("-U -O", "-U"), ("-U -J", "-U"), ("", "-C 0.01"), ("", "-M 20"), ("-U", "-R")],
)
def test_each_option_moves_the_size_of_the_tree_its_way(larger, smaller):
    X, y = mixed(1)
    assert size(fitted(larger, X, y)) > size(fitted(smaller, X, y))


def test_reduced_error_pruning_follows_its_folds_and_seed_and_still_learns():
    X, y = mixed(2, rows=600)
    trees = [fitted(options, X, y) for options in ("-R", "-R -Q 2", "-R -N 5")]
    assert [tree.tree_.weight for tree in trees] == [400, 400, 480]
    assert len({tree.describe() for tree in trees}) == 3
    assert all(tree.score(*mixed(3, missing=0)) > 0.7 for tree in trees)


def test_rows_are_kept_in_the_tree_only_on_request():
    X, y = mixed(4, missing=0)
    kept, clean = fitted("-L", X, y), fitted("", X, y)
    rows = [row for node in kept.tree_.walk() if not node.split for row in node.sample.rows]
    assert sorted(rows) == list(range(len(y)))
    assert all(node.sample is None for node in clean.tree_.walk())
    assert (kept.predict_proba(X) == clean.predict_proba(X)).all()


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(["", "-U", "-B", "-S -J"]))
def test_a_weight_counts_as_that_many_copies_of_a_row(seed, options):
    X, y = mixed(seed, rows=80)
    copies = np.random.default_rng(seed).integers(4, size=len(y))
    weighted = fitted(options, csr_array(X), y, copies).predict_proba(X)
    repeated = fitted(f"{options} -batch-size 7", X.repeat(copies, axis=0), y.repeat(copies))
    np.testing.assert_allclose(weighted, repeated.predict_proba(X), atol=1e-9)
    np.testing.assert_allclose(weighted.sum(axis=1), 1, atol=1e-5)


def test_a_tree_may_be_deeper_than_the_stack():
    words = eye_array(2400, 1100, format="csr")
    y = np.arange(2400) < 1100
    flags = [Attribute(f"w{n}", "nominal", ("0", "1")) for n in range(1100)]
    tree = fitted("-M 5 -S", words, y, np.full(2400, 5), flags)
    assert size(tree) == 2201 == len(tree.describe().splitlines()) + 1
    assert (tree.predict(words) == y).all()


def test_strings_are_refused_or_left_out():
    X, y, text = [[1], [1], [2], [2]], [0, 0, 1, 1], [Attribute("note", "string", ("", "a", "b"))]
    with pytest.raises(BadInput, match="string attribute 'note'"):
        fitted("", X, y, attributes=text)
    assert size(fitted("-do-not-check-capabilities", X, y, attributes=text)) == 1


def test_a_nominal_value_outside_its_list_is_refused():
    with pytest.raises(BadInput, match="'colour'"):
        fitted("", [[0], [4]], [0, 1], attributes=[COLOUR])


@pytest.mark.filterwarnings("ignore")
def test_it_keeps_the_conventions_of_scikit_learn():
    results = check_estimator(J48(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
