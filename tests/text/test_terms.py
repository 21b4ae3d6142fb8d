from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.content import Content
from facetry.text.terms import SHORT_TEXT, Block, count_terms, terms
from facetry.text.tokens import words

TEXTS = st.text() | st.text("ab Z.é\u0301中文ß", max_size=2 * SHORT_TEXT)


def counted(content, learn_from=()):
    _, hashes, counts = count_terms([content], learn_from)
    return dict(zip(hashes.tolist(), counts.tolist(), strict=True))


def shown(content, block):
    return [term.text for term in terms(content) if term.block is block]


@given(TEXTS)
def test_the_compiled_loop_sees_the_words_of_the_tokeniser(text):
    found = terms(Content(text))
    assert Counter(term.hash for term in found) == counted(Content(text))
    assert len({(term.block, term.text) for term in found}) == len({term.hash for term in found})
    if not shown(Content(text), Block.CHARACTER):
        assert shown(Content(text), Block.WORD) == words(text)


@given(st.lists(TEXTS, max_size=5))
def test_a_text_has_the_same_terms_alone_and_in_a_batch(texts):
    starts, hashes, _ = count_terms([Content(text) for text in texts])
    for number, text in enumerate(texts):
        assert hashes[starts[number] : starts[number + 1]].tolist() == list(counted(Content(text)))


def test_each_block_holds_its_kind_of_term():
    content = Content("Shipping, UK")
    assert shown(content, Block.PREFIX) == ["shipp", "uk"]
    assert shown(content, Block.PAIR) == ["shipping uk"]
    assert shown(content, Block.FRAGMENT)[::4] == [" shi", "ppin", "g uk"]


def test_text_without_spaces_is_read_in_characters_and_their_pairs():
    assert {term.text for term in terms(Content("北京8月"))} == {*"北京8月", "北京", "京8", "8月"}


def test_a_title_and_the_chosen_metadata_count_as_text():
    content = Content("body", title="head", metadata={"tags": ["a", 7], "secret": "no"})
    assert counted(content, ["tags", "absent"]) == counted(Content("head\nbody\na\n7"))


def test_layers_and_markup_are_terms_of_their_own():
    assert shown(Content("ran", layers={"lemma": "run"}), Block.LAYER) == ["lemma:run"]
    play = Content("<play><title>Hamlet</title></play>", format="xml")
    assert (shown(play, Block.WORD), shown(play, Block.MARKUP)) == (["hamlet"], ["<title>hamlet"])


def test_a_lone_surrogate_is_a_gap():
    assert counted(Content("a\ud800b")) == counted(Content("a b"))
