import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from facetry.domain.documents import KEYS, parse_document
from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_TEXT_BYTES
from facetry.domain.paths import fold, join_path, split_path

scalars = st.none() | st.booleans() | st.integers() | st.text(st.characters(), max_size=5)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner)
)
names = st.text("ab/\\ &é|", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.dictionaries(st.sampled_from([*sorted(KEYS), "other"]), values, max_size=4))
def test_any_object_is_a_storable_document_or_a_clear_refusal(raw):
    try:
        document = parse_document({"text": "words"} | raw)
    except BadInput as error:
        assert "`" in str(error)
    else:
        assert document.id
        assert b"\0" not in json.encode(document) + document.text.encode()


@given(st.lists(names, min_size=1, max_size=4))
def test_any_names_survive_being_written_as_a_path(path):
    assert split_path(join_path(path)) == tuple(path)


@pytest.mark.parametrize("path", ["", "/a", "a/", "a//b", "a/ /b"])
def test_a_path_with_an_empty_name_is_refused(path):
    with pytest.raises(BadInput, match="empty name"):
        split_path(path)


def test_names_match_whatever_their_case_form_and_outer_spaces():
    assert fold(" Cafe\u0301 STRASSE") == fold("café Straße ")


def test_the_id_is_a_number_as_written_or_a_hash_of_title_and_text():
    assert parse_document({"id": 7, "text": ""}).id == "7"
    ids = [parse_document(d).id for d in ({"text": "a"}, {"text": "a", "x": 1}, {"title": "a"})]
    assert ids[0] == ids[1] != ids[2]


def test_other_keys_become_metadata_and_a_results_keys_are_ignored():
    raw = {"text": "", "source": "wire", "metadata": {"n": 1}, "model": 3, "suggestions": []}
    assert parse_document(raw).metadata == {"source": "wire", "n": 1}


@pytest.mark.parametrize(
    ("raw", "named"),
    [
        ({"id": 1}, "`text` is missing"),
        ({"id": 1, "text": None}, r"It has 'id'\."),
        ({"text": 5}, "`text`"),
        ({"text": "\ud800"}, "`text` is not valid UTF-8"),
        ({"text": "", "id": ""}, "`id`"),
        ({"text": "", "labels": ["sport"]}, "`labels` must be an object"),
        ({"text": "", "labels": {"topic": [None]}}, "facet 'topic'"),
        ({"text": "", "labels": {"t": "a"}, "rejected": {"t": "A"}}, "both"),
        ({"text": "", "revision": "new"}, "`revision`"),
        (["text"], "must be an object"),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(raw, named):
    with pytest.raises(BadInput, match=named):
        parse_document(raw)


def test_text_is_taken_up_to_the_limit_in_bytes():
    assert parse_document({"id": "a", "text": "x" * MAX_TEXT_BYTES}).id == "a"
    with pytest.raises(TooLarge, match="20 MB"):
        parse_document({"text": "é" * (MAX_TEXT_BYTES // 2 + 1)})


def test_deep_metadata_is_refused():
    nested = []
    for _ in range(5000):
        nested = [nested]
    with pytest.raises(TooLarge, match="nested"):
        parse_document({"text": "", "deep": nested})
