"""A route's uploaded file, and the options that say how to read it."""

import io
from collections.abc import AsyncIterator
from typing import IO, Annotated, Any, NamedTuple

from fastapi import Depends, Query, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from facetry.domain.errors import BadInput
from facetry_workers.api._common import RawBody

BINARY: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}
_FORM = {
    "schema": {"type": "object", "properties": {"file": BINARY["schema"]}, "required": ["file"]}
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


def with_upload(described: dict[str, Any]) -> dict[str, Any]:
    """What `shapes` says of a route, with a file as its body."""
    content = {"application/octet-stream": BINARY, "multipart/form-data": _FORM}
    return described | {"openapi_extra": {"requestBody": {"required": True, "content": content}}}
