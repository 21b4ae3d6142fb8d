"""JSON Lines and JSON. People give either one the other's extension, so the content decides."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from facetry.domain.documents import KEYS
from facetry.domain.errors import BadInput
from facetry.domain.fields import convert, decode_json
from facetry.domain.results import Suggestion
from facetry.formats import annif
from facetry.formats.cells import column_key
from facetry.formats.columns import ID_KEYS, LABEL_KEYS, TEXT_KEYS, Columns
from facetry.formats.decoding import UNICODE, check_decoded, read_lines, read_start, read_text
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, line_records, located, record
from facetry.formats.sources import Source, named_sources, readable

_ONE_VALUE = re.compile(r"\[\s*[{\]]|\{\s*\n")
_CONTENT_KEYS = {"title", "headline", *TEXT_KEYS}
_STRUCTURED_KEYS = KEYS - {"id", "title", "text", "format", "language", "revision"}


def read_objects(source: Path | str) -> Iterator[tuple[str, object]]:
    """Each JSON value of a file, with where it stands. A bad line raises `BadInput`."""
    options = ReadOptions()
    for file in named_sources([source]):
        where = file.name
        try:
            with readable():
                if _is_one_value(file, options):
                    yield from _items(file, options)
                    continue
                for number, line in enumerate(read_lines(file, options, UNICODE), 1):
                    where = f"{file.name}:{number}"
                    if line.strip():
                        yield where, _decode_line(line, file)
        except BadInput as error:
            raise located(where, error) from None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    shape = _Shaper(source, options)
    if not _is_one_value(source, options):
        return line_records(
            source, options, lambda line: shape(_decode_line(line, source)), UNICODE
        )
    return (record(source, where, options, shape, raw) for where, raw in _items(source, options))


def _is_one_value(source: Source, options: ReadOptions) -> bool:
    start = read_start(source, options).strip()
    if _ONE_VALUE.match(start):
        return True
    if source.suffix != ".json" or not start:
        return False
    lines = list(islice(filter(str.strip, read_lines(source, options, UNICODE)), 2))
    return len(lines) < 2 or not lines[0].rstrip().endswith("}")


def _decode_line(line: str, source: Source) -> object:
    try:
        return decode_json(line, "The line")
    except BadInput:
        check_decoded(line, source)
        raise


def _items(source: Source, options: ReadOptions) -> Iterator[tuple[str, object]]:
    """One document, an array of them, or an object that wraps one such array."""
    data = read_text(source, options, UNICODE).encode()
    try:
        value = decode_json(data, "It")
    except BadInput as error:
        if offset := re.search(r"\(byte (\d+)\)", str(error)):
            line = data.count(b"\n", 0, int(offset[1])) + 1
            raise BadInput(str(error).replace(offset[0], f"(line {line})")) from None
        raise
    if isinstance(value, dict) and "text" not in value:
        arrays = [v for k, v in value.items() if k not in KEYS and _holds_documents(v, options)]
        value = arrays[0] if len(arrays) == 1 else value
    if isinstance(value, list):
        yield from ((f"{source.name}, item {n}", item) for n, item in enumerate(value, 1))
    else:
        yield source.name, value


def _holds_documents(value: object, options: ReadOptions) -> bool:
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return False
    wanted = {*_CONTENT_KEYS, *map(column_key, options.text_columns)}
    return not wanted.isdisjoint(map(column_key, value[0]))


class _Shaper:
    """Leaves a document as it is, and reads any other object as a table's row."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._is_mapped = options.names_columns
        self._columns = lru_cache(256)(lambda keys: Columns(keys, source, options))

    def __call__(self, raw: Any) -> object:
        if type(raw) is not dict or (raw.keys() <= KEYS and not self._is_mapped):
            return raw
        annif.from_json(raw, self._source, self._options)
        if self._options.accept_suggestions:
            _accept_suggestions(raw)
        others = {column_key(key): key for key in raw.keys() - KEYS}
        if self._is_mapped or ("text" not in raw and not _CONTENT_KEYS.isdisjoint(others)):
            return self._as_row(raw)
        for key in others.keys() & {*LABEL_KEYS, *ID_KEYS}:
            option = "--id-column" if key in ID_KEYS else "--facet-column"
            self._source.note(
                f"`{others[key]}` is kept as metadata. {option} {others[key]} uses it."
            )
        return raw

    def _as_row(self, raw: dict[str, Any]) -> dict[str, Any]:
        own = {key: raw.pop(key) for key in _STRUCTURED_KEYS & raw.keys() if _is_own(key, raw[key])}
        for spec in (*self._options.facet_columns, self._options.title_column):
            name = spec.rpartition("=")[2] if spec else None
            if name and column_key(name) not in map(column_key, raw):
                raw[name] = None  # unlike a column, a key may be absent from some objects
                self._source.note(f"Some objects have no key {name!r}.")
        document = self._columns(tuple(raw)).document(list(raw.values()))
        for key, value in own.items():
            document[key] = value | document[key] if key in document else value
        return document


def _is_own(key: str, value: object) -> bool:
    return isinstance(value, list if key in ("partial", "verdicts") else dict)


def _accept_suggestions(raw: dict[str, Any]) -> None:
    suggested: dict[str, list[str]] = {}
    for suggestion in convert(raw.get("suggestions") or [], list[Suggestion]):
        suggested.setdefault(suggestion.facet, []).append(suggestion.category)
    if isinstance(labels := raw.get("labels") or {}, dict):
        raw["labels"] = suggested | labels
