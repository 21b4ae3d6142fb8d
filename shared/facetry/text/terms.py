"""The terms of a text, hashed and counted in one compiled pass."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facetry.domain.content import Content
from facetry.domain.errors import BadInput
from facetry.text.tokens import (
    GAP,
    LETTER,
    UNSPACED,
    Span,
    character_kinds,
    fold,
    fold_with_places,
    spans,
)


class Block(IntEnum):
    """The kinds of term. A term's hash holds its block in the bits of BLOCK_MASK."""

    WORD = 0
    PREFIX = 1
    PAIR = 2
    LEAD = 3
    CHARACTER = 4
    CHARACTER_PAIR = 5
    FRAGMENT = 6
    MARKUP = 7
    LAYER = 8


BLOCK_MASK = np.uint64(15)
PREFIX_LETTERS = 5
LEAD_WORDS = 12
FRAGMENT_LETTERS = 4
SHORT_TEXT = 256
"""In characters. A text this short has too few words to spare one to a typo or an inflection."""
_RUNS = {
    Block.PAIR: (2, " "),
    Block.CHARACTER_PAIR: (2, ""),
    Block.FRAGMENT: (FRAGMENT_LETTERS, ""),
}
_UNSPACED_SHARE = 0.25  # of the letters; one such character says as much as three Latin ones
_ODD = np.uint64(0x9E3779B97F4A7C15)
_WORD, _PREFIX, _PAIR, _LEAD, _CHARACTER, _CHARACTER_PAIR, _FRAGMENT = map(np.uint64, range(7))
_EMPTY = np.uint32(2**32 - 1)
_ZERO, _ONE = np.uint64(0), np.uint64(1)

Hashes = NDArray[np.uint64]


class TermCounts(NamedTuple):
    """Text n has the distinct terms `hashes[starts[n]:starts[n + 1]]`, block after block."""

    starts: NDArray[np.int64]
    hashes: Hashes
    counts: NDArray[np.uint32]


class Term(NamedTuple):
    """One occurrence. Markup and layer terms stand nowhere in the text: their span is empty."""

    hash: int
    block: Block
    text: str
    start: int = 0
    end: int = 0


def count_terms(contents: Sequence[Content], learn_from: Sequence[str] = ()) -> TermCounts:
    texts: list[str] = []
    extras: list[int] = []
    extra_ends = [0]
    for content in contents:
        text = content.text
        if content.title or content.layers or learn_from or content.format != "text":
            text, further = read(content, learn_from)
            extras += [_hash_whole(*term) for term in further]
        texts.append(text if text.isascii() else fold(text))  # the compiled loop folds ASCII itself
        extra_ends.append(len(extras))
    codes = _code_points("".join(texts))
    ends = np.array([[0, *accumulate(map(len, texts))], extra_ends])
    return TermCounts(*_count(codes, np.array(extras, np.uint64), ends, _alphabet()))


def read(content: Content, learn_from: Sequence[str] = ()) -> tuple[str, list[tuple[Block, str]]]:
    """The text that spans refer to (title, body, metadata), and the terms that stand beside it."""
    body, further = content.text, []
    if content.format == "xml":
        from facetry.text.xml import text_and_terms

        try:
            body, markup = text_and_terms(body)
            further += [(Block.MARKUP, term) for term in markup]
        except BadInput:
            pass  # The doors refuse bad XML. One that got past must not stop a whole batch.
    # Markup first, then layers: the weighing of terms needs each block in one stretch.
    for name, stream in (content.layers or {}).items():
        further += [(Block.LAYER, f"{name}:{token}") for token in stream.split()]
    fields = _strings([(content.metadata or {}).get(field) for field in learn_from])
    return "\n".join(filter(None, (content.title, body, *fields))), further


def terms(content: Content, learn_from: Sequence[str] = ()) -> list[Term]:
    """Every occurrence of every term, with its span in the text that `read` gives."""
    text, further = read(content, learn_from)
    codes = _code_points(fold(text))
    hashes = np.empty(_room(len(codes)), np.uint64)
    hashes = hashes[: _hash_text(codes, _alphabet(), hashes, np.empty_like(hashes))]
    blocks = hashes & BLOCK_MASK
    found = [Term(_hash_whole(block, term), block, term) for block, term in further]
    for block in map(Block, np.unique(blocks).tolist()):
        units = _units(text, block)
        width, joint = _RUNS.get(block, (1, ""))
        letters = PREFIX_LETTERS if block is Block.PREFIX else None
        for place, hashed in enumerate(hashes[blocks == block].tolist()):
            run = units[place : place + width]
            shown = joint.join(unit.word for unit in run)[:letters]
            found.append(Term(hashed, block, shown, run[0].start, run[-1].end))
    return found


def _units(text: str, block: Block) -> list[Span]:
    """What a block's terms are runs of."""
    if block < Block.CHARACTER:
        return spans(text)
    characters = list(map(Span, *fold_with_places(text)))
    if block is not Block.FRAGMENT:
        return characters
    units: list[Span] = []
    for in_word, run in groupby(characters, lambda c: character_kinds()[ord(c.word)] != GAP):
        if in_word:
            word = list(run)
            units += [Span(" ", word[0].start, units[-1].end if units else 0), *word]
    return [*units, Span(" ", units[-1].end, units[-1].end)]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif value is not None:
        yield str(value)


def _hash_whole(block: Block, term: str) -> int:
    return (crc32(term.encode(errors="replace")) * int(_ODD)) % 2**60 << 4 | block


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, offset=4)


@cache
def _alphabet() -> NDArray[np.uint32]:
    """For each code point: its kind in two bits, and above them the code point in lower case."""
    codes = np.arange(len(character_kinds()), dtype=np.uint32)
    codes[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
    return np.asarray(codes << 2 | np.frombuffer(character_kinds(), np.uint8))


@njit(cache=True, nogil=True)
def _room(characters: int) -> int:
    return 4 * characters + LEAD_WORDS + 2


@njit(cache=True, nogil=True)
def _seal(state: np.uint64, block: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(29)) * _ODD + block * _ODD
    return (state ^ state >> np.uint64(32)) & ~BLOCK_MASK | block


@njit(cache=True, nogil=True)
def _hash_text(
    codes: NDArray[np.uint32], alphabet: NDArray[np.uint32], hashes: Hashes, prefixes: Hashes
) -> int:
    """Fill `hashes`, each block's terms in the order of the text, and return how many they are."""
    words = letters = unspaced = state = prefix = length = _ZERO
    # Selections instead of branches: where a word ends cannot be predicted.
    for code in codes:
        entry = np.uint64(alphabet[code])
        is_letter = entry & np.uint64(LETTER)
        hashes[words], prefixes[words] = state, prefix
        words += np.uint64(length != _ZERO) & (is_letter ^ _ONE)
        keep = _ZERO - is_letter
        state = (state * np.uint64(8191) + entry) & keep
        length = (length + _ONE) & keep
        prefix = state if length <= np.uint64(PREFIX_LETTERS) else prefix
        letters += is_letter
        if entry & np.uint64(UNSPACED):
            hashes[words] = prefixes[words] = entry
            words += _ONE
            unspaced += _ONE
    hashes[words], prefixes[words] = state, prefix
    count = np.int64(words) + (length != _ZERO)

    if unspaced > _UNSPACED_SHARE * (letters + unspaced):
        count = len(codes)
        for place in range(count):
            hashes[place] = _seal(np.uint64(alphabet[codes[place]]), _CHARACTER)
        for place in range(count - 1):
            pair = hashes[place] * _ODD + hashes[place + 1]
            hashes[count + place] = _seal(pair, _CHARACTER_PAIR)
        return 2 * count - 1
    if count == 0:
        return 0
    leading = min(count, LEAD_WORDS)
    for place in range(leading):
        hashes[3 * count - 1 + place] = _seal(hashes[place], _LEAD)
    for place in range(count):
        hashes[place] = _seal(hashes[place], _WORD)
    for place in range(count):
        hashes[count + place] = _seal(prefixes[place], _PREFIX)
    for place in range(count - 1):
        hashes[2 * count + place] = _seal(hashes[place] * _ODD + hashes[place + 1], _PAIR)
    count = 3 * count - 1 + leading
    if len(codes) <= SHORT_TEXT:
        # The last four characters slide through the state, with each run of gaps as one zero.
        state, length, after_gap = _ZERO, _ONE, True
        for place in range(len(codes) + 1):
            entry = np.uint64(alphabet[codes[place]]) if place < len(codes) else _ZERO
            is_gap = entry & np.uint64(LETTER | UNSPACED) == _ZERO
            if not (is_gap and after_gap):
                state = (state << np.uint64(64 // FRAGMENT_LETTERS)) + (_ZERO if is_gap else entry)
                hashes[count] = _seal(state, _FRAGMENT)
                length += _ONE
                count += length >= np.uint64(FRAGMENT_LETTERS)
            after_gap = is_gap
    return int(count)


@njit(cache=True, nogil=True)
def _count(
    codes: NDArray[np.uint32], extras: Hashes, ends: NDArray[np.int64], alphabet: NDArray[np.uint32]
) -> tuple[NDArray[np.int64], Hashes, NDArray[np.uint32]]:
    code_ends, extra_ends = ends[0], ends[1]
    texts, most = len(code_ends) - 1, 0
    for text in range(texts):
        characters = code_ends[text + 1] - code_ends[text]
        most = max(most, _room(characters) + extra_ends[text + 1] - extra_ends[text])
    found, prefixes = np.empty(most, np.uint64), np.empty(most, np.uint64)
    seen = np.empty(3 * most + 2**13, np.uint32)  # a hash table of places among the distinct terms
    starts = np.empty(texts + 1, np.int64)
    hashes = np.empty(_room(len(codes)) + LEAD_WORDS * texts + len(extras), np.uint64)
    counts = np.empty(len(hashes), np.uint32)
    starts[0] = 0
    for text in range(texts):
        size = _hash_text(codes[code_ends[text] : code_ends[text + 1]], alphabet, found, prefixes)
        for extra in range(extra_ends[text], extra_ends[text + 1]):
            found[size] = extras[extra]
            size += 1
        slots = 1
        while slots < max(min(6 * size, 2**13), size + size // 2):
            slots *= 2
        for slot in range(slots):
            seen[slot] = _EMPTY
        first, distinct, mask = np.uint64(starts[text]), _ZERO, np.uint64(slots - 1)
        for term in found[:size]:
            at = term >> np.uint64(32) & mask
            # An empty slot points at this copy, so a new term and a repeated one take one path.
            hashes[first + distinct], counts[first + distinct] = term, 0
            place = min(np.uint64(seen[at]), distinct)
            while hashes[first + place] != term:
                at = (at + _ONE) & mask
                place = min(np.uint64(seen[at]), distinct)
            seen[at] = place
            counts[first + place] += 1
            distinct += np.uint64(place == distinct)
        starts[text + 1] = first + distinct
    return starts, hashes[: starts[texts]], counts[: starts[texts]]
