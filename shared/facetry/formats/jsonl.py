"""JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

from facetry.domain.errors import BadInput
from facetry.domain.fields import decode_json
from facetry.formats.decoding import read_lines
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, located, record
from facetry.formats.sources import Source, named_sources


def read_objects(source: Path | str) -> Iterator[tuple[str, object]]:
    """Each JSON value of a file, with where it stands. A bad line raises `BadInput`."""
    for file in named_sources([source]):
        for number, line in enumerate(read_lines(file, ReadOptions()), 1):
            if line.strip():
                where = f"{file.name}:{number}"
                try:
                    yield where, decode_json(line, "The line")
                except BadInput as error:
                    raise located(where, error) from None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    for number, line in enumerate(read_lines(source, options), 1):
        if line.strip():
            yield record(source, f"{source.name}:{number}", options, decode_json, line, "The line")
