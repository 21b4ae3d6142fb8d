"""The installation's overview and its dead letters. All of it needs the admin token."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec import Struct

from facetry.domain.errors import BadInput
from facetry.domain.fields import convert
from facetry.service.running import dead_letters, operations
from facetry.service.running.dead_letters import DeadLetter, DeadLetters
from facetry.service.running.operations import Overview
from facetry_workers.api._common import Body, Caller, Service, respond
from facetry_workers.api._openapi import shapes

router = APIRouter(prefix="/api", tags=["operations"])


class ChosenLetters(Struct, forbid_unknown_fields=True):
    ids: list[str] = []
    all: bool = False


class HandledLetters(Struct):
    count: int


@router.get("/operations", **shapes(Overview))
def get_overview(runtime: Service, caller: Caller) -> Response:
    """Backlogs, roles, and each collection's throughput and last learning cycle."""
    return respond(operations.overview(runtime, caller))


@router.get("/dead-letters", **shapes(DeadLetters))
def list_dead_letters(
    runtime: Service,
    caller: Caller,
    after: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Response:
    """Oldest first, with their fields cut short."""
    return respond(dead_letters.listed(runtime, caller, after=after, limit=limit))


@router.get("/dead-letters/{id}", **shapes(DeadLetter))
def get_dead_letter(id: str, runtime: Service, caller: Caller) -> Response:
    """One letter, whole."""
    return respond(dead_letters.get(runtime, id, caller))


@router.post("/dead-letters/retry", **shapes(HandledLetters, body=ChosenLetters))
def retry_dead_letters(body: Body, runtime: Service, caller: Caller) -> Response:
    """Queue letters again. Each counts from the time when it was first sent."""
    return respond(HandledLetters(dead_letters.retry(runtime, _ids(body), caller)))


@router.post("/dead-letters/drop", **shapes(HandledLetters, body=ChosenLetters))
def drop_dead_letters(body: Body, runtime: Service, caller: Caller) -> Response:
    """Delete letters for good."""
    return respond(HandledLetters(dead_letters.drop(runtime, _ids(body), caller)))


def _ids(body: object) -> list[str] | None:
    chosen = convert(body, ChosenLetters)
    if chosen.all == bool(chosen.ids):
        raise BadInput('Send either `ids` or `"all": true`.')
    return chosen.ids or None
