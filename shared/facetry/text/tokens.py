"""What a word is. The compiled loops in `terms` read the same table of character kinds."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

GAP, LETTER, UNSPACED = range(3)
"""Kinds of character. One of a script written without spaces is a word by itself."""

_UNSPACED_RANGES = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x312F),  # kana, bopomofo
    (0x31F0, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
)
_HAN_PLANES = 0x20000, 0x40000
_SILENT = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points and accents
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed"  # Arabic ones
    "\u00ad\u034f\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]+"  # soft hyphens, joiners, selectors
)
_WORD = re.compile(f"{LETTER:c}+|{UNSPACED:c}")
_ASCII_WORD = re.compile("[A-Za-z0-9]+")


class Span(NamedTuple):
    """A folded word, and where it stands in the original text."""

    word: str
    start: int
    end: int


def fold(text: str, *, keep_case: bool = False) -> str:
    """The text in one Unicode form and case, without vowel points and invisible characters."""
    if text.isascii():
        return text if keep_case else text.lower()
    text = unicodedata.normalize("NFKC", text)
    if not keep_case:
        # Turkish İ folds to an i and a second dot.
        text = text.casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", _SILENT.sub("", text))


def words(text: str, *, keep_case: bool = False) -> list[str]:
    """The folded words that the learner sees: runs of letters, digits and combining marks."""
    folded = fold(text, keep_case=keep_case)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    return [folded[start:end] for start, end in _bounds(folded)]


def spans(text: str, *, keep_case: bool = False) -> list[Span]:
    """The same words as `words`, each with its place in `text`."""
    if text.isascii():
        found = _ASCII_WORD.finditer(fold(text, keep_case=keep_case))
        return [Span(match[0], *match.span()) for match in found]
    folded, starts, ends = fold_with_places(text, keep_case=keep_case)
    return [Span(folded[a:b], starts[a], ends[b - 1]) for a, b in _bounds(folded)]


def fold_with_places(text: str, *, keep_case: bool = False) -> tuple[str, list[int], list[int]]:
    """The folded text, and where each of its characters starts and ends in the original."""
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    for start, end in _clusters(text):
        piece = fold(text[start:end], keep_case=keep_case)
        pieces.append(piece)
        starts += [start] * len(piece)
        ends += [end] * len(piece)
    return "".join(pieces), starts, ends


@cache
def character_kinds() -> bytes:
    """The kind of every code point."""
    first, last = _HAN_PLANES
    kinds = bytearray(unicodedata.category(chr(code))[0] in "LMN" for code in range(first))
    for low, high in _UNSPACED_RANGES:
        kinds[low : high + 1] = bytes(kind and UNSPACED for kind in kinds[low : high + 1])
    return bytes(kinds + bytes([UNSPACED]) * (last - first)).ljust(sys.maxunicode + 1, b"\0")


def _bounds(folded: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _WORD.finditer(folded.translate(character_kinds())))


def _clusters(text: str) -> Iterator[tuple[int, int]]:
    """Stretches that fold independently: a character with whatever may combine with it."""
    start = 0
    for place in range(1, len(text)):
        if not _combines(text[place]):
            yield start, place
            start = place
    yield start, len(text)


@cache
def _combines(character: str) -> bool:
    first = unicodedata.normalize("NFKD", character)[0]
    ends_hangul_syllable = "\u1160" <= first <= "\u11ff"
    return unicodedata.category(first)[0] == "M" or ends_hangul_syllable or not fold(character)
