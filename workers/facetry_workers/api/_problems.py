"""Errors as `application/problem+json`."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct, json
from starlette.exceptions import HTTPException

from facetry.domain import errors
from facetry.domain.statuses import STATUSES

MEDIA_TYPE = "application/problem+json"

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


class Problem(Struct):
    type: str
    title: str
    status: int
    detail: str


def status_of(error: Exception) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = detail.encode(errors="replace").decode()
    body = json.encode(Problem("about:blank", HTTPStatus(status).phrase, status, detail))
    return Response(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def _refusal(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """A route's dependencies may have left `refusal_headers` and a `challenge` in the state."""
    response = problem(status, detail, headers)
    response.headers.update(getattr(request.state, "refusal_headers", {}))
    if status == 401 and hasattr(request.state, "challenge"):
        response.headers["WWW-Authenticate"] = request.state.challenge
    return response


def install(api: FastAPI) -> None:
    @api.exception_handler(errors.FacetryError)
    async def refused(request: Request, error: errors.FacetryError) -> Response:
        return _refusal(request, status_of(error), str(error))

    @api.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        faults = (f"`{fault['loc'][-1]}`: {fault['msg']}." for fault in error.errors())
        return _refusal(request, 400, " ".join(faults))

    @api.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        return _refusal(request, error.status_code, error.detail, error.headers)

    @api.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> Response:
        return problem(500, "The server failed. Its log has the cause.")
