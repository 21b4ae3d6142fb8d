"""Files in and out: documents, results and vocabularies."""

from collections.abc import Callable, Iterator
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from msgspec.structs import replace

from facetry.domain.fields import convert
from facetry.domain.limits import MAX_CATEGORIES
from facetry.domain.people import Role
from facetry.domain.vocabulary import Changes, Edition
from facetry.formats.documents import ReadOptions, read_upload
from facetry.formats.exports import write_documents, write_results
from facetry.formats.vocabularies import read_uploaded_vocabulary
from facetry.service import reading
from facetry.service.exchange import vocabularies
from facetry.service.exchange.importing import (
    ImportReport,
    import_records,
    suggest_records,
    with_facets,
)
from facetry_workers.api._common import Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes
from facetry_workers.api._uploads import BINARY, DocumentOptions, TableOptions, Upload, with_upload

router = collection_router("files")

ExportFormat = Literal["jsonl", "csv", "tsv", "xlsx"]
VocabularyFormat = Literal["ttl", "rdf", "nt", "jsonld", "csv", "tsv", "xlsx"]

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "ttl": "text/turtle",
    "rdf": "application/rdf+xml",
    "nt": "application/n-triples",
    "jsonld": "application/ld+json",
}


def _answers_with_file() -> dict[str, Any]:
    described = shapes()
    content = dict.fromkeys(_MEDIA_TYPES.values(), BINARY)
    described["responses"][200] = {"description": "The file.", "content": content}
    return described


def _download(name: str, format: str, write: Callable[[IO[bytes]], None]) -> Response:
    """The file is finished before it is sent, so that a fault still gets its status."""

    def chunks() -> Iterator[bytes]:
        with TemporaryFile() as file:
            write(file)
            file.seek(0)
            yield b""
            yield from iter(lambda: file.read(2**20), b"")

    next(body := chunks())
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return StreamingResponse(body, headers=headers, media_type=_MEDIA_TYPES[format])


@router.post("/import", **with_upload(shapes(ImportReport)))
def import_file(
    collection: str,
    upload: Upload,
    table: TableOptions,
    columns: DocumentOptions,
    runtime: Service,
    caller: Caller,
    dry_run: bool = False,
    skip_bad: bool = False,
    overrule: bool = False,
    accept_suggestions: bool = False,
) -> Response:
    """Store the documents of a file in any format. Bad input stores nothing, unless `skip_bad`."""
    options = convert(table | columns | {"accept_suggestions": accept_suggestions}, ReadOptions)
    records = read_upload(*upload, with_facets(runtime, collection, options))
    report = import_records(
        runtime, collection, records, caller, skip_bad=skip_bad, overrule=overrule, dry_run=dry_run
    )
    return respond(report)


@router.post("/suggest/file", **with_upload(_answers_with_file()))
def suggest_for_file(
    collection: str,
    upload: Upload,
    table: TableOptions,
    columns: DocumentOptions,
    runtime: Service,
    output: ExportFormat = "jsonl",
    top: Annotated[int, Query(ge=0, le=MAX_CATEGORIES)] = 0,
) -> Response:
    """Classify the documents of a file, and store nothing. In a table, rows keep their columns."""
    options = replace(convert(table | columns, ReadOptions), ignore_labels=True)
    answered = suggest_records(runtime, collection, read_upload(*upload, options), top)
    return _download("suggestions", output, lambda file: write_results(answered, file, output))


@router.get("/export", **_answers_with_file())
def export_documents(collection: str, runtime: Service, format: ExportFormat = "jsonl") -> Response:
    """Every stored document, in a file that `import` reads back."""
    stored = reading.export(runtime, collection)
    return _download("documents", format, lambda file: write_documents(stored, file, format))


@router.post("/vocabulary", **with_upload(shapes(Changes)))
def import_vocabulary(
    collection: str,
    facet: str,
    upload: Upload,
    table: TableOptions,
    runtime: Service,
    caller: Caller,
    language: str | None = None,
    closed: bool | None = None,
    keep_missing: bool = False,
    dry_run: bool = False,
) -> Response:
    """Load a vocabulary into a facet, or a newer edition of it, as one edit that can be undone."""
    caller.require(Role.EDITOR)  # before the work of reading it
    concepts = read_uploaded_vocabulary(*upload, convert(table, ReadOptions))
    edition = Edition(facet, concepts, language, closed, keep_missing)
    return respond(
        vocabularies.import_vocabulary(runtime, collection, edition, caller, dry_run=dry_run)
    )


@router.get("/vocabulary", **_answers_with_file())
def export_vocabulary(
    collection: str,
    facet: str,
    runtime: Service,
    format: VocabularyFormat = "ttl",
    base_uri: str | None = None,
) -> Response:
    """A facet as SKOS or as a table."""

    def write(file: IO[bytes]) -> None:
        vocabularies.export_vocabulary(runtime, collection, facet, file, format, base_uri)

    return _download("vocabulary", format, write)
