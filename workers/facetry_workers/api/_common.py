"""What routes share: the runtime, the caller, and JSON in and out."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer
from msgspec import json
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from facetry.domain.errors import TooLarge, Unauthenticated
from facetry.domain.fields import decode_json
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.domain.people import ADMIN, Actor
from facetry.service.collaboration.people import authenticate, is_admin_token
from facetry.service.runtime import Runtime


class _AnyText(PathConvertor):
    """`{id:text}` is `{id:path}` with line breaks: that one reads the id "a\\n" as "a"."""

    regex = "(?s:.*)"


register_url_convertor("text", _AnyText())


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


Service = Annotated[Runtime, Depends(_runtime)]


class _Authentication(HTTPBearer):
    """FastAPI walks a dependency's own dependencies anew at each use, so this one has none."""

    async def __call__(self, request: Request) -> Actor:  # type: ignore[override]
        runtime, token = request.app.state.runtime, bearer_token(request)
        if is_admin_token(runtime, token):
            return ADMIN  # without the database, and so without a thread
        collection = request.path_params.get("collection")
        return await run_in_threadpool(authenticate, runtime, token, collection)


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send the header `Authorization: Bearer TOKEN`.")
    return token.strip()


_CALLER = Depends(_Authentication(scheme_name="HTTPBearer"))
Caller = Annotated[Actor, _CALLER]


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


async def _json_body(request: Request, caller: Caller) -> Any:
    return json_of(await _body(request, caller))


def json_of(body: bytes) -> Any:
    return decode_json(body.removeprefix(b"\xef\xbb\xbf"), "The body")


Body = Annotated[Any, Depends(_json_body)]


def collection_router(tag: str) -> APIRouter:
    """Routes of one collection, open to whoever has a role in it."""
    prefix = "/api/collections/{collection}"
    return APIRouter(prefix=prefix, tags=[tag], dependencies=[_CALLER])


def respond(data: object, status: int = 200) -> Response:
    return Response(json.encode(data), status, media_type="application/json")
