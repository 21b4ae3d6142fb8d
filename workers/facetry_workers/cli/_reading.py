"""The options of commands that read and write files, and a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from facetry.domain.fields import convert
from facetry.formats.options import ReadOptions
from facetry_workers.cli._signatures import swap_parameter

__all__ = [
    "DryRun",
    "Output",
    "ReadOptions",
    "progress",
    "reading",
    "reading_tables",
    "written_format",
]

T = TypeVar("T")

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what it would do; change nothing.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", dir_okay=False, help="A file; its extension is its format."),
]

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "format": (str, "NAME", "The files' format, if their names do not tell: csv, jsonl, text…"),
    "encoding": (str, "NAME", "The encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
    "delimiter": (str, "CHAR", "What stands between a table's columns: a character, or `tab`."),
    "sheet": (str, "NAME", "The sheet of a workbook, by name or number."),
    "header_row": (int, "N", "The row of a table's header. 0: none; columns are 1, 2, 3…"),
    "text_columns": (list[str], "COLUMN", "A column that holds text. Repeat it to join several."),
    "title_column": (str, "COLUMN", "The column that holds the title."),
    "id_column": (str, "COLUMN", "The column that holds the id."),
    "facet_columns": (list[str], "[FACET=]COLUMN", "A column that holds labels. May be repeated."),
    "separator": (str, "TEXT", "What stands between labels in a cell. Default: ; | or a new line."),
    "level_separator": (str, "TEXT", "What stands between the names of a path. Default: /"),
    "label_facet": (str, "FACET", "The facet for the labels of MARC, fastText and Annif files."),
    "folders": (str, "FACET", "Take subfolders as the categories of this facet."),
}


def reading(command: Callable[..., T]) -> Callable[..., T]:
    """Give a command the readers' options, which it receives as `options: ReadOptions`."""
    return _with_options(command, list(_OPTIONS))


def reading_tables(command: Callable[..., T]) -> Callable[..., T]:
    """As `reading`, for a file that holds no documents."""
    about_documents = ("column", "columns", "facet", "folders")
    return _with_options(command, [name for name in _OPTIONS if not name.endswith(about_documents)])


def _with_options(command: Callable[..., T], names: list[str]) -> Callable[..., T]:
    @wraps(command)
    def with_options(**arguments: Any) -> T:
        given = {name: arguments.pop(f"read_{name}") for name in names}
        fields = {name: value for name, value in given.items() if value is not None}
        return command(**arguments, options=convert(fields, ReadOptions))

    swap_parameter(with_options, "options", {f"read_{name}": _option(name) for name in names})
    return with_options


def _option(name: str) -> Any:
    kind, metavar, help = _OPTIONS[name]
    flag = "--" + name.replace("columns", "column").replace("_", "-")
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=help)]


def written_format(output: Path | None, named: str | None, formats: Sequence[str]) -> str:
    """The format that is named, or else the extension's, or else the first."""
    format = (named or (output and output.suffix) or formats[0]).lower().lstrip(".")
    if format not in formats:
        raise typer.BadParameter(f"Cannot write {format!r}. Use one of {', '.join(formats)}.")
    if format == "xlsx" and output is None and sys.stdout.isatty():
        raise typer.BadParameter("A workbook needs --output.")
    return format


def progress(
    items: Iterable[T], label: str, total: int | None = None, *, beside_output: bool = False
) -> Iterator[T]:
    """The items, counted by a bar on standard error if that is a terminal.

    With `beside_output`, the bar gives way where standard output is the terminal too.
    """
    if not sys.stderr.isatty() or (beside_output and sys.stdout.isatty()):
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=label)
