"""The HTTP door. Each public module here adds its routes through its `router`."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version

from fastapi import FastAPI

from facetry.service.runtime import Runtime
from facetry_workers import web
from facetry_workers.api import _admission, _openapi, _problems


def build_api(runtime: Runtime, is_ready: Callable[[], bool] = lambda: True) -> FastAPI:
    api = FastAPI(title="facetry", version=version("facetry"), openapi_url=None)
    api.state.runtime, api.state.is_ready = runtime, is_ready
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            api.include_router(import_module(f"{__name__}.{module.name}").router)
    api.add_middleware(_admission.Admission, runtime=runtime)
    _problems.install(api)
    _openapi.install(api)
    web.mount(api)
    return api
