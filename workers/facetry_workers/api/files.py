"""Files in and out: documents, results and vocabularies."""

import io
from collections.abc import AsyncIterator, Callable, Iterator
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal, NamedTuple

from fastapi import Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from msgspec.structs import replace
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from facetry.domain.errors import BadInput
from facetry.domain.fields import convert
from facetry.domain.limits import MAX_CATEGORIES
from facetry.domain.people import Role
from facetry.domain.vocabulary import Changes, Edition
from facetry.formats.documents import ReadOptions, read_upload
from facetry.formats.exports import write_documents, write_results
from facetry.formats.vocabularies import read_uploaded_vocabulary
from facetry.service import reading, vocabularies
from facetry.service.importing import ImportReport, import_records, suggest_records, with_facets
from facetry_workers.api._common import Caller, RawBody, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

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
_BINARY: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}
_FORM = {
    "schema": {"type": "object", "properties": {"file": _BINARY["schema"]}, "required": ["file"]}
}


class Uploaded(NamedTuple):
    name: str
    file: IO[bytes]


async def _upload(
    request: Request,
    body: RawBody,
    name: Annotated[str | None, Query(max_length=255, description="The file's name.")] = None,
) -> AsyncIterator[Uploaded]:
    """The body itself, or the one file of a form."""
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        yield Uploaded(name or "", io.BytesIO(body))
        return

    async def chunks() -> Any:
        yield body

    try:
        form = await MultiPartParser(request.headers, chunks(), max_files=1).parse()
    except (MultiPartException, ValueError) as error:
        raise BadInput(f"The form cannot be read: {error}") from None
    try:
        part = next((value for value in form.values() if isinstance(value, UploadFile)), None)
        if part is None:
            raise BadInput("The form holds no file.")
        yield Uploaded(name or part.filename or "", part.file)
    finally:
        await form.close()


def _table_options(
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    level_separator: str | None = None,
) -> dict[str, Any]:
    return locals()


def _document_options(
    text_columns: Annotated[list[str], Query(alias="text_column", default_factory=list)],
    facet_columns: Annotated[list[str], Query(alias="facet_column", default_factory=list)],
    title_column: str | None = None,
    id_column: str | None = None,
    label_facet: str | None = None,
    folders: str | None = None,
) -> dict[str, Any]:
    return locals()


Upload = Annotated[Uploaded, Depends(_upload)]
TableOptions = Annotated[dict[str, Any], Depends(_table_options)]
DocumentOptions = Annotated[dict[str, Any], Depends(_document_options)]


def _described(answer: Any = None, *, upload: bool = False) -> dict[str, Any]:
    """Without `answer`, the route answers with a file."""
    described = shapes(answer)
    if answer is None:
        content = dict.fromkeys(_MEDIA_TYPES.values(), _BINARY)
        described["responses"][200] = {"description": "The file.", "content": content}
    if upload:
        content = {"application/octet-stream": _BINARY, "multipart/form-data": _FORM}
        described["openapi_extra"] = {"requestBody": {"required": True, "content": content}}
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


@router.post("/import", **_described(ImportReport, upload=True))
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


@router.post("/suggest/file", **_described(upload=True))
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


@router.get("/export", **_described())
def export_documents(collection: str, runtime: Service, format: ExportFormat = "jsonl") -> Response:
    """Every stored document, in a file that `import` reads back."""
    stored = reading.export(runtime, collection)
    return _download("documents", format, lambda file: write_documents(stored, file, format))


@router.post("/vocabulary", **_described(Changes, upload=True))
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


@router.get("/vocabulary", **_described())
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
