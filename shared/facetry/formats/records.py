"""What every reader yields."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from facetry.domain.documents import Document, parse_document
from facetry.domain.errors import BadInput
from facetry.domain.paths import join_path
from facetry.formats.decoding import USUAL, Encodings, read_lines
from facetry.formats.options import ReadOptions
from facetry.formats.sources import Source

DEFAULT_FACET = "subject"
"""For labels in formats that name no facet."""

_LABEL_KEYS = {"labels", "rejected", "partial", "unknown", "verdicts"}

Row = tuple[Sequence[str], Sequence[object]]
"""A table's header, and the cells of one row as the file has them."""


class Record(Struct, gc=False):
    """One document, or the reason why it could not be read."""

    where: str
    """`file:line`, or the file alone."""
    document: Document | None
    error: BadInput | None
    source: Source
    row: Row | None = None

    def required(self) -> Document:
        """The document, for a caller that stops at the first bad record."""
        if self.document is None:
            raise self.error or BadInput(self.where)
        return self.document


def located(where: str, error: BadInput) -> BadInput:
    return type(error)(f"{where}: {error}")


def failure(source: Source, where: str, error: BadInput) -> Record:
    return Record(where, None, located(where, error), source)


def record(
    source: Source, where: str, options: ReadOptions, build: Callable[..., object], *parts: Any
) -> Record:
    """The document that `build(*parts)` describes. Its fault, if any, spoils this record alone."""
    try:
        raw = build(*parts)
        if options.ignore_labels and isinstance(raw, dict):
            raw = {key: value for key, value in raw.items() if key not in _LABEL_KEYS}
        elif options.folders and source.folders and isinstance(raw, dict):
            labels = raw.get("labels") or {}
            if isinstance(labels, dict):
                raw["labels"] = {options.folders: [join_path(source.folders)]} | labels
        return Record(where, parse_document(raw), None, source)
    except BadInput as error:
        return failure(source, where, error)


def whole_file(source: Source, options: ReadOptions, text: str, **fields: object) -> Record:
    """The record of a file that is one document."""
    raw = {"id": source.id or None, "text": text.strip(), **fields}
    return record(source, source.name, options, dict, raw)


def line_records(
    source: Source,
    options: ReadOptions,
    build: Callable[[str], object],
    encodings: Encodings = USUAL,
) -> Iterator[Record]:
    """The records of a file that has a document on each line."""
    for number, line in enumerate(read_lines(source, options, encodings), 1):
        if line.strip():
            yield record(source, f"{source.name}:{number}", options, build, line)


def subject_labels(subjects: Sequence[str], options: ReadOptions) -> dict[str, list[str]] | None:
    """A record without subjects has not been catalogued, so its facet stays unknown."""
    facet = options.label_facet or DEFAULT_FACET
    return {facet: list(dict.fromkeys(subjects))} if subjects else None
