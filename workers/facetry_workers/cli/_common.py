"""Options and output that all commands share. Data goes to standard output, the rest to error."""

import atexit
import getpass
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

if TYPE_CHECKING:
    from facetry.domain.people import Actor
    from facetry.service.runtime import Runtime

Collection = Annotated[str, typer.Option("--collection", "-c", help="The collection to use.")]
AnyCollection = Annotated[
    str | None, typer.Option("--collection", "-c", help="No effect: this covers them all.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_MOST_FITTED_ROWS = 500
"""Fitting a table to the terminal takes a third of a millisecond a row."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text without control characters, which a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(printable(text), flush=True)


def print_json(data: object) -> None:
    """One line of JSON."""
    sys.stdout.buffer.write(msgspec.json.encode(data) + b"\n")
    sys.stdout.flush()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    cells = [list(map(_cell, row)) for row in rows]
    if len(cells) > _MOST_FITTED_ROWS:
        _print_padded([list(header), *cells], title)
        return
    columns = (Column(printable(name), overflow="fold") for name in header)
    table = Table(*columns, box=SIMPLE_HEAD, title=printable(title), title_justify="left")
    for row in cells:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 240
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def _print_padded(rows: list[list[str]], title: str) -> None:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]
    lines = ["  " + "   ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]
    show("\n".join([title, *lines, ""]))


def _cell(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))


def open_runtime() -> "Runtime":
    from facetry.service.runtime import Runtime
    from facetry.service.settings import Settings

    runtime = Runtime(Settings.from_environment())
    atexit.register(runtime.close)  # so that SQLite folds its log into the database's file
    return runtime


def local_actor() -> "Actor":
    """Whoever can run a command can open the database, and so has every right."""
    from facetry.domain.people import Actor, Role

    try:
        return Actor(getpass.getuser(), Role.ADMIN)
    except (KeyError, OSError):  # a container's user may have no name
        return Actor("admin", Role.ADMIN)
