"""What CSV files and workbooks share: rows, and a header that need not be the first of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from facetry.domain.errors import BadInput
from facetry.formats.cells import cell_text
from facetry.formats.options import ReadOptions
from facetry.formats.sources import Source

HEADER_SEARCH_ROWS = 30

Line = tuple[int, Sequence[object] | BadInput]
"""A row's number, and its cells or the reason why it has none."""
Judge = Callable[[Sequence[str]], int]
"""How many of a row's cells are headers that the caller knows. 0 if it cannot be the header."""


@dataclass
class Table:
    header: list[str]
    rows: Iterator[Line]
    """Without empty rows. Each is as wide as the header."""
    score: int
    skipped: int = 0
    """How many rows with something in them stand above the header."""
    is_set_off: bool = False
    """Whether an empty row parts those from the header, and none the first rows below it."""


def find_table(lines: Iterable[Line], options: ReadOptions, judge: Judge) -> Table:
    filled = (line for line in lines if isinstance(line[1], BadInput) or any(_texts(line)))
    start = list(islice(filled, HEADER_SEARCH_ROWS + (options.header_row or 0)))
    if options.header_row == 0:
        width = max((len(_texts(line)) for line in start), default=0)
        numbers = [str(number + 1) for number in range(width)]
        return Table(numbers, _fitted(chain(start, filled), numbers, width), width)
    if options.header_row:
        places = [at for at, (number, _) in enumerate(start) if number == options.header_row]
        if not places:
            raise BadInput(f"Row {options.header_row} is empty, so it cannot be the --header-row.")
        position = places[0]
    elif start:
        ranks = [_rank(_texts(line), judge) for line in start]
        position = ranks.index(max(ranks))
    else:
        return Table([], iter(()), 0)
    header = _texts(start[position])
    rows = _fitted(chain(start[position + 1 :], filled), header, len(header))
    gaps = [at for at in range(1, len(start)) if start[at][0] > start[at - 1][0] + 1]
    return Table(header, rows, judge(header), position, gaps[-1:] == [position])


def note_skipped(table: Table, source: Source, options: ReadOptions) -> None:
    if table.skipped and options.header_row is None:
        source.note(f"Left out {table.skipped} row(s) above the header. --header-row moves it.")


def _texts(line: Line) -> list[str]:
    return [] if isinstance(line[1], BadInput) else list(map(cell_text, line[1]))


def _rank(cells: list[str], judge: Judge) -> tuple[int, int]:
    """Among rows that are alike, the first with several cells wins: a title has one."""
    return judge(cells), min(2, sum(map(bool, cells)))


def _fitted(lines: Iterable[Line], header: list[str], width: int) -> Iterator[Line]:
    for line in lines:
        number, cells = line
        if isinstance(cells, BadInput):
            yield line
        elif len(cells) > width and any(map(cell_text, cells[width:])):
            cause = "Put a cell that holds the delimiter in double quotes, or name the --delimiter."
            yield (
                number,
                BadInput(f"The row has {len(cells)} cells and the header {width}. {cause}"),
            )
        elif len(cells) != width:
            yield number, [*cells, *[""] * width][:width]
        # Files that were joined end to end repeat their header.
        elif width == 1 or cell_text(cells[0]) != header[0] or _texts(line) != header:
            yield line
