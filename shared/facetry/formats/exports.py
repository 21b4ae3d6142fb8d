"""Stored documents and results as rows of a table, laid out so that `import` reads them back."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from secrets import token_hex
from typing import IO, Any

import msgspec

from facetry.domain.errors import NotFound
from facetry.domain.results import Result, Suggestion
from facetry.formats.cells import NO_CATEGORY, join_cell
from facetry.formats.columns import EXPORTED, EXTRA_KEYS, EXTRAS, RESULT_PREFIXES
from facetry.formats.records import Record
from facetry.formats.spreadsheets import TABLE_FORMATS, Cells, Column, write_table

EXPORT_FORMATS = ("jsonl", *TABLE_FORMATS)


@contextmanager
def output_file(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that replaces an earlier one only once it is complete."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.flush()  # on exit, Python would report a closed pipe as a fault
        return
    if not path.parent.is_dir():
        raise NotFound(f"There is no folder {str(path.parent)!r}.")
    if path.exists() and not path.is_file():  # a device or a pipe
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".{token_hex(4)}{path.suffix}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_documents(stored: Iterable[Mapping[str, Any]], file: IO[bytes], format: str) -> None:
    if format == "jsonl":
        _write_lines(stored, file)
    else:
        write_table(map(_document_row, stored), file, format)


def write_results(answered: Iterable[tuple[Record, Result]], file: IO[bytes], format: str) -> None:
    """In a table, each row keeps its own columns and gains those of its result."""
    if format == "jsonl":
        _write_lines((result for _, result in answered), file)
    else:
        write_table((_result_row(*pair) for pair in answered), file, format)


def _write_lines(values: Iterable[object], file: IO[bytes]) -> None:
    encode = msgspec.json.Encoder().encode
    file.writelines(encode(value) + b"\n" for value in values)


def _document_row(stored: Mapping[str, Any]) -> Cells:
    cells: dict[Column, object] = {Column("id"): stored["id"], Column("text", 2): stored["text"]}
    if "title" in stored:
        cells[Column("title", 1)] = stored["title"]
    suggestions, abstained = stored.get("suggestions", []), stored.get("abstained", {})
    for facet in dict.fromkeys([*stored["labels"], *_facets(suggestions, abstained)]):
        paths = stored["labels"].get(facet)
        cells[Column(f"labels.{facet}", 3)] = NO_CATEGORY if paths == [] else join_cell(paths or ())
    cells |= _answer_cells(suggestions, abstained)
    for facet, paths in stored.get("rejected", {}).items():
        cells[Column(f"rejected.{facet}", 5)] = join_cell(paths)
    extras = {key: stored[key] for key in EXTRA_KEYS if key in stored}
    if "partial" in stored:
        extras[EXPORTED] = {facet: stored["labels"][facet] for facet in stored["partial"]}
    for key, value in (stored.get("metadata") or {}).items():
        # A cell gives back only trimmed text; every other value keeps its type in the extras.
        if _is_trimmed(key) and _is_trimmed(value) and len(key) < 100 and "(" not in key:
            cells[Column(f"metadata.{key}", 6)] = value
        else:
            extras.setdefault("metadata", {})[key] = value
    if extras:
        cells[Column(EXTRAS, 7)] = msgspec.json.encode(extras).decode()
    return cells


def _is_trimmed(value: object) -> bool:
    return isinstance(value, str) and value == value.strip() != ""


def _result_row(record: Record, result: Result) -> Cells:
    cells: dict[Column, object] = {}
    if record.row:
        header, own = record.row
        cells = {c: value for c, value in zip(_own_columns(tuple(header)), own, strict=True) if c}
    elif document := record.document:
        cells = dict(_document_row({"labels": {}} | msgspec.to_builtins(document)))
    cells |= _answer_cells(result.suggestions, result.abstained)
    for facet in _facets(result.candidates or [], {}):
        ranked = (c for c in result.candidates or () if c.facet == facet)
        listed = join_cell(f"{c.category} ({c.confidence:.2f})" for c in ranked)
        cells[Column(f"candidates.{facet}", 5)] = listed
    return cells


@lru_cache(maxsize=16)
def _own_columns(header: tuple[str, ...]) -> list[Column | None]:
    """The columns of an earlier result give way to the new one."""
    copies: Counter[str] = Counter()
    columns: list[Column | None] = []
    for name in header:
        is_result = "." in name and name.partition(".")[0].lower() in RESULT_PREFIXES
        columns.append(None if is_result else Column(name, copy=copies[name]))
        copies[name] += 1
    return columns


def _facets(suggestions: list[Suggestion], abstained: Mapping[str, str]) -> list[str]:
    return sorted({*abstained, *(suggestion.facet for suggestion in suggestions)})


def _answer_cells(suggestions: list[Suggestion], abstained: Mapping[str, str]) -> Cells:
    cells: dict[Column, object] = {}
    for facet in _facets(suggestions, abstained):
        own = [suggestion for suggestion in suggestions if suggestion.facet == facet]
        figures = [round(suggestion.confidence, 3) for suggestion in own]
        cells[Column(f"suggested.{facet}", 4)] = join_cell(s.category for s in own)
        confidence = figures[0] if len(own) == 1 else "; ".join(map(str, figures))
        cells[Column(f"confidence.{facet}", 4)] = confidence
        cells[Column(f"abstained.{facet}", 4)] = abstained.get(facet)
    return cells
