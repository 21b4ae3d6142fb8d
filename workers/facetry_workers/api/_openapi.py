"""Describing routes whose bodies are msgspec types, which FastAPI cannot see."""

from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Response
from msgspec import json

from facetry_workers.api._common import Caller, respond
from facetry_workers.api._problems import MEDIA_TYPE, Problem

_MARK = "x-shape"
_shapes: list[Any] = []
"""Routes hold only a position in this list. All schemas are then made in one go, so that two
types with the same name stay apart."""


def shapes(
    answer: Any = None,
    *,
    body: Any = None,
    body_type: str = "application/json",
    text_type: str | None = None,
    others: Mapping[int, Any] | None = None,
) -> dict[str, Any]:
    """Arguments for a route's decorator: the types of its answer, its body and other answers.

    `text_type` is the media type of a page or picture that it gives beside, or instead of, JSON.
    """
    answers = {200: answer, **(others or {})}
    responses: dict[int | str, Any] = {
        status: {"description": HTTPStatus(status).phrase, "content": _content(shape)}
        for status, shape in answers.items()
        if shape is not None
    }
    if text_type:
        done = responses.setdefault(200, {"description": "OK", "content": {}})
        done["content"] |= _content(str, text_type)
    problem = _content(Problem, MEDIA_TYPE)
    responses["4XX"] = {"description": "Refused: `detail` names the cause.", "content": problem}
    responses["5XX"] = {"description": "Failed. After 503, try again.", "content": problem}
    extra = None
    if body:
        extra = {"requestBody": {"required": True, "content": _content(body, body_type)}}
    return {"responses": responses, "openapi_extra": extra, "response_class": Response}


def install(api: FastAPI) -> None:
    described = cache(lambda: _describe(api))

    @api.get("/openapi.json", tags=["operations"], **shapes(dict[str, Any]))
    def description(_: Caller) -> Response:
        """This description."""
        return respond(described())


def _content(shape: Any, media_type: str = "application/json") -> dict[str, Any]:
    _shapes.append(shape)
    return {media_type: {"schema": {_MARK: len(_shapes) - 1}}}


def _describe(api: FastAPI) -> Any:
    schemas, named = json.schema_components(_shapes, ref_template="#/components/schemas/{name}")

    def filled(node: Any) -> Any:
        if isinstance(node, dict):
            return schemas[node[_MARK]] if _MARK in node else {k: filled(node[k]) for k in node}
        return list(map(filled, node)) if isinstance(node, list) else node

    document = filled(api.openapi())
    components = document["components"]
    components.setdefault("schemas", {}).update(named)
    components["securitySchemes"]["HTTPBasic"] = {
        "type": "http",
        "scheme": "basic",
        "description": "Under /v1/ only: any user name, and the token as the password.",
    }
    _describe_documents(named)
    return document


def _describe_documents(named: dict[str, Any]) -> None:
    """Where what a producer may send differs from the type that it is parsed into."""
    sent = named["Document"]
    for schema in (sent, named["StoredDocument"]):
        del schema["properties"]["vector"]
    del sent["required"]
    sent["anyOf"] = [{"required": ["text"]}, {"required": ["title"]}]
    sent["description"] = "Keys that are not listed here go to `metadata`."
    sent["properties"]["id"] = {
        "type": ["string", "number"],
        "description": "Without it, a hash of title and text.",
    }
    paths = {"type": ["array", "string"], "items": {"type": "string"}}
    for key in ("labels", "rejected", "unknown"):
        sent["properties"][key] = {"type": ["object", "null"], "additionalProperties": paths}
