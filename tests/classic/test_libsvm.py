from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from facetry.classic import libsvm
from facetry.classic.libsvm import Dataset, Search, Settings
from facetry.classic.libsvm.search import parse_exponents
from facetry.domain.errors import BadInput, TooLarge

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def dataset(labels, rows):
    return Dataset(np.array(labels, float), sparse.csr_array(np.array(rows, float)))


def rings(count=120, classes=2, noise=0, seed=0):
    rng = np.random.default_rng(seed)
    labels, angles = np.arange(count) % classes, rng.uniform(0, 7, count)
    points = (1 + labels + rng.normal(0, 0.25, count)) * [np.cos(angles), np.sin(angles)]
    return dataset(labels, np.column_stack([*points, rng.normal(size=(count, noise))]))


@given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=FINITE | st.just(0.0)))
def test_data_reads_back_exactly(table):
    data = libsvm.parse_data(libsvm.format_data(dataset(table[:, 0], table)))
    data.rows.resize(table.shape)
    assert (data.labels == table[:, 0]).all()
    assert (data.rows.toarray() == table).all()


def test_files_as_people_save_them_are_read():
    data = libsvm.parse_data("# note\r\n+1\t1:2.6e+01  3:.5 \r\n-1\r\n0 2:1. # why\r\n\r\n")
    assert data.labels.tolist() == [1, -1, 0]
    assert data.rows.toarray().tolist() == [[26, 0, 0.5], [0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "blank"),
        ("1 2:1 2:1", "ascend"),
        ("1 3:1 2:1", "ascend"),
        ("1 0:1", "start at 1"),
        ("1 1:nan", "finite"),
        ("1 1:inf", "finite"),
        ("1 1:1e999", "too large"),
        ("1 1:0,5", "'1:0,5'"),
        ("1 99999999999:1", "above"),
        ("1 qid:3 1:1", "qid"),
        ("1,2 1:1", "one label"),
        ("yes 1:1", "'yes' is not a number"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(line, message):
    with pytest.raises(BadInput, match=f"^f, line 3: .*{message}"):
        libsvm.parse_data(f"# note\n1 1:1\n{line}\n0 1:1\n", "f")


MODEL = libsvm.format_model(libsvm.train(rings(9, 3)))
RANGES = "y\n0 1\n2 5\nx\n-1 1\n1 0 3\n4 -2 2\n"


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (libsvm.parse_data, "1 1:2 4:5\n-1 2:1e3\n"),
        (libsvm.parse_ranges, RANGES),
        (lambda text: libsvm.parse_model(text).predict(rings(4).rows), MODEL),
    ],
    ids=["data", "ranges", "model"],
)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(parse, text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, start + 12) | st.just(len(text)))
    try:
        assert (
            parse(text[:start] + data.draw(st.text("019-.: \nx", max_size=3)) + text[end:])
            is not None
        )
    except BadInput as error:
        assert "line" in str(error) or "no rows" in str(error)


def test_ranges_and_models_read_back_exactly():
    assert libsvm.format_ranges(libsvm.parse_ranges(RANGES)) == RANGES
    assert libsvm.format_model(libsvm.parse_model(MODEL)) == MODEL


def test_test_data_is_scaled_by_the_training_ranges_without_clipping():
    ranges = libsvm.find_ranges(dataset([0, 1], [[0, 7], [4, 7]]))
    with pytest.warns(UserWarning, match="dropped 2 feature"):
        scaled = libsvm.scale(dataset([0, 0, 0], [[8, 7, 1], [2, 0, 0], [0, 0, 0]]), ranges)
    assert libsvm.format_data(scaled) == "0 1:3\n0\n0 1:-1\n"


def test_scaling_that_would_fill_sparse_data_is_refused_with_the_remedy():
    data = Dataset(np.zeros(10_000), sparse.eye_array(10_000, format="csr"))
    with pytest.raises(TooLarge, match="--lower 0"):
        libsvm.scale(data, libsvm.find_ranges(data))
    assert libsvm.scale(data, libsvm.find_ranges(data, 0)).rows.nnz == 10_000


def test_scaling_that_fills_smaller_sparse_data_warns():
    data = Dataset(np.zeros(800), sparse.eye_array(800, format="csr"))
    with pytest.warns(UserWarning, match="--lower 0"):
        assert libsvm.scale(data, libsvm.find_ranges(data)).rows.nnz == 800 * 800


def test_a_huge_index_costs_no_memory():
    data = libsvm.parse_data("1 2147483647:1\n0 5:1\n" * 5)
    assert libsvm.easy(data, Search(select=2)).accuracy(data) == 1


@pytest.mark.parametrize(
    "settings", [Settings(), Settings(weights={1: 5}), Settings(kernel="polynomial", coef0=1)]
)
def test_the_search_agrees_with_plain_cross_validation_at_every_point(settings):
    data = rings(90, 3)
    for cost, gamma, accuracy in libsvm.grid_search(
        data, Search((-1, 3), (-3, 0), settings)
    ).points:
        predicted = libsvm.cross_validate(data, replace(settings, cost=2**cost, gamma=2**gamma))
        assert accuracy == pytest.approx(libsvm.accuracy(predicted, data.labels), abs=0.025)


def test_the_search_is_the_same_on_any_number_of_threads():
    one, three = (libsvm.grid_search(rings(60), Search(jobs=jobs)).points for jobs in (1, 3))
    assert one == three
    assert len(one) == 110


def test_a_tie_goes_to_the_smallest_cost_and_then_the_smallest_gamma():
    found = libsvm.grid_search(dataset([0, 1] * 5, [[-1], [1]] * 5), Search((3, 1), (0, -2)))
    assert (found.settings.cost, found.settings.gamma, found.accuracy) == (2, 0.25, 1)


def test_the_finer_search_adds_points_around_the_winner():
    coarse, fine = (libsvm.grid_search(rings(), Search((-1, 3), (-4, 0), finer=f)) for f in (0, 1))
    assert len(fine.points) == 4 + 24
    assert fine.accuracy >= coarse.accuracy


def test_large_data_is_searched_on_a_sample_and_trained_whole():
    with pytest.warns(UserWarning, match="on 40 of the 120 rows"):
        trained = libsvm.easy(rings(), Search((-5,), (0,), max_rows=40))
    assert len(trained.model.coefficients) > 40


@pytest.mark.filterwarnings("ignore:overflow")
def test_values_that_overflow_the_kernel_are_refused():
    with pytest.raises(BadInput, match="Scale the data"):
        libsvm.grid_search(
            dataset([0, 1], [[1e20], [3e20]]), Search(settings=Settings(kernel="linear"))
        )


def test_exponents_are_read_as_grid_py_reads_them():
    assert parse_exponents("3,-1,-2", "log2g") == (-1, 1, 3)
    assert parse_exponents("null", "log2g") is None
    for text in ("1,5,0", "5,1,1", "a", "1,2", "0,1,1e-9", "nan"):
        with pytest.raises(BadInput, match="log2g"):
            parse_exponents(text, "log2g")


def test_selection_finds_the_telling_feature_even_among_negative_values():
    data = rings(noise=5)
    table = data.rows.toarray()
    table[:, 4] = 2 * data.labels - 1
    trained = libsvm.easy(dataset(data.labels, table), Search((0,), (0,), select=1))
    assert (trained.ranges.columns.tolist(), trained.found.accuracy) == ([4], 1)


def test_selection_within_folds_finds_nothing_in_noise():
    noise = dataset(np.arange(60) % 2, np.random.default_rng(0).random((60, 3000)) < 0.2)
    point = (0,), (-3,)
    chosen_first = libsvm.keep_features(noise, libsvm.best_features(noise, 30))
    assert libsvm.grid_search(chosen_first, Search(*point)).accuracy > 0.9
    assert libsvm.grid_search(noise, Search(*point, select=30)).accuracy < 0.7


def test_small_samples_overfit_and_larger_ones_test_better():
    plan = rings(400, noise=2), (10, 200), 100, 3, Search((5,), (0,))
    small, large = libsvm.sample_sizes(*plan)
    assert small.training_accuracy - small.test_accuracy > 0.2
    assert large.test_accuracy > small.test_accuracy + 0.1
    assert small.test_spread > 0
    assert libsvm.sample_sizes(*plan) == [small, large]


def test_balanced_samples_give_a_blind_model_half():
    plan = dataset(np.arange(200) % 10 == 0, np.ones((200, 1))), (20,), 20, 1, Search((0,), (0,))
    assert libsvm.sample_sizes(*plan)[0].test_accuracy == 0.9
    assert libsvm.sample_sizes(*plan, balanced=True)[0].test_accuracy == 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Settings(cost=0), r"cost \(-C\)"),
        (lambda: Settings(kernel="precomputed"), r"kernel \(-t\)"),
        (lambda: Settings(kernel="linear", gamma=1), "gamma is not offered with linear"),
        (lambda: Settings(svm_type="nu_svr", probability=True), "probability is not offered"),
        (lambda: libsvm.train(rings(), Settings(weights={7: 2})), "names 7"),
        (lambda: libsvm.train(dataset([1, 1], [[1], [2]])), "only the class 1"),
        (lambda: libsvm.train(dataset([1, 1.5], [[1], [2]])), "label 1.5"),
        (lambda: libsvm.train(rings(9), Settings(svm_type="nu_svc", nu=1)), "nu is infeasible"),
        (lambda: libsvm.train(rings()).probabilities(rings().rows), "-b 1"),
        (lambda: libsvm.sample_sizes(rings()), "Lower sizes"),
        (lambda: libsvm.find_ranges(rings(), 1, 0), r"lower \(-l\)"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(call, message):
    with pytest.raises(BadInput, match=message):
        call()
