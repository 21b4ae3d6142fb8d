import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from facetry.domain.errors import BadInput, TooLarge
from facetry.text.xml import parse_xml, text_and_terms, text_runs


def test_each_word_is_paired_with_the_element_that_holds_it():
    text, terms = text_and_terms('<a xmlns="urn:x"><T>Big cat</T>sat<!-- no --> <b>on</b> mats</a>')
    assert text == "Big cat\nsat\non\nmats"
    assert terms == ["<t>big", "<t>cat", "<a>sat", "<b>on", "<a>mats"]


def test_runs_of_a_subtree_skip_comments_and_the_text_after_it():
    tree = etree.XML("<r><a>one<!--x-->two<?p q?>three</a>after</r>")
    assert [text for _, text in text_runs(tree[0])] == ["one", "two", "three"]


def test_a_doctype_is_accepted_and_its_dtd_is_not_read(tmp_path):
    dtd = tmp_path / "play.dtd"
    dtd.write_text("not a DTD at all")
    assert parse_xml(f'<!DOCTYPE P SYSTEM "{dtd.as_uri()}"><P>a &amp; b</P>').text == "a & b"


def test_internal_entities_are_expanded():
    assert parse_xml('<!DOCTYPE a [<!ENTITY w "world">]><a>hello &w;</a>').text == "hello world"


def test_an_external_entity_is_refused(tmp_path):
    (tmp_path / "other").write_text("other text")
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]><a>&e;</a>'
    with pytest.raises(BadInput, match="never loaded"):
        parse_xml(xml)


def test_an_external_parameter_entity_is_not_read(tmp_path):
    (tmp_path / "other").write_text('<!ENTITY e "other text">')
    xml = f'<!DOCTYPE a [<!ENTITY % p SYSTEM "{(tmp_path / "other").as_uri()}"> %p;]><a>&e;</a>'
    with pytest.raises(BadInput):
        parse_xml(xml)


def test_nested_entities_that_explode_are_refused():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(TooLarge, match="expand too far"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a>&e9;</a>')


def test_one_long_entity_used_often_is_refused():
    with pytest.raises(TooLarge, match="expand too far"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e "{"x" * 50_000}">]><a>{"&e;" * 50_000}</a>')


def test_endless_nesting_is_refused():
    with pytest.raises(TooLarge, match="nested too deeply"):
        parse_xml("<a>" * 5000 + "</a>" * 5000)


def test_a_very_long_text_is_read():
    assert len(parse_xml(f"<a>{'word ' * 3_000_000}</a>").text) == 15_000_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_declared_encoding_applies_to_bytes_only(encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?><a>café</a>'
    assert parse_xml(xml).text == parse_xml(xml.encode(encoding)).text == "café"


def test_a_fault_is_reported_with_its_file_and_line():
    with pytest.raises(BadInput, match=r"^a\.xml, line 4: .*mismatch"):
        parse_xml(b'\n<?xml version="1.0"?>\n<a>\n<b></a>', "a.xml")


@given(st.one_of(st.text(), st.binary(), st.text("<>/a&; \ud800")))
def test_any_input_is_parsed_or_refused(data):
    try:
        assert isinstance(parse_xml(data).tag, str)
    except BadInput as error:
        assert str(error).startswith("Line ")
