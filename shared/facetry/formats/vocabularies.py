"""Vocabulary files in and out: SKOS, tables, Annif's TSV and plain lists of paths."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from facetry.domain.concepts import Concept
from facetry.domain.errors import BadInput
from facetry.formats import concept_tables, delimited, skos
from facetry.formats.cells import column_key, is_uri_list
from facetry.formats.decoding import read_start
from facetry.formats.options import ReadOptions
from facetry.formats.records import located
from facetry.formats.registry import binary_format
from facetry.formats.sources import Source, named_sources, readable, streamed_source
from facetry.formats.spreadsheets import TABLE_FORMATS, write_table
from facetry.formats.tables import Table

VOCABULARY_FORMATS = (*skos.SYNTAXES, *TABLE_FORMATS)
_STARTS = {
    "rdf": r"\s*<(\?xml|!--|!DOCTYPE|[\w.-]+:RDF\b|RDF\b)",
    "ttl": r"(?i)(\s*#.*\n)*\s*(@prefix\s|@base\s|prefix\s+\S*:|base\s+<|<\S+> +(a|<\S+>) )",
    "jsonld": r'\s*(\[\s*)?\{\s*"',
}
_TABLES = ("csv", "tsv", "xlsx", "xls", "ods", "sheet")
_WORDS = ("path", "name", "label", "term", "title", "category", "subcategory")
"""The headers that are also everyday words."""


def read_vocabulary(path: Path | str, options: ReadOptions | None = None) -> list[Concept]:
    if Path(path).is_dir():
        raise BadInput(f"{path} is a folder. Name the vocabulary's file.")
    return [c for source in named_sources([path]) for c in _read(source, options or ReadOptions())]


def read_uploaded_vocabulary(
    name: str, file: IO[bytes], options: ReadOptions | None = None
) -> list[Concept]:
    sources = streamed_source(name, file)
    return [concept for source in sources for concept in _read(source, options or ReadOptions())]


def write_vocabulary(
    concepts: Sequence[Concept], file: IO[bytes], format: str, scheme: str, title: str
) -> None:
    if format in TABLE_FORMATS:
        write_table(concept_tables.concept_rows(concepts), file, format)
    else:
        skos.write_concepts(concepts, file, format, scheme, title)


def _read(source: Source, options: ReadOptions) -> list[Concept]:
    try:
        with readable():
            format = _format(source, options)
            if format in skos.SYNTAXES:
                return skos.read_concepts(source, options, format)
            return concept_tables.read_concepts(_table(source, options, format), options)
    except BadInput as error:
        raise located(source.name, error) from None


def _format(source: Source, options: ReadOptions) -> str:
    named = (options.format or "").lower()
    if named and named not in (*skos.SYNTAXES, *_TABLES):
        raise BadInput(f"There is no format {named!r}. Use one of {', '.join(VOCABULARY_FORMATS)}.")
    if binary := binary_format(source):
        if binary != "sheet":
            raise BadInput(f"It is a {binary} file. A vocabulary is SKOS or a table.")
        return binary
    start = read_start(source, options)
    found = (format for format, pattern in _STARTS.items() if re.match(pattern, start))
    by_suffix = source.suffix[1:] if source.suffix[1:] in skos.SYNTAXES else "csv"
    return named or next(found, by_suffix)


def _table(source: Source, options: ReadOptions, format: str) -> Table:
    if format == "sheet":
        from facetry.formats.sheets import open_table
    else:
        open_table = delimited.open_table
        first, tab, _ = read_start(source, options).lstrip().partition("\t")
        if tab and is_uri_list(first):  # Annif's TSV, whose labels may hold commas or be `title`
            options = replace(options, delimiter="tab", header_row=0)
    judge = (lambda cells: 0) if options.header_row == 0 else concept_tables.judge_header
    table = open_table(source, replace(options, header_row=options.header_row or None), judge)
    if table.score and not options.header_row and _may_be_a_list(table, source):
        raise BadInput(
            f"{table.header[0]!r} may be the header or a category. "
            "Give its row as --header-row, or 0 if there is no header."
        )
    if table.score or not table.header:
        return table
    bare = replace(options, header_row=0)
    if is_uri_list(table.header[0]):  # Annif's columns, of which the notation is optional
        table = open_table(source, bare, judge)
        table.header = ["uri", "name", "notation", *[""] * len(table.header)][: len(table.header)]
    elif len(table.header) == 1 or source.suffix == ".txt":
        table = open_table(source, replace(bare, delimiter="none"), judge)
        table.header = ["path"]
    else:
        raise BadInput(
            f"No column is named `path`, `name`, `label_en` or `level 1`. The header is "
            f"{', '.join(repr(name[:40]) for name in table.header[:20])}. Rename one."
        )
    return table


def _may_be_a_list(table: Table, source: Source) -> bool:
    """Whether a lone header, and the title above it, could as well be entries of a plain list."""
    if len(table.header) > 1 or not table.skipped or column_key(table.header[0]) not in _WORDS:
        return False
    return source.suffix == ".txt" or not table.is_set_off
