"""A document on each line, with fastText's `__label__` words anywhere in it."""

import re
from collections.abc import Iterator
from typing import Any

from facetry.domain.paths import join_path
from facetry.formats.decoding import check_decoded
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, line_records, subject_labels
from facetry.formats.sources import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    def document(line: str) -> dict[str, Any]:
        check_decoded(line, source)
        labels = _LABEL.findall(line)
        if options.level_separator:
            labels = [join_path(label.split(options.level_separator)) for label in labels]
        return {"text": _LABEL.sub("", line).strip(), "labels": subject_labels(labels, options)}

    return line_records(source, options, document)
