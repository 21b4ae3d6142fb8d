"""Where a feature stands in a text, found with the model's own tokeniser."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from facetry.domain.content import Content
from facetry.domain.errors import BadInput
from facetry.insight.explanation import Occurrence
from facetry.text.terms import BLOCK_MASK, Block, Term, count_terms, read, terms
from facetry.text.tokens import Span, fold, spans, words
from facetry.text.xml import text_and_terms

_CONTEXT = 60
_KEY = re.compile("#[0-9a-f]{16}")
_CUT_WORD = re.compile(r"^\S{1,20}\s")


class Passage:
    """One text, indexed by term."""

    def __init__(self, id: str, content: Content, learn_from: Sequence[str]) -> None:
        self._id, self._content, self._text = id, content, read(content, learn_from)[0]
        self._terms: dict[int, list[Term]] = defaultdict(list)
        for term in terms(content, learn_from):
            self._terms[term.hash].append(term)

    def count(self, hash: int) -> int:
        return len(self._terms.get(hash, ()))

    def occurrences(self, hash: int) -> Iterator[Occurrence]:
        found = self._terms.get(hash, [])
        if found and found[0].block is Block.LAYER:
            return self._in_layers(found[0].text)
        if found and found[0].block is Block.MARKUP:
            tagged = text_and_terms(self._content.text)[1]
            return self._beside(tagged, found[0].text, self._body)
        return (self._around(self._text, term.start, term.end) for term in found)

    def _in_layers(self, wanted: str) -> Iterator[Occurrence]:
        for name, stream in (self._content.layers or {}).items():
            if wanted.startswith(f"{name}:"):
                yield from self._beside(stream.split(), wanted[len(name) + 1 :], self._body)

    def _beside(self, tokens: list[str], wanted: str, body: list[Span]) -> Iterator[Occurrence]:
        """A stream with a token for each word is shown as those words, and any other as itself."""
        for place in (n for n, token in enumerate(tokens) if token == wanted):
            if len(tokens) == len(body):
                yield self._around(self._text, body[place].start, body[place].end)
            else:
                before, after = tokens[max(place - 6, 0) : place], tokens[place + 1 : place + 7]
                context = " ".join([*before, ""]), wanted, " ".join(["", *after])
                yield Occurrence(self._id, None, *context)

    @cached_property
    def _body(self) -> list[Span]:
        content = self._content
        size = len(words(read(Content(content.text, format=content.format))[0]))
        return spans(self._text)[len(words(content.title)) :][:size]

    def _around(self, text: str, start: int, end: int) -> Occurrence:
        before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
        if start > _CONTEXT:
            before = _CUT_WORD.sub("", before)
        if end + _CONTEXT < len(text):
            after = _CUT_WORD.sub("", after[::-1])[::-1]
        context = (re.sub(r"\s+", " ", piece) for piece in (before, text[start:end], after))
        return Occurrence(self._id, start, *context)


def spellings(
    wanted: Collection[int], content: Content, learn_from: Sequence[str]
) -> dict[int, str]:
    """Those of these terms that a text has, each as it is first written there."""
    text = read(content, learn_from)[0]
    found = _pairs(text)
    if not all(term in found for term in wanted):
        own = (term for term in reversed(terms(content, learn_from)) if term.hash in wanted)
        found = {term.hash: spelling(term, text) for term in own}
    return {term: found[term] for term in wanted if term in found}


def _pairs(text: str) -> dict[int, str]:
    """By hash. A whole table has thousands, and tracing every term of their texts takes seconds."""
    hashes = count_terms([Content(text)]).hashes  # each block in the order of first occurrence
    pairs = hashes[hashes & BLOCK_MASK == Block.PAIR].tolist()
    written: dict[str, str] = {}
    for pair in map(" ".join, pairwise(words(text, keep_case=True))):
        written.setdefault(fold(pair), pair)
    return dict(zip(pairs, written.values(), strict=True)) if len(pairs) == len(written) else {}


def spelling(term: Term, text: str) -> str:
    """As it was written, but for vowel points and whatever stands between two words."""
    if not term.end:
        return term.text
    written = text[term.start : term.end]
    if term.block in (Block.WORD, Block.PAIR):
        found = words(written, keep_case=True)
        return " ".join(found) if fold(" ".join(found)) == term.text else term.text
    return re.sub(r"\s", "␣", written)


def terms_named(feature: str) -> list[int]:
    """What someone may mean by a feature's name or key, the likelier first."""
    if _KEY.fullmatch(feature := feature.strip()):
        return [int(feature[1:], 16)]
    meant: list[Term] = []
    if ":" in feature and " " not in feature:
        layer, token = feature.split(":", 1)
        meant += terms(Content("", layers={layer: token}))
    if tagged := re.fullmatch(r"<([^<>]+)>(\w+)", feature):
        element = Content(f"<{tagged[1]}>{tagged[2]}</{tagged[1]}>", format="xml")
        meant += [term for term in terms(element) if term.block is Block.MARKUP]
    wholes = {1: (Block.CHARACTER, Block.WORD), 2: (Block.CHARACTER_PAIR, Block.PAIR)}
    blocks = wholes.get(len(words(feature)), ())
    meant += [term for term in terms(Content(feature)) if term.block in blocks]
    if not meant:
        raise BadInput(
            f"{feature[:80]!r} is no feature. Give a word, two words, LAYER:TOKEN, <ELEMENT>WORD, "
            "or the `key` of a row of the table."
        )
    return [term.hash for term in meant]
