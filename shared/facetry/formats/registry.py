"""The formats of documents, and which one a file has.

A format is a module with `read(source, options) -> Iterator[Record]`, and an entry in `FORMATS`.
"""

import re
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NamedTuple

from facetry.domain.errors import BadInput
from facetry.formats.annif import is_short_text_corpus
from facetry.formats.columns import header_judge
from facetry.formats.decoding import read_start
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record
from facetry.formats.sources import Source, open_zip

Reader = Callable[[Source, ReadOptions], Iterator[Record]]


class Format(NamedTuple):
    module: str
    suffixes: str = ""
    start: str | None = None
    """How a file begins, for those whose name does not tell."""


ARCHIVE = "zip"
FORMATS = {
    "jsonl": Format("jsonl", ".jsonl .ndjson .json", r'\s*+((\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\]\s*$)'),
    "csv": Format("delimited", ".csv .tsv .tab"),
    "sheet": Format("sheets", ".xlsx .xlsm .xlsb .xls .ods"),
    "fasttext": Format("lines", ".ft", r"\s*+(.*\s)?__label__\S"),
    "lines": Format("lines"),
    "annif": Format("annif"),
    "text": Format("plain", ".txt .text"),
    "markdown": Format("markdown", ".md .markdown"),
    "html": Format("webpages", ".html .htm .xhtml", r"(?i)\s*<(!doctype html|html)"),
    "xml": Format("xml", ".xml .tei", r"\s*<\?xml"),
    "marc": Format("marc", ".mrc .marc .marcxml", r"\d{5}[a-z]{2}.{13}45[0 ]0"),
    "pdf": Format("pdf", ".pdf"),
    "docx": Format("docx", ".docx .docm"),
    "email": Format("mail", ".eml .mbox .mbx", r"From \S+ .*\d:\d\d|(Return-Path|Received): "),
}
_BY_SUFFIX = {suffix: name for name, f in FORMATS.items() for suffix in f.suffixes.split()}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_UNREADABLE = re.compile(r"[\x01-\x08\x0e-\x19]")


def reader(name: str) -> Reader:
    """Loads the format's library."""
    read: Reader = import_module(f"facetry.formats.{FORMATS[name].module}").read
    return read


def named_format(options: ReadOptions) -> str | None:
    """`--format` takes a format's name or any of its extensions."""
    if options.format is None:
        return None
    name = options.format.lower().strip(". ")
    if name not in (*FORMATS, ARCHIVE) and f".{name}" not in _BY_SUFFIX:
        raise BadInput(f"There is no format {name!r}. Choose one of {', '.join(FORMATS)}.")
    return _BY_SUFFIX.get(f".{name}", name)


def format_of(source: Source, options: ReadOptions) -> str:
    named = named_format(options)
    found = binary_format(source)
    if found == ARCHIVE or not named:
        return found or _text_format(source, options)
    return named


def binary_format(source: Source) -> str | None:
    """The format that the first bytes prove, whatever the file is called."""
    head = source.head(8)
    if head.startswith(b"%PDF-"):
        return "pdf"
    if head.startswith(_OLD_OFFICE):
        data = source.read()
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise BadInput("It is encrypted. Save it again without a password.")
        if source.suffix != ".xls" and "Workbook".encode("utf-16-le") not in data:
            raise BadInput("It is in an old Office format. Save it as .docx, .xlsx or .eml.")
        return "sheet"
    return _zipped_format(source) if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None


def _zipped_format(source: Source) -> str:
    with open_zip(source) as archive:
        names = set(archive.namelist())
        kind = archive.open("mimetype").read(200) if "mimetype" in names else b""
    if b"spreadsheet" in kind or names & {"xl/workbook.xml", "xl/workbook.bin"}:
        return "sheet"
    if names & {"word/document.xml", "word/document2.xml"}:
        return "docx"
    if kind or "[Content_Types].xml" in names:
        raise BadInput("This kind of office file cannot be read. Save it as PDF or .docx.")
    return ARCHIVE


def _text_format(source: Source, options: ReadOptions) -> str:
    by_suffix = _BY_SUFFIX.get(source.suffix)
    if source.suffix == ".xls":  # what many programs call their tab-separated text
        return "csv"
    if by_suffix not in (None, "csv", "text") or source.subjects:
        return by_suffix or "text"
    start = read_start(source, options, 2**13)
    may_be_prose = bool(source.id) and by_suffix != "csv"
    is_described = options.names_columns or options.delimiter or options.header_row is not None
    is_annif = not is_described and is_short_text_corpus(start, 1 if may_be_prose else 5)
    if is_annif and not _has_header(start, options, may_be_prose=False):
        return "annif"
    if by_suffix == "csv":
        return by_suffix
    for name, format in FORMATS.items():
        may_be = by_suffix is None or name in ("fasttext", "jsonl")
        if may_be and format.start and re.match(format.start, start):
            return name
    if len(_UNREADABLE.findall(start)) > max(2, len(start) // 100):
        raise BadInput(f"It is not text, nor in any of these formats: {', '.join(FORMATS)}.")
    if (is_described and not source.folders) or _has_header(start, options, may_be_prose):
        return "csv"
    if may_be_prose:
        return "text"
    if start.strip() and not start.lstrip().startswith("{"):
        raise BadInput("Its format is not plain to see. Name it: --format text, lines, jsonl, csv…")
    return "jsonl"


def _has_header(start: str, options: ReadOptions, may_be_prose: bool) -> bool:
    """Spreadsheets save tables as `.txt` too, but prose has no tab between two known headers."""
    judge = header_judge(options)
    enough, delimiter = (2, "\t") if may_be_prose else (1, r"[,;\t|]")
    rows = (re.split(delimiter, line.replace('"', "")) for line in start.splitlines()[:10])
    return any(judge(cells) >= enough and max(map(len, cells)) < 50 for cells in rows)
