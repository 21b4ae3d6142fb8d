"""A few lines of a text, with the words of a query marked."""

import re
from itertools import chain, pairwise

from msgspec import Struct

from facetry.insight.search.accents import bare
from facetry.text.tokens import fold, spans, words

_LENGTH = 240
_WINDOW = re.compile(rf"\S.{{0,{_LENGTH - 1}}}(?=\s|$)|\S{{{_LENGTH}}}", re.DOTALL)
_SEARCHED_CHARACTERS = 100_000


class Excerpt(Struct):
    text: str
    marks: list[tuple[int, int]]
    """Where the query's words start and end in `text`, counted in code points."""

    def pieces(self) -> list[tuple[str, bool]]:
        """The whole text in stretches, each with whether it is marked."""
        cuts = [0, *chain.from_iterable(self.marks), len(self.text)]
        return [(self.text[a:b], n % 2 == 1) for n, (a, b) in enumerate(pairwise(cuts)) if a < b]


def excerpt(text: str, query: str = "") -> Excerpt:
    """The first passage with the most of the query's words, or else the opening."""
    wanted = set(words(query))
    best, most = None, -1
    for window in _WINDOW.finditer(text, 0, _SEARCHED_CHARACTERS):
        if (found := _count_present(window[0], wanted)) > most:
            best, most = window, found
        if most == len(wanted):
            break
    if best is None:
        return Excerpt("", [])
    before = "… " if text[: best.start()].strip() else ""
    after = " …" if text[best.end() :].strip() else ""
    shown = before + " ".join(best[0].split()) + after
    marks: list[tuple[int, int]] = []
    for word, start, end in spans(shown) if most else ():
        if word in wanted or bare(word) in wanted:
            touches = marks and start <= marks[-1][1]
            marks.append((marks.pop()[0] if touches else start, end))
    return Excerpt(shown, marks)


def _count_present(passage: str, wanted: set[str]) -> int:
    folded = fold(passage)
    if not folded.isascii():
        folded = f"{folded} {bare(folded)}"
    return len(wanted.intersection(words(folded))) if any(w in folded for w in wanted) else 0
