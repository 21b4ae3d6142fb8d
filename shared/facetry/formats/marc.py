"""MARC 21 records, binary or XML. Subject fields are labels, and never text."""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import pymarc
from lxml import etree

from facetry.domain.errors import BadInput
from facetry.formats.annif import subject
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, failure, record, subject_labels
from facetry.formats.sources import Source
from facetry.text.xml import Element, parse_xml

_SUBJECTS = ("600", "610", "611", "630", "647", "648", "650", "651", "653", "655")
_TEXTS = {"246": "ab", "490": "a", "500": "a", "505": "at", "520": "ab"}
# Cataloguers end a heading with a full stop, which is part of it only after an initial.
_CLOSING = re.compile(r"(?:[\s,;:/=]|(?<!\b[A-Z])\.)$")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    if not source.head(5).isdigit():
        yield from xml_records(parse_xml(source.read()), source, options)
        return
    with source.open() as file:
        is_utf8 = options.encoding == "utf-8"
        reader = pymarc.MARCReader(
            cast(BinaryIO, file), hide_utf8_warnings=True, force_utf8=is_utf8
        )
        for number, entry in enumerate(reader, 1):
            where = f"{source.name}, record {number}"
            if entry is not None:
                yield record(source, where, options, _document, entry, source, options)
            elif (reader.current_chunk or b"").strip():
                reason = BadInput(f"The MARC record is damaged: {reader.current_exception}")
                yield failure(source, where, reason)


def xml_records(root: Element, source: Source, options: ReadOptions) -> Iterator[Record]:
    for element in root.iter("{*}record"):
        if element.find("{*}datafield") is not None:  # a harvest wraps each record in its own
            where = f"{source.name}:{element.sourceline}"
            yield record(source, where, options, _xml_document, element, source, options)


def _xml_document(element: Element, source: Source, options: ReadOptions) -> dict[str, Any]:
    try:
        entry = pymarc.parse_xml_to_array(io.BytesIO(etree.tostring(element, with_tail=False)))[0]
    except (pymarc.PymarcException, KeyError, ValueError) as error:
        raise BadInput(f"The MARC record is damaged: {error}") from None
    return _document(entry, source, options)


def _document(entry: pymarc.Record, source: Source, options: ReadOptions) -> dict[str, Any]:
    texts = (" ".join(f.get_subfields(*_TEXTS[f.tag])) for f in entry.get_fields(*_TEXTS))
    title = " ".join(part for f in entry.get_fields("245") for part in f.get_subfields(*"abnp"))
    subjects = [label for field in entry.get_fields(*_SUBJECTS) for label in _labels(field, source)]
    ids = [(field.data or "").strip() for field in entry.get_fields("001")]
    return {
        "id": next(filter(None, ids), None),
        "title": _trimmed(title),
        "text": "\n\n".join(filter(None, texts)),
        "labels": subject_labels(subjects, options),
    }


def _labels(field: pymarc.Field, source: Source) -> list[str]:
    """The URI in $0 where there is one, or else the main heading."""
    names = [name for part in field.get_subfields("a") if (name := _trimmed(part))]
    uris = [uri.removeprefix("(uri)").strip() for uri in field.get_subfields("0") if "://" in uri]
    if uris:
        return [subject(source, uris[0], next(iter(names), None))]
    return [subject(source, None, name) for name in names]


def _trimmed(text: str) -> str:
    return _CLOSING.sub("", text.strip()).strip()
