"""What routes share: the runtime, the caller, and JSON in and out."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from msgspec import json
from starlette.convertors import PathConvertor, register_url_convertor

from facetry.domain.errors import TooLarge, Unauthenticated
from facetry.domain.fields import decode_json
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.domain.people import Actor
from facetry.service.collaboration.people import authenticate
from facetry.service.runtime import Runtime


class _AnyText(PathConvertor):
    """`{id:text}` is `{id:path}` with line breaks: that one reads the id "a\\n" as "a"."""

    regex = "(?s:.*)"


register_url_convertor("text", _AnyText())


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


Service = Annotated[Runtime, Depends(_runtime)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _caller(request: Request, runtime: Service, bearer: _Bearer) -> Actor:
    if bearer is None:
        raise Unauthenticated("Send the header `Authorization: Bearer TOKEN`.")
    return authenticate(runtime, bearer.credentials, request.path_params.get("collection"))


Caller = Annotated[Actor, Depends(_caller)]


async def _body(request: Request, _: Caller) -> bytes:
    """Read only for a known caller, and only up to the limit."""
    return await read_body(request, MAX_BODY_BYTES)


async def read_body(request: Request, max_bytes: int) -> bytes:
    refusal = TooLarge(f"The body is over the limit of {max_bytes // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise refusal
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > max_bytes:
            raise refusal
        chunks.append(chunk)
    return b"".join(chunks)


RawBody = Annotated[bytes, Depends(_body)]


async def _json_body(body: RawBody) -> Any:
    return json_of(body)


def json_of(body: bytes) -> Any:
    return decode_json(body.removeprefix(b"\xef\xbb\xbf"), "The body")


Body = Annotated[Any, Depends(_json_body)]


def collection_router(tag: str) -> APIRouter:
    """Routes of one collection, open to whoever has a role in it."""
    prefix = "/api/collections/{collection}"
    return APIRouter(prefix=prefix, tags=[tag], dependencies=[Depends(_caller)])


def respond(data: object, status: int = 200) -> Response:
    return Response(json.encode(data), status, media_type="application/json")
