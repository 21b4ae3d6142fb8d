"""Cutting a long text into chapters."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from math import prod
from typing import NamedTuple

import regex
from lxml import etree

from facetry.domain.content import Content
from facetry.domain.errors import BadInput, TooLarge
from facetry.insight.explanation import Division
from facetry.text.terms import read
from facetry.text.tokens import spans, words
from facetry.text.xml import Element, local_name, parse_xml, text_runs

MAX_CHAPTERS = 1000
_PATTERN_SECONDS, _PATTERN_LENGTH, _MOST_REPEATS = 2, 500, 100_000
_TITLE_LENGTH = 80

_HEADINGS = (
    re.compile(r"^ {0,3}#{1,6}[ \t]+\S", re.MULTILINE),
    re.compile(
        r"^[ \t]{0,40}((?i:chapter|book|part|act|section)[ \t]+(\d+|[IVXLC]+)\b.{0,80}"
        r"|第\w{1,8}[章回].{0,40})$",
        re.MULTILINE,
    ),
    # A short line that is no sentence, after one that has ended.
    re.compile(
        r"(?:\A|(?<=[.!?\"”。׃\n]\n))[ \t]{0,40}[^\W_].{0,50}(?<![.,;:!?\"”。׃ ]) {0,3}(?=\n)"
    ),
)
"""The first of these that a text has twice marks its chapters."""


class Part(NamedTuple):
    title: str
    content: Content


def divide(content: Content, division: Division, most: int = MAX_CHAPTERS) -> list[Part]:
    """Layers with a token for each word are cut along with the text. Others are left out."""
    ways = [way for way in (division.element, division.pattern, division.words) if way is not None]
    if len(ways) > 1:
        raise BadInput("Divide by one of `element`, `pattern` and `words`, not by several.")
    if division.words is not None and division.words < 1:
        raise BadInput("`words` must be at least 1.")
    if division.element is not None:
        found = _elements(content, division.element)
    else:
        found = _stretches(content, division, most)
    parts = list(islice(found, most + 1))
    if len(parts) > most:
        raise _too_many(most)
    if not parts:
        raise BadInput("The text has no words to divide.")
    return parts


def _too_many(most: int) -> TooLarge:
    return TooLarge(f"That makes more than {most:,} chapters. Choose larger ones.")


def _elements(content: Content, name: str) -> Iterator[Part]:
    if content.format != "xml":
        raise BadInput("Only an XML document can be divided by element, and this is plain text.")
    root, wanted = parse_xml(content.text), name.strip("<> ").casefold()

    def is_wanted(element: Element) -> bool:
        return local_name(element).casefold() == wanted

    found = [
        e for e in root.iter("*") if is_wanted(e) and not any(map(is_wanted, e.iterancestors()))
    ]
    if not found:
        names = list(dict.fromkeys(map(local_name, root.iter("*"))))
        raise BadInput(f"There is no element {name[:80]!r}. The text has {', '.join(names[:20])}.")
    for element in found:
        opening = next((text for _, text in text_runs(element)), "")
        xml = etree.tostring(element, encoding="unicode", with_tail=False)
        yield Part(_title(opening), Content(xml, format="xml"))


def _stretches(content: Content, division: Division, most: int) -> Iterator[Part]:
    text = read(Content(content.text, format=content.format))[0]
    text = text.replace("\r\n", "\n")
    if division.words is not None:
        starts = [span.start for span in spans(text)]
        count = max(round(len(starts) / division.words), 1)
        cuts = [starts[n * len(starts) // count] for n in range(1, count)]
    elif division.pattern is not None:
        cuts = _matches(division.pattern, text, most)
    else:
        cuts = _headings(text)
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    sizes = [len(words(piece)) for piece in pieces]
    streams = {name: stream.split() for name, stream in (content.layers or {}).items()}
    aligned, done = {name: s for name, s in streams.items() if len(s) == sum(sizes)}, 0
    for piece, size in zip(pieces, sizes, strict=True):
        layers = {name: " ".join(tokens[done : done + size]) for name, tokens in aligned.items()}
        done += size
        if size:
            yield Part(_title(piece), Content(piece, layers=layers or None))


def _headings(text: str) -> list[int]:
    for heading in _HEADINGS:
        if len(cuts := [match.start() for match in heading.finditer(text)]) > 1:
            return cuts
    raise BadInput("The text has no two headings. Divide it by a pattern or a number of words.")


def _matches(pattern: str, text: str, most: int) -> list[int]:
    if len(pattern) > _PATTERN_LENGTH:
        raise TooLarge(f"`pattern` is over {_PATTERN_LENGTH} characters long.")
    try:
        # `regex` can be given a time limit, but spells out repeat counts in memory.
        re.compile(pattern)
        repeats = [int(count) for count in re.findall(r"\{(\d+)", pattern)]
        if prod(max(count, 1) for count in repeats) > _MOST_REPEATS:
            raise TooLarge("`pattern` repeats too much. Use * or + in place of large counts.")
        matches = regex.finditer(pattern, text, regex.MULTILINE, timeout=_PATTERN_SECONDS)
        cuts = [match.start() for match in islice(matches, most + 1)]
    except (re.error, regex.error, OverflowError) as error:
        raise BadInput(f"`pattern` is no regular expression: {error}.") from None
    except TimeoutError:
        raise TooLarge(f"`pattern` took over {_PATTERN_SECONDS} s. Use a simpler one.") from None
    if len(cuts) > most:
        raise _too_many(most)
    if not cuts:
        raise BadInput(f"The pattern {pattern!r} matches nowhere in the text.")
    return cuts


def _title(text: str) -> str:
    line = text.strip().partition("\n")[0].strip("# \t")
    return line if len(line) <= _TITLE_LENGTH else line[:_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
