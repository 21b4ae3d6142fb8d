"""XML: one document that keeps its elements, or records once their text element is named."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from facetry.domain.errors import BadInput
from facetry.formats.cells import column_key
from facetry.formats.columns import Columns
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, record, whole_file
from facetry.formats.sources import Source
from facetry.text.xml import Element, local_name, parse_xml, text_runs


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    root = parse_xml(source.read())
    if root.find(".//{*}record/{*}datafield") is not None or root.find("{*}datafield") is not None:
        from facetry.formats.marc import xml_records

        source.facts["format"] = "marc"
        yield from xml_records(root, source, options)
    elif options.text_columns:
        yield from _records(root, source, options)
    else:
        yield whole_file(source, options, etree.tostring(root, encoding="unicode"), format="xml")


def _records(root: Element, source: Source, options: ReadOptions) -> Iterator[Record]:
    """An element that holds the text is a row; its attributes and children are the columns."""
    wanted = set(map(column_key, options.text_columns))
    rows = [e for e in root.iter() if any(column_key(local_name(c)) in wanted for c in e)]
    if not rows:
        raise BadInput(f"--text-column: there is no element {options.text_columns[0]!r}.")
    header = list({name: None for row in rows for name in _fields(row)})
    columns = Columns(header, source, options)
    for row in rows:
        fields = _fields(row)
        cells = ["\n".join(fields.get(name, ())) for name in header]
        yield record(source, f"{source.name}:{row.sourceline}", options, columns.document, cells)


def _fields(row: Element) -> dict[str, list[str]]:
    fields: dict[str, Any] = {etree.QName(name).localname: [value] for name, value in row.items()}
    for child in row:
        # A bare wrapper lists several values, whereas mixed content is one running text.
        between = " " if (child.text or "").strip() else "\n"
        text = between.join(run.strip() for _, run in text_runs(child))
        fields.setdefault(local_name(child), []).append(text)
    return fields
