"""Accents, which a query may leave out."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")


def bare(word: str) -> str:
    """Without the accents of Latin, Greek and Cyrillic letters."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


def with_bare_forms(folded: str) -> str:
    """So that "cafe" finds "café", while "café" finds only itself."""
    if folded.isascii() or bare(folded) == folded:
        return folded
    forms = (form for word in folded.split() if not word.isascii() and (form := bare(word)) != word)
    return " ".join([folded, *forms])
