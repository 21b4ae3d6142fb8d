"""Which column of a table holds what, and the document that a row describes."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from facetry.domain.documents import Paths
from facetry.domain.errors import BadInput
from facetry.domain.fields import convert, decode_json
from facetry.domain.paths import fold
from facetry.formats.cells import cell_text, column_key, split_labels
from facetry.formats.options import ReadOptions
from facetry.formats.records import DEFAULT_FACET, Record, failure, record
from facetry.formats.sources import Source
from facetry.formats.tables import Judge, Table, note_skipped

EXTRAS = "extras.json"
"""The column in which an export keeps whatever has no column of its own."""

EXTRA_KEYS = ("format", "language", "layers", "revision", "partial", "unknown", "verdicts")
EXPORTED = "exported"
"""In the extras: the labels of partial facets, as they were before anyone corrected them."""

ID_KEYS = ("id", "document_id", "documentid", "doc_id", "docid", "identifier")
TITLE_KEYS = ("title", "headline")
TEXT_KEYS = (
    *("text", "body", "content", "contents", "full_text", "fulltext", "abstract", "summary"),
    *("description", "message", "comment", "review", "question", "sentence"),
)
LABEL_KEYS = (
    *("label", "labels", "category", "categories", "class", "classes", "tag", "tags"),
    *("topic", "topics", "subject", "subjects", "subject_uris"),
)
_LETTER_KEYS = {"body", "message", "description"}
RESULT_PREFIXES = ("suggested", "confidence", "abstained", "candidates")
_PREFIXED = re.compile(
    rf"(labels|rejected|metadata|{'|'.join(RESULT_PREFIXES)})\.(.+)", re.I | re.S
)
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.I | re.S)
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d")


@lru_cache(maxsize=16)
def header_judge(options: ReadOptions) -> Judge:
    facets = [spec.partition("=")[2] or spec for spec in options.facet_columns]
    content = (*options.text_columns, *filter(None, [options.title_column]))
    needed = set(map(column_key, content or (*TEXT_KEYS, *TITLE_KEYS)))
    named = (*facets, *options.known_facets, options.id_column or "id")
    known = needed | {*map(column_key, named), *ID_KEYS, *TITLE_KEYS, *LABEL_KEYS}

    def judge(cells: Sequence[str]) -> int:
        keys = set(map(column_key, cells))
        return len(keys & known) if keys & needed else 0

    return judge


def table_records(table: Table, source: Source, options: ReadOptions) -> Iterator[Record]:
    if not table.header:
        return
    columns = Columns(table.header, source, options)
    note_skipped(table, source, options)
    for number, cells in table.rows:
        where = f"{source.name}:{number}"
        if isinstance(cells, BadInput):
            yield failure(source, where, cells)
        else:
            found = record(source, where, options, columns.document, cells)
            found.row = table.header, cells
            yield found


def _reject_removed(raw: dict[str, Any]) -> None:
    """In a partial facet, leaving a label out says nothing. Taking one out of its cell does."""
    for facet, before in convert(raw.pop(EXPORTED), Paths).items():
        if (now := raw.get("labels", {}).get(facet)) is None:
            continue
        kept = [fold(path) + "/" for path in now]
        removed = [path for path in before if not any(k.startswith(fold(path) + "/") for k in kept)]
        if removed:
            raw.setdefault("rejected", {}).setdefault(facet, []).extend(removed)
        if not now:
            raw["partial"] = [f for f in convert(raw.get("partial", []), list[str]) if f != facet]


class Columns:
    """The part that each column plays: as the options say, or else as its header makes obvious."""

    def __init__(self, header: Sequence[str], source: Source, options: ReadOptions) -> None:
        self._header, self._source, self._options = header, source, options
        self._free = {at: column_key(name) for at, name in enumerate(header)}
        self._continued = self._take_continued()
        self._paths: list[tuple[str, str, int]] = []
        self._metadata: dict[str, int] = {}
        self._text = [self._named(name, "--text-column") for name in options.text_columns]
        self._title = (
            self._named(options.title_column, "--title-column") if options.title_column else None
        )
        self._id = self._named(options.id_column, "--id-column") if options.id_column else None
        for spec in options.facet_columns:
            self._take_facet(spec)
        self._extras = self._obvious([EXTRAS])
        self._take_prefixed()
        self._take_obvious()
        for at in self._free:
            name = header[at] if header[at] not in ("", *self._metadata) else f"column {at + 1}"
            self._metadata[name] = at
        self._describe()

    def document(self, cells: Sequence[object]) -> dict[str, Any]:
        if self._continued:
            cells = list(cells)
            for at, first in self._continued:
                cells[first] = f"{cells[first]}{cells[at]}" if cells[at] else cells[first]
        raw = self._decoded_extras(cells)
        raw["text"] = "\n\n".join(filter(None, [cell_text(cells[at]) for at in self._text]))
        if self._title is not None and (title := cell_text(cells[self._title])):
            raw["title"] = title
        if self._id is not None and (id := cell_text(cells[self._id])):
            if _ROUNDED.fullmatch(id):
                raise BadInput(f"A spreadsheet rounded the id to {id}. Format the column as text.")
            raw["id"] = id
        self._add_paths(raw, cells)
        if EXPORTED in raw:
            _reject_removed(raw)
        for name, at in self._metadata.items():
            value = cells[at] if isinstance(cells[at], list | dict) else cell_text(cells[at])
            if value:
                raw.setdefault("metadata", {})[name] = value
        return raw

    def _decoded_extras(self, cells: Sequence[object]) -> dict[str, Any]:
        if self._extras is None or not cells[self._extras]:
            return {}
        extras = decode_json(cell_text(cells[self._extras]), f"The cell in {EXTRAS!r}")
        if type(extras) is not dict or not extras.keys() <= {*EXTRA_KEYS, EXPORTED, "metadata"}:
            raise BadInput(f"The cell in {EXTRAS!r} was changed. Restore it, or empty it.")
        convert(extras.get("metadata", {}), dict[str, Any])
        return extras

    def _add_paths(self, raw: dict[str, Any], cells: Sequence[object]) -> None:
        options = self._options
        for key, facet, at in self._paths:
            cell = cells[at]
            if not isinstance(cell, list):
                cell = split_labels(cell_text(cell), options.separator, options.level_separator)
            if cell is None:
                continue
            if key != "suggested":
                raw.setdefault(key, {}).setdefault(facet, []).extend(cell)
                if not options.separator and any("," in str(label) for label in cell):
                    self._source.note(
                        "Commas were kept within labels. To split there: --separator ,"
                    )
            elif options.accept_suggestions:
                raw.setdefault("labels", {}).setdefault(facet, list(cell))
            else:
                self._source.note("Suggestions are not labels, unless you --accept-suggestions.")

    def _named(self, name: str, option: str) -> int:
        places = [at for at, own in enumerate(self._header) if column_key(own) == column_key(name)]
        if not places and name.isdecimal() and 0 < int(name) <= len(self._header):
            places = [int(name) - 1]
        if not places:
            raise BadInput(f"{option}: there is no column {name!r}. {self._listing()}")
        return self._take_one(places, option)

    def _obvious(self, keys: Sequence[str], option: str = "--text-column") -> int | None:
        for key in keys:
            if places := [at for at, own in self._free.items() if own == key]:
                return self._take_one(places, option)
        return None

    def _take_one(self, places: list[int], option: str) -> int:
        if len(places) > 1:
            raise BadInput(
                f"Columns {places[0] + 1} and {places[1] + 1} are both named "
                f"{self._header[places[0]]!r}. Choose one by its number: {option} {places[0] + 1}"
            )
        self._free.pop(places[0], None)
        return places[0]

    def _take_continued(self) -> list[tuple[int, int]]:
        """An export spreads a text that is too long for one cell over several."""
        continued = []
        for at, name in enumerate(self._header):
            if (match := _CONTINUED.fullmatch(name)) and match[1] in self._header:
                continued.append((at, self._header.index(match[1])))
                del self._free[at]
        return continued

    def _take_facet(self, spec: str) -> None:
        facet, _, column = ("", "", spec) if spec in self._header else spec.rpartition("=")
        at = self._named(column, "--facet-column")
        prefixed = _PREFIXED.fullmatch(self._header[at])
        self._paths.append(("labels", facet or (prefixed[2] if prefixed else self._header[at]), at))

    def _take_prefixed(self) -> None:
        for at in list(self._free):
            if match := _PREFIXED.fullmatch(self._header[at]):
                del self._free[at]
                key = match[1].lower()
                if key == "metadata":
                    self._metadata[match[2]] = at
                elif key in ("labels", "rejected", "suggested"):
                    self._paths.append((key, match[2], at))

    def _take_obvious(self) -> None:
        options = self._options
        if self._id is None:
            self._id = self._obvious(ID_KEYS, "--id-column")
        if self._title is None:
            self._title = self._obvious(TITLE_KEYS, "--title-column")
        if not self._text:
            keys = ["text"] if "text" in self._free.values() else TEXT_KEYS
            self._text = sorted(at for key in keys if (at := self._obvious([key])) is not None)
        # Beside a body, `subject` is a message's title; beside a title or a text it is a label.
        if self._title is None and _LETTER_KEYS & {column_key(self._header[t]) for t in self._text}:
            self._title = self._obvious(["subject"], "--title-column")
        if not self._text and self._title is None:
            raise BadInput(
                f"No column is named `text` or the like. {self._listing()} Name the text with "
                "--text-column. If there is no header, add --header-row 0 and count from 1."
            )
        obvious = {*LABEL_KEYS, *map(column_key, options.known_facets)}
        for at, key in list(self._free.items()):
            if key in obvious and not options.facet_columns:
                facet = DEFAULT_FACET if key == "subject_uris" else self._header[at]
                self._paths.append(("labels", options.label_facet or facet, at))
                del self._free[at]
        self._paths.sort(key=lambda entry: entry[0] == "suggested")  # people's labels come first

    def _listing(self) -> str:
        return f"The header is {', '.join(repr(name[:40]) for name in self._header[:20])}."

    def _describe(self) -> None:
        parts: dict[str, list[Any]] = {"id": [self._id], "title": [self._title], "text": self._text}
        for key, facet, at in self._paths:
            parts.setdefault(f"{key} in {facet}", []).append(at)
        parts["metadata"] = list(self._metadata.values())
        for part, places in parts.items():
            if names := [repr(self._header[at]) for at in places if at is not None]:
                self._source.facts[part] = ", ".join(names[:20])
