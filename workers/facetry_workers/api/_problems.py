"""Errors as `application/problem+json`."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct, json
from starlette.exceptions import HTTPException

from facetry.domain import errors

MEDIA_TYPE = "application/problem+json"

_STATUSES = {
    errors.TooLarge: 413,
    errors.BadInput: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


class Problem(Struct):
    type: str
    title: str
    status: int
    detail: str


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail.encode(errors="replace").decode()
    body = json.encode(Problem("about:blank", HTTPStatus(status).phrase, status, detail))
    return Response(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def install(api: FastAPI) -> None:
    @api.exception_handler(errors.FacetryError)
    async def refused(request: Request, error: errors.FacetryError) -> Response:
        return problem(status_of(error), str(error))

    @api.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return problem(400, " ".join(f"`{e['loc'][-1]}`: {e['msg']}." for e in error.errors()))

    @api.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @api.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> Response:
        return problem(500, "The server failed. Its log has the cause.")
