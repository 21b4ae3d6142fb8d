"""Annif's corpus formats. Its CSV is an ordinary table with a `subject_uris` column."""

from collections.abc import Iterator
from typing import Any

from facetry.domain.errors import BadInput
from facetry.domain.paths import join_path
from facetry.formats.cells import is_uri_list, split_labels
from facetry.formats.decoding import check_decoded, read_start, read_text
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, line_records, subject_labels
from facetry.formats.sources import Source


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    """Short texts, a line each: the text, a tab, and the URIs of its subjects."""

    def document(line: str) -> dict[str, Any]:
        check_decoded(line, source)
        text, tab, subjects = _fields(line)
        if not tab:
            raise BadInput("The line needs a tab between the text and the URIs of its subjects.")
        labels = split_labels(subjects, options.separator, options.level_separator)
        return {"text": text, "labels": subject_labels(labels or (), options)}

    # A line may lack subjects, so nothing tells a title from a document.
    first, tab, subjects = _fields(read_start(source, options).lstrip().partition("\n")[0])
    if tab and not subjects and not options.ignore_labels:
        source.note(
            f"The first line, {first[:40]!r}, has no subjects. If it is a title, delete it."
        )
    return line_records(source, options, document)


def is_short_text_corpus(start: str, lines: int) -> bool:
    return any(is_uri_list(_fields(line)[2]) for line in start.strip().splitlines()[:lines])


def _fields(line: str) -> list[str]:
    """A spreadsheet quotes some cells when it saves the file."""
    parts = line.rstrip().rpartition("\t") if "\t" in line.strip() else line.rpartition("\t")
    return [_unquoted(part.strip()) if part != "\t" else part for part in parts]


def _unquoted(cell: str) -> str:
    is_quoted = (
        len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    )
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def listed_subjects(source: Source, options: ReadOptions) -> list[str]:
    """From the file beside a text. A line is `<uri>`, a name, or both with a tab between."""
    subjects = []
    for line in read_text(source.subjects, options).splitlines() if source.subjects else ():
        first, _, rest = line.strip().partition("\t")
        name = rest.partition("\t")[0].strip()
        if first.startswith("<") and first.endswith(">"):
            subjects.append(subject(source, first[1:-1], name))
        elif first:
            subjects.append(subject(source, None, first))
    return subjects


def subject(source: Source, uri: object, name: object) -> str:
    """The URI wins. The name is remembered for collections that lack the vocabulary."""
    path = join_path([name.strip()]) if isinstance(name, str) else ""
    if not isinstance(uri, str) or not uri:
        return path
    if path:
        source.uri_names[uri] = path
    return uri


def from_json(raw: dict[str, Any], source: Source, options: ReadOptions) -> None:
    """Turn Annif's keys into a document's."""
    if "document_id" in raw and "id" not in raw:
        raw["id"] = raw.pop("document_id")
    subjects = raw.get("subjects")
    if isinstance(subjects, list) and "labels" not in raw:
        if not all(isinstance(s, dict) and ("uri" in s or "label" in s) for s in subjects):
            return
        listed = [subject(source, s.get("uri"), s.get("label")) for s in raw.pop("subjects")]
        raw["labels"] = subject_labels(listed, options)
        if "text" not in raw and "title" not in raw and isinstance(raw.get("metadata"), dict):
            raw["text"] = "\n\n".join(v for v in raw["metadata"].values() if isinstance(v, str))
