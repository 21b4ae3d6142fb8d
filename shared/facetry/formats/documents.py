"""Documents from files of any format, as a stream in which a bad record spoils only itself."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from facetry.domain.errors import BadInput
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, failure, record
from facetry.formats.registry import ARCHIVE, format_of, named_format, reader
from facetry.formats.sources import (
    Source,
    archived_sources,
    named_sources,
    readable,
    streamed_source,
)

__all__ = ["ReadOptions", "Record", "read_documents", "read_texts", "read_upload"]


def read_documents(
    sources: Sequence[Path | str], options: ReadOptions | None = None
) -> Iterator[Record]:
    """Read files, folders and archives in order. `-` is standard input."""
    return _read_all(named_sources(sources), options or ReadOptions())


def read_upload(name: str, file: IO[bytes], options: ReadOptions | None = None) -> Iterator[Record]:
    """Read a stream. Its name tells the format, and is never used as a path."""
    return _read_all(streamed_source(name, file, id=name), options or ReadOptions())


def read_texts(texts: Sequence[str]) -> Iterator[Record]:
    """Texts that someone typed, as records like any other."""
    source = Source("the text", "", io.BytesIO)
    return (record(source, source.name, ReadOptions(), dict, {"text": text}) for text in texts)


def _read_all(
    sources: Iterator[Source], options: ReadOptions, in_archive: bool = False
) -> Iterator[Record]:
    named_format(options)  # a wrong option is no fault of a file
    for source in sources:
        try:
            with readable():
                source.facts["format"] = format = format_of(source, options)
                if format != ARCHIVE:
                    yield from reader(format)(source, options)
                elif in_archive:
                    raise BadInput("An archive within an archive is not read. Unpack it first.")
                else:
                    yield from _read_all(archived_sources(source), options, in_archive=True)
        except BadInput as error:
            yield failure(source, source.name, error)
