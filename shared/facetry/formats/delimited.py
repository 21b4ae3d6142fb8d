"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from facetry.domain.errors import BadInput
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.formats.cells import revive
from facetry.formats.columns import header_judge, table_records
from facetry.formats.decoding import check_decoded, read_lines, read_start
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record
from facetry.formats.sources import Source
from facetry.formats.tables import Judge, Line, Table, find_table

_ONE_COLUMN = "\x1f"
_NAMES = {_ONE_COLUMN: "none", ",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

csv.field_size_limit(MAX_BODY_BYTES)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    return table_records(open_table(source, options, header_judge(options)), source, options)


def open_table(source: Source, options: ReadOptions, judge: Judge) -> Table:
    delimiter = _named_delimiter(options) or _find_delimiter(source, options, judge)
    source.facts["delimiter"] = _NAMES.get(delimiter, delimiter)
    return find_table(_rows(read_lines(source, options), delimiter, source), options, judge)


def _named_delimiter(options: ReadOptions) -> str | None:
    by_name = {name: mark for mark, name in _NAMES.items()} | {r"\t": "\t"}
    delimiter = by_name.get(options.delimiter or "", options.delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise BadInput(f"--delimiter must be one character, or `tab`, not {delimiter!r}.")
    return delimiter


def _find_delimiter(source: Source, options: ReadOptions, judge: Judge) -> str:
    """The one that gives the best header, and then the fewest broken rows."""
    start = read_start(source, options)
    if declared := _DECLARED.match(start):
        return declared[1]

    def merit(delimiter: str) -> tuple[int, int, int]:
        table = find_table(_rows(io.StringIO(start), delimiter), options, judge)
        width = len(table.header)
        if options.header_row == 0:
            rows = [cells for _, cells in table.rows if not isinstance(cells, BadInput)]
            return sum(bool(cells[-1]) for cells in rows) * (width > 1), delimiter == "\t", width
        return table.score, -table.skipped if table.score else 0, width

    return max(_NAMES, key=merit)


def _rows(lines: Iterable[str], delimiter: str, source: Source | None = None) -> Iterator[Line]:
    taken: list[str] = []

    def watched() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(watched(), delimiter=delimiter, skipinitialspace=delimiter != " "):
            raw = "".join(taken)
            try:
                if source:
                    check_decoded(raw, source)
                if '"' not in raw or _quotes_close(taken, cells, delimiter):
                    if number > 1 or not _DECLARED.fullmatch(raw):
                        yield number, list(map(revive, cells)) if "'" in raw else cells
                elif delimiter == "\t":  # many programs write TSV without any quoting
                    yield from enumerate((line.split("\t") for line in taken), number)
                else:
                    raise BadInput('A quote opens here and never closes. Within a cell, write "".')
            except BadInput as error:
                yield number, error
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        yield number, BadInput(f"The rest cannot be read: {error}. Is a quote left open?")


def _quotes_close(lines: list[str], cells: list[str], delimiter: str) -> bool:
    """A lenient reader forgives stray quotes, but must not let one swallow the next rows."""
    if len(lines) == 1 and not cells[-1].endswith("\n"):
        return True
    tidy = (re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines)
    try:
        list(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
