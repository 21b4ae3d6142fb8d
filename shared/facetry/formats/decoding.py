"""Bytes as text."""

import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import chardet

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.formats.options import ReadOptions
from facetry.formats.sources import Source

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
USUAL = (*UNICODE, "cp1252")
Encodings = tuple[str, ...] | None
"""Those among which to choose. None admits any, for a file that declares its own."""

_SAMPLE_BYTES = 4 * 2**20
_UNDECODED = re.compile("[\udc80-\udcff]")
_MISREAD_UTF8 = re.compile("Ã[\xa1-\xbf]|â€")


def encoding_of(data: bytes, expected: Encodings = USUAL) -> str:
    found = chardet.detect(
        data, max_bytes=_SAMPLE_BYTES, include_encodings=expected, no_match_encoding="utf-8"
    )
    # What follows an ASCII start is most likely UTF-8.
    return (found["encoding"] or "ascii").replace("ascii", "utf-8")


@contextmanager
def open_text(
    source: Source, options: ReadOptions, expected: Encodings = USUAL
) -> Iterator[io.TextIOWrapper]:
    """Every line ends in LF. A bad byte is kept, so that it spoils one record and not the file."""
    if not options.encoding and expected not in source.encodings:
        source.encodings[expected] = encoding_of(source.head(_SAMPLE_BYTES), expected)
    source.facts["encoding"] = encoding = (options.encoding or source.encodings[expected]).lower()
    if encoding == "windows-1252" and not options.encoding and expected:
        source.note("Read as Windows-1252. If letters look wrong, name the right --encoding.")
    with source.open() as file:
        try:
            text = io.TextIOWrapper(file, encoding, "surrogateescape")
        except (LookupError, ValueError):
            raise BadInput(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
        try:
            yield text
        finally:
            if not file.closed:
                text.detach()


def read_lines(source: Source, options: ReadOptions, expected: Encodings = USUAL) -> Generator[str]:
    with open_text(source, options, expected) as text:
        line = text.readline(MAX_BODY_BYTES).lstrip("\ufeff")
        while line:
            if len(line) >= MAX_BODY_BYTES - 1:
                raise TooLarge(f"A line is over the limit of {MAX_BODY_BYTES // 2**20} MB.")
            yield line.replace("\0", "")
            line = text.readline(MAX_BODY_BYTES)


def read_start(source: Source, options: ReadOptions, size: int = 2**16) -> str:
    with open_text(source, options) as file:
        return file.read(size).lstrip("\ufeff").replace("\0", "")


def read_text(source: Source, options: ReadOptions, expected: Encodings = USUAL) -> str:
    text = ""
    with open_text(source, options, expected) as file:
        while chunk := file.read(2**22):
            text += chunk
            if len(text) > MAX_BODY_BYTES:
                raise TooLarge(f"It is over the limit of {MAX_BODY_BYTES // 2**20} MB. Split it.")
    check_decoded(text, source)
    return text.lstrip("\ufeff").replace("\0", "")


def check_decoded(text: str, source: Source) -> None:
    if text.isascii():
        return
    if source.facts["encoding"] == "windows-1252" and _MISREAD_UTF8.search(text):
        raise BadInput(
            "This is UTF-8, but the file also holds bytes that are not. "
            "Give --encoding utf-8 to see where they are."
        )
    if bad := _UNDECODED.search(text):
        before = text[max(0, bad.start() - 20) : bad.start()]
        raise BadInput(
            f"The byte {ord(bad[0]) - 0xDC00:#x} after {before!r} is not "
            f"{source.facts['encoding']}. Name the file's encoding, as in --encoding cp1252."
        )
