from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from facetry.classic.meka import Arff, Attribute, Dataset, parse_arff, read_arff
from facetry.classic.meka.arff import arff_lines
from facetry.domain.errors import BadInput

HEADER = (
    "@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute x numeric\n@attribute c {a,b}\n@data\n"
)


def table(text):
    return parse_arff(text).values.toarray()


def test_comments_quotes_case_and_blank_lines_are_understood():
    data = parse_arff(
        "% about\n@RELATION 'My data: -C 1' %50\n\n@Attribute 'a label' { 0, 1 }\n"
        "@attribute\t\"it's\"\tREAL\n@attribute c {'x, y','?',50\\%}\n".replace("50\\%", "'50%'")
        + "@DATA\n1, 2.5e1, 'x, y' % a remark\n\n?\t?\t'?'\n0,-1,'50%',{0.5}"
    )
    assert data.relation == "My data: -C 1"
    assert [a.name for a in data.attributes] == ["a label", "it's", "c"]
    expected = [[1, 25, 0], [np.nan, np.nan, 1], [0, -1, 2]]
    np.testing.assert_array_equal(data.values.toarray(), expected)
    assert data.weights.tolist() == [1, 1, 0.5]


def test_an_omitted_sparse_entry_is_zero_and_not_missing():
    rows = table(HEADER + "{1 3}\n{}\n{0 1,1 ?,2 b},{2}")
    np.testing.assert_array_equal(rows, [[0, 3, 0], [0, 0, 0], [1, np.nan, 1]])


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "a.arff"
    path.write_text(HEADER + "1,2,b\n", encoding="utf-8-sig", newline="\r\n")
    assert read_arff(path).values.toarray().tolist() == [[1, 2, 1]]


def test_dates_and_strings_are_read_and_written():
    text = "@relation r\n\n@attribute d date yyyy-MM-dd\n@attribute s string\n\n@data\n"
    text += "1970-01-02,'two words'\n"
    assert table(text)[0, 0] == 86_400_000
    assert "".join(arff_lines(parse_arff(text))) == text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2", "2 values for 3"),
        ("1,2,5,a", "4 values for 3"),
        ("1,x,a", "'x' must be a finite number"),
        ("1,inf,a", "finite number"),
        ("1,2,z", "'c' must be one of a, b"),
        ("1,2,'a", "never closed"),
        ("{1 2,1 3}", "must rise"),
        ("{3 1}", "at most 2"),
        ("{-1 1}", "must look like"),
        ("{1 2", "must look like"),
        ("1,2,a,{-1}", "weight"),
    ],
)
def test_a_bad_row_is_reported_with_its_file_and_line(row, cause):
    with pytest.raises(BadInput, match=f"f.arff, line 7: .*{cause}"):
        parse_arff(f"{HEADER}0,0,a\n{row}\n", "f.arff")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "line 1: .*@relation"),
        ("@relation r\n@attribute a numeric", "no @data"),
        ("@relation r\n@attribute a relational", "line 2: .*relational"),
        ("@relation r\n@attribute a real\n@attribute a real", "line 3: .*twice"),
        ("@relation r\n@attribute a {x,x}", "once each"),
        ("@relation r\n@attribute a date EEE", "not EEE"),
    ],
)
def test_a_bad_header_is_explained(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_arff(text)


@given(st.lists(st.sampled_from([*"{},'\"%\\? \n01ab-.", "@data", "1e9999", "²"])))
def test_any_rows_are_read_or_refused(pieces):
    with suppress(BadInput):
        assert table(HEADER + "".join(pieces)).shape[1] == 3


@given(
    st.lists(st.text(), min_size=3, max_size=3, unique=True),
    st.lists(
        st.tuples(
            st.just(0.0) | st.floats(allow_infinity=False),
            st.sampled_from([0, 0, 1, 2, np.nan]),
            st.just(1.0) | st.floats(0, 9),
        )
    ),
)
def test_what_is_written_is_read_back(names, rows):
    attributes = [Attribute(names[0]), Attribute(names[1], "nominal", tuple(names))]
    cells = np.array(rows, float).reshape(-1, 3)
    data = Arff(names[2], attributes, csr_array(cells[:, :2]), cells[:, 2])
    again = parse_arff("".join(arff_lines(data)))
    assert (again.relation, again.attributes) == (data.relation, attributes)
    np.testing.assert_array_equal(np.column_stack([again.values.toarray(), again.weights]), cells)


def test_a_negative_count_takes_the_last_attributes_in_their_order():
    text = "@relation 'a: -C -2 -split-number 5'\n@attribute x real\n"
    data = Dataset.from_arff(
        parse_arff(text + "@attribute p {0,1}\n@attribute q {1,0}\n@data\n7,1,0")
    )
    assert data.label_names == ["p", "q"]
    assert (data.labels.tolist(), data.features.toarray().tolist()) == ([[1, 0]], [[7]])
    assert list(arff_lines(data.with_labels(np.array([[False, True]]))))[-1] == "7,0,1\n"


@pytest.mark.parametrize(
    ("relation", "cause"),
    [
        ("r", "does not say"),
        ("r -C 1", "does not say"),
        ("r: -C 0", "does not fit"),
        ("r: -C 4", "does not fit"),
        ("r: -C -1", "'c' a label"),
    ],
)
def test_the_labels_must_be_declared_unless_the_caller_counts_them(relation, cause):
    arff = parse_arff(HEADER.replace("r: -C 1", relation))
    with pytest.raises(BadInput, match=cause):
        Dataset.from_arff(arff)
    assert Dataset.from_arff(arff, 1).label_names == ["y"]
