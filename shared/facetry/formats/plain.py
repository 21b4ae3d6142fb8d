"""Plain text: a file is a document."""

from collections.abc import Iterator

from facetry.formats.annif import listed_subjects
from facetry.formats.decoding import read_text
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, subject_labels, whole_file
from facetry.formats.sources import Source


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    labels = subject_labels(listed_subjects(source, options), options)
    yield whole_file(source, options, read_text(source, options), labels=labels)
