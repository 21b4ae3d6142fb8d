import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.text.tokens import spans, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The UK's card_fee: 3.5%", ["the", "uk", "s", "card", "fee", "3", "5"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("今日はiPhone", ["今", "日", "は", "iphone"]),
        ("בְּרֵאשִׁ֖ית עַל־פְּנֵי", ["בראשית", "על", "פני"]),
        ("Straße İzmir ＡＢＣ co\u00adoperate", ["strasse", "izmir", "abc", "cooperate"]),
        ("... ❤️ 🙂", []),
    ],
)
def test_words_are_folded_and_kept_whole(text, expected):
    assert words(text) == expected


def test_unicode_forms_and_arabic_presentation_forms_read_alike():
    text = "Café Ångström 한국어"
    assert words(unicodedata.normalize("NFD", text)) == words(text)
    assert words("\ufedb\ufe98\ufe8e\ufe8f") == words("كِتَاب")


def test_case_can_be_kept():
    assert words("The Café", keep_case=True) == ["The", "Café"]


def test_a_span_points_into_the_original_text():
    text = "Die Straße, ﬁne cafe\u0301!"
    assert [text[s.start : s.end] for s in spans(text)] == ["Die", "Straße", "ﬁne", "cafe\u0301"]


@given(st.text())
def test_spans_and_words_agree(text):
    assert [span.word for span in spans(text)] == words(text)
