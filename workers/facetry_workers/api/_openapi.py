"""Describing routes whose bodies are msgspec types, which FastAPI cannot see."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Response
from msgspec import json

from facetry_workers.api._common import Caller, respond
from facetry_workers.api._problems import MEDIA_TYPE, Problem

_components: dict[str, Any] = {}


def shapes(
    answer: Any = None, *, body: Any = None, others: Mapping[int, Any] | None = None
) -> dict[str, Any]:
    """Arguments for a route's decorator: the types of its answer, its body and other answers."""
    answers = {200: answer, **(others or {})}
    responses: dict[int | str, Any] = {
        status: {"description": "Done.", "content": _content(shape)}
        for status, shape in answers.items()
        if shape is not None
    }
    for status in ("4XX", "5XX"):
        responses[status] = {"description": "Refused.", "content": _content(Problem, MEDIA_TYPE)}
    extra = {"requestBody": {"required": True, "content": _content(body)}} if body else None
    return {"responses": responses, "openapi_extra": extra, "response_class": Response}


def install(api: FastAPI) -> None:
    @api.get("/openapi.json", include_in_schema=False)
    def description(_: Caller) -> Response:
        document = api.openapi()
        document.setdefault("components", {}).setdefault("schemas", {}).update(_components)
        return respond(document)


def _content(shape: Any, media_type: str = "application/json") -> dict[str, Any]:
    (schema,), named = json.schema_components([shape], ref_template="#/components/schemas/{name}")
    _components.update(named)
    return {media_type: {"schema": schema}}
