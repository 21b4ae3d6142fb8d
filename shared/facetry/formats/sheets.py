"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.paths import fold
from facetry.formats.columns import header_judge, table_records
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record
from facetry.formats.sources import Source, open_zip
from facetry.formats.tables import Judge, Line, Table, find_table


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    return table_records(open_table(source, options, header_judge(options)), source, options)


def open_table(source: Source, options: ReadOptions, judge: Judge) -> Table:
    """The sheet that is named, or the only one with a header that the judge knows."""
    if source.head(2) == b"PK":
        with open_zip(source):  # refuses what would unpack past the limit
            pass
    data = io.BytesIO(source.read())
    with _explained():
        workbook = CalamineWorkbook.from_filelike(data)
        names = _sheet_names(workbook, options.sheet)
        tables = {name: find_table(_rows(workbook, name), options, judge) for name in names}
    fitting = [name for name, table in tables.items() if table.score]
    if len(fitting) > 1:
        raise BadInput(f"The sheets {', '.join(map(repr, fitting))} all fit. Choose a --sheet.")
    for name in fitting or [name for name, table in tables.items() if table.header]:
        source.facts["sheet"] = name
        return tables[name]
    return Table([], iter(()), 0)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Some damage makes calamine panic, and that exception's class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, CalamineError | OSError)):
            raise
        if "limit exceeded" in str(error):
            raise TooLarge(f"{error}. Delete any cells far outside the table.") from None
        # Calamine has one error for every file that it cannot open, an encrypted one too.
        raise BadInput(f"It is encrypted, damaged, or not a workbook: {error}") from None


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        return [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    names = workbook.sheet_names
    choices = {str(n): name for n, name in enumerate(names, 1)} | {fold(n): n for n in names}
    if fold(wanted) not in choices:
        raise BadInput(f"There is no sheet {wanted!r}, only {', '.join(map(repr, names))}.")
    return [choices[fold(wanted)]]


def _rows(workbook: CalamineWorkbook, name: str) -> Iterator[Line]:
    """A cell that is merged down a column holds for each of its rows."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merges = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None:
        return
    rows = sheet.to_python()
    top, left = sheet.start
    for (first, column), (last, _) in merges:
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                if any(row):
                    row[column - left] = rows[first - top][column - left]
    for number, row in enumerate(rows, top + 1):
        yield number, [_tidy(cell) if type(cell) is str else cell for cell in row]


def _tidy(cell: str) -> str:
    return cell.replace("\r\n", "\n").replace("\0", "")
