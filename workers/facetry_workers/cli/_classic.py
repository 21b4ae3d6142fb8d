"""What the classic toolkits' commands share: whole files in, files or standard output out."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetry.domain.errors import BadInput
from facetry.formats.options import ReadOptions
from facetry_workers.cli._common import say

if TYPE_CHECKING:
    from facetry.formats.sources import Source

Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
]


@contextmanager
def opened(path: Path | str) -> Iterator["Source"]:
    """One file, gzipped or not, or `-`. A fault while it is read is reported with its name."""
    from facetry.formats.records import located
    from facetry.formats.sources import named_sources, readable

    if Path(path).is_dir():
        raise BadInput(f"{path} is a folder. Name one file.")
    for source in named_sources([path]):
        try:
            with readable():
                yield source
        except BadInput as error:
            raise located(source.name, error) from None


def read_file(path: Path | str) -> tuple[str, str]:
    """The text, and its name for messages."""
    from facetry.formats.decoding import open_text

    with opened(path) as source, open_text(source, ReadOptions()) as file:
        return file.read().lstrip("\ufeff"), source.name


def write_file(path: Path | None, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if path is None or str(path) == "-":
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        path.write_bytes(data)


@contextmanager
def warnings_said() -> Iterator[None]:
    """Library warnings as plain lines on standard error, each said once."""
    say_once = cache(say)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say_once(f"Warning: {message}")
        yield
