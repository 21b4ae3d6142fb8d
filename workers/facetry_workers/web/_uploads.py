"""The files of a form, read as the form's options say."""

from collections.abc import Iterator

from facetry.domain.fields import convert
from facetry.formats.documents import ReadOptions, Record, read_upload
from facetry.service.exchange.importing import with_facets
from facetry_workers.web._visit import Visit

_OPTIONS = (
    *("title_column", "id_column", "separator", "folders"),
    *("format", "encoding", "delimiter", "sheet", "header_row"),
)


def uploaded_records(visit: Visit) -> Iterator[Record]:
    given: dict[str, object] = {key: visit.text(key) for key in _OPTIONS if visit.text(key)}
    given |= {key: visit.lines(key) for key in ("text_columns", "facet_columns")}
    options = with_facets(*visit.at, convert(given, ReadOptions, strict=False))
    for upload in visit.files():
        yield from read_upload(upload.filename or "", upload.file, options)
