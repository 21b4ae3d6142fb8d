import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.content import Content
from facetry.domain.errors import BadInput, TooLarge
from facetry.insight.explaining.chapters import divide
from facetry.insight.explanation import Division
from facetry.text.tokens import words


def titles(text, **division):
    return [part.title for part in divide(Content(text), Division(**division))]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A preface.\n# One\nText.\n## Two\nMore.", ["A preface.", "One", "Two"]),
        (
            "CHAPTER I.\nIt began\nChapter 2: On\nchapter and verse.",
            ["CHAPTER I.", "Chapter 2: On"],
        ),
        ("The Sea\nIt was wet.\nThe Land\nIt was dry,\nvery dry\nindeed.", ["The Sea", "The Land"]),
        ("第一章 海\n很湿。\n第二章 地\n很干。", ["第一章 海", "第二章 地"]),
    ],
)
def test_headings_are_found_as_people_write_them(text, expected, line_end):
    assert titles(text.replace("\n", line_end)) == expected


def test_a_pattern_begins_each_chapter():
    assert titles("No. 1 a\nb\nNo. 2 c", pattern=r"^No\. \d+") == ["No. 1 a", "No. 2 c"]


def test_elements_are_chapters_whatever_their_case_or_namespace():
    xml = "<p xmlns='urn:x'><ACT><T>One</T><ACT>inner</ACT></ACT>tail<ACT><T>Two</T></ACT></p>"
    parts = divide(Content(xml, format="xml"), Division(element="act"))
    assert [part.title for part in parts] == ["One", "Two"]
    assert "inner" in parts[0].content.text and "tail" not in parts[0].content.text
    with pytest.raises(BadInput, match="has p, ACT, T"):
        divide(Content(xml, format="xml"), Division(element="scene"))


@given(st.lists(st.sampled_from(["ab ", "c.\n", "网", " ", "é-"]), min_size=1), st.integers(1, 9))
def test_dividing_by_length_loses_no_word_and_keeps_layers_aligned(pieces, length):
    text = "x " + "".join(pieces)
    layers = {"same": " ".join(words(text)), "other": "y " * (len(words(text)) + 1)}
    parts = [p.content for p in divide(Content(text, layers=layers), Division(words=length))]
    assert "".join(part.text for part in parts) == text
    assert all(part.layers == {"same": " ".join(words(part.text))} for part in parts)
    sizes = [len(words(part.text)) for part in parts]
    assert max(sizes) - min(sizes) <= 1


@pytest.mark.parametrize(
    ("division", "error", "message"),
    [
        ({}, BadInput, "no two headings"),
        ({"pattern": "("}, BadInput, "no regular expression"),
        ({"pattern": "zebra"}, BadInput, "matches nowhere"),
        ({"pattern": "(a{1000}){1000}"}, TooLarge, "repeats too much"),
        ({"pattern": ""}, TooLarge, "more than 1,000"),
        ({"words": 1}, TooLarge, "more than 1,000"),
        ({"words": 0}, BadInput, "at least 1"),
        ({"element": "act"}, BadInput, "plain text"),
        ({"words": 5, "pattern": "a"}, BadInput, "not by several"),
    ],
)
def test_a_division_that_cannot_work_is_refused(division, error, message):
    with pytest.raises(error, match=message):
        titles("a " * 2000, **division)


def test_a_slow_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr("facetry.insight.explaining.chapters._PATTERN_SECONDS", 0.05)
    with pytest.raises(TooLarge, match="simpler"):
        titles("a" * 60 + "!", pattern="(a|aa)+$")
