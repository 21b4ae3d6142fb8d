"""Writing tables, as CSV, TSV or Excel. No cell that is written can run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import msgspec

from facetry.domain.errors import TooLarge
from facetry.formats.cells import cell_text, defuse

TABLE_FORMATS = ("csv", "tsv", "xlsx")
MAX_SHEET_ROWS = 2**20
MAX_SHEET_COLUMNS = 2**14
_CELL_CHARACTERS = 16_000
"""Excel holds 32,767 UTF-16 units in a cell, and a character takes up to two."""


class Column(NamedTuple):
    name: str
    rank: int = 0
    """Columns stand in this order, and within a rank as they first appear."""
    copy: int = 0
    """Tells apart columns of one name."""


Cells = Mapping[Column, object]


def write_table(rows: Iterable[Cells], file: IO[bytes], format: str) -> None:
    """The rows wait on disk, because the header is known only after the last of them."""
    columns: dict[Column, int] = {}
    with TemporaryFile() as spool:
        for cells in rows:
            spread = _spread(cells) if format == "xlsx" else cells.items()
            placed = [(columns.setdefault(c, len(columns)), _plain(v)) for c, v in spread]
            spool.write(msgspec.json.encode(placed) + b"\n")
        spool.seek(0)
        header = sorted(columns, key=lambda column: column.rank)
        order = [columns[column] for column in header]
        decoded = (dict(msgspec.json.decode(line)) for line in spool)
        table = ([cells.get(at) for at in order] for cells in decoded)
        names = [column.name for column in header]
        if format == "xlsx":
            _write_workbook(names, table, file)
        else:
            _write_delimited(names, table, file, "\t" if format == "tsv" else ",")


def _plain(value: object) -> object:
    if isinstance(value, date):
        return {"date": cell_text(value)}
    return value if isinstance(value, str | int | float | None) else str(value)


def _spread(cells: Cells) -> Iterator[tuple[Column, object]]:
    for column, value in cells.items():
        if not isinstance(value, str) or len(value) <= _CELL_CHARACTERS:
            yield column, value
            continue
        size = _CELL_CHARACTERS * (1 if max(value) > "\uffff" else 2)
        yield column, value[:size]
        for part, start in enumerate(range(size, len(value), size), 2):
            yield Column(f"{column.name} (continued {part})", 9), value[start : start + size]


def _write_delimited(
    header: list[str], rows: Iterable[list[Any]], file: IO[bytes], delimiter: str
) -> None:
    def text(value: Any) -> str:
        if isinstance(value, str):
            return defuse(value.replace("\r\n", "\n").replace("\r", "\n"))
        return value["date"] if isinstance(value, dict) else cell_text(value)

    # Without the byte-order mark, Excel reads UTF-8 as its local code page.
    stream = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(stream, delimiter=delimiter)
    writer.writerow(map(text, header))
    writer.writerows(map(text, row) for row in rows)
    stream.detach()


def _write_workbook(header: list[str], rows: Iterable[list[Any]], file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    if len(header) > MAX_SHEET_COLUMNS:
        raise TooLarge(f"A sheet holds {MAX_SHEET_COLUMNS:,} columns. Write JSON Lines instead.")
    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        # The quote prefix keeps a cell text even after someone edits it.
        as_text = workbook.add_format({"quote_prefix": True})
        as_header = workbook.add_format({"quote_prefix": True, "bold": True})
        as_date = workbook.add_format({"num_format": "yyyy-mm-dd"})
        as_time = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(header):
            sheet.set_column(at, at, 60 if name.lower() == "text" else 22)
            sheet.write_string(0, at, _unmarked(name), as_header)
        for number, row in enumerate(rows, 1):
            if number >= MAX_SHEET_ROWS:
                raise TooLarge(f"A sheet holds {MAX_SHEET_ROWS:,} rows. Write CSV instead.")
            for at, value in enumerate(row):
                if isinstance(value, dict):
                    style = as_time if "T" in value["date"] else as_date
                    sheet.write_datetime(number, at, datetime.fromisoformat(value["date"]), style)
                elif isinstance(value, str) and value:
                    sheet.write_string(number, at, _unmarked(value), as_text)
                elif isinstance(value, int | float):
                    sheet.write(number, at, value)


def _unmarked(text: str) -> str:
    """XlsxWriter would take `<r>…</r>` for its own markup, and write it unescaped."""
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
