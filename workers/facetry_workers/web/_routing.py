"""What comes before every page: the session, the role, the form and its token. And refusals."""

from collections.abc import Callable
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Message

from facetry.domain.errors import FacetryError, Unauthenticated
from facetry.domain.limits import MAX_BATCH, MAX_BODY_BYTES
from facetry.domain.people import Role
from facetry_workers.api._common import read_body
from facetry_workers.api._problems import status_of
from facetry_workers.web._security import HEADERS, check_form
from facetry_workers.web._visit import Visit

Page = Callable[[Visit], Response]

MAX_FILES = 5000
_MAX_STRANGERS_BYTES = 2**20


class Pages:
    """The routes of one module. A role of None opens a route to those who are not signed in."""

    def __init__(self) -> None:
        self.routes: list[Route] = []

    def get(self, path: str, role: Role | None = Role.READER) -> Callable[[Page], Page]:
        return self._adding("GET", path, role)

    def post(self, path: str, role: Role | None) -> Callable[[Page], Page]:
        return self._adding("POST", path, role)

    def _adding(self, method: str, path: str, role: Role | None) -> Callable[[Page], Page]:
        def add(page: Page) -> Page:
            async def endpoint(request: Request) -> Response:
                return await _answer(request, page, role)

            self.routes.append(Route(f"/{path}", endpoint, methods=[method]))
            return page

        return add


async def _answer(request: Request, page: Page, role: Role | None) -> Response:
    visit = request.state.visit = Visit(request)
    if role is not None:
        await run_in_threadpool(visit.identify)
        visit.actor.require(role)
    if request.method != "POST":
        return await run_in_threadpool(page, visit)
    body = await read_body(request, _MAX_STRANGERS_BYTES if role is None else MAX_BODY_BYTES)

    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    async with Request(request.scope, replay).form(
        max_files=MAX_FILES, max_fields=2 * MAX_BATCH, max_part_size=MAX_BODY_BYTES
    ) as form:
        check_form(request, form.get("csrf"))
        visit.add_form(form)
        return await run_in_threadpool(page, visit)


def refuse(request: Request, error: Exception) -> Response:
    """A page that names the cause, or for a script the cause alone."""
    visit: Visit = getattr(request.state, "visit", None) or Visit(request)
    status, message = status_of(error), "The server failed. Its log has the cause."
    if isinstance(error, HTTPException):
        status = error.status_code
        message = "There is no such page." if status in (404, 405) else error.detail
    elif isinstance(error, FacetryError):
        message = str(error).encode(errors="replace").decode()
    if visit.is_scripted:
        response: Response = PlainTextResponse(message, status)
    elif isinstance(error, Unauthenticated) and request.method != "POST":
        page = request.url.path.rpartition("/")[2]
        return visit.go(visit.url("sign-in", next=page and f"{page}?{request.url.query}"))
    else:
        response = visit.show(
            "error.html", status, heading=HTTPStatus(status).phrase, message=message
        )
    response.headers.update(HEADERS)  # an unexpected error is answered outside the middleware
    return response
