"""Documents from files of any format, as a stream in which a bad record spoils only itself."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from facetry.formats.jsonl import read
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record
from facetry.formats.sources import named_sources, streamed_source

__all__ = ["ReadOptions", "Record", "read_documents", "read_upload"]


def read_documents(
    sources: Sequence[Path | str], options: ReadOptions | None = None
) -> Iterator[Record]:
    """Read files, folders and archives in order. `-` is standard input."""
    for source in named_sources(sources):
        yield from read(source, options or ReadOptions())


def read_upload(name: str, file: IO[bytes], options: ReadOptions | None = None) -> Iterator[Record]:
    for source in streamed_source(name, file):
        yield from read(source, options or ReadOptions())
