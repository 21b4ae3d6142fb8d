"""The web app. Each public module here is one page, and adds its routes through its `pages`."""

import pkgutil
from importlib import import_module

from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from facetry.domain.errors import FacetryError
from facetry_workers.web._routing import refuse
from facetry_workers.web._security import SecurityHeaders

PREFIX = "/app"


def mount(api: FastAPI) -> None:
    """As an application of its own, so that its errors are pages and OpenAPI leaves it out."""
    routes: list[BaseRoute] = [Mount("/static", StaticFiles(packages=[(__name__, "static")]))]
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            routes += import_module(f"{__name__}.{module.name}").pages.routes
    handlers = dict.fromkeys((FacetryError, HTTPException, Exception), refuse)
    web = Starlette(
        routes=routes, middleware=[Middleware(SecurityHeaders)], exception_handlers=handlers
    )
    web.state.runtime = api.state.runtime
    api.mount(PREFIX, web)
    api.add_route("/", _front_door, include_in_schema=False)


async def _front_door(request: Request) -> Response:
    return RedirectResponse(f"{request.scope.get('root_path', '')}{PREFIX}/")
