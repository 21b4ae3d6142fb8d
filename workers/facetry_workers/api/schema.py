"""The schema: edits, previews, proposals, and the reclassification that follows."""

from typing import Annotated, Any, cast

from fastapi import Query, Response
from msgspec import Struct

from facetry.domain.edits import Edit
from facetry.domain.fields import convert
from facetry.service import reclassifying, schedule
from facetry.service.collaboration import edits, previews, proposals
from facetry.service.collaboration.edits import Outcome, PastEdit
from facetry.service.collaboration.outline import Outline, outline
from facetry.service.collaboration.previews import Preview
from facetry.service.collaboration.proposals import Proposal
from facetry.service.schedule import Reclassification
from facetry.store.proposals import State
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

router = collection_router("schema")

Version = Annotated[int | None, Query(description="Refuse if the schema has changed since then.")]
Limit = Annotated[int, Query(ge=1, le=10_000)]


class Edits(Struct):
    edits: list[PastEdit]


class Proposals(Struct):
    proposals: list[Proposal]


@router.get("/schema", **shapes(Outline))
def get_schema(collection: str, runtime: Service) -> Response:
    """The facets and their categories, with all their settings."""
    return respond(outline(runtime, collection, details=True))


@router.post("/schema/edits", **shapes(Outcome, body=Edit, others={202: Outcome}))
def make_edit(
    collection: str, body: Body, runtime: Service, caller: Caller, version: Version = None
) -> Response:
    """Make an edit. A contributor's becomes a proposal, with the status 202."""
    outcome = edits.apply_edit(runtime, collection, _edit(body), caller, version=version)
    return respond(outcome, 202 if outcome.proposal else 200)


@router.get("/schema/edits", **shapes(Edits))
def edit_history(collection: str, runtime: Service, limit: Limit = 100) -> Response:
    """The edits, newest first."""
    return respond(Edits(edits.edit_history(runtime, collection, limit)))


@router.post("/schema/preview", **shapes(Preview, body=Edit))
def preview_edit(collection: str, body: Body, runtime: Service) -> Response:
    """What an edit would do. Nothing is changed."""
    return respond(previews.preview(runtime, collection, _edit(body)))


@router.get("/schema/undo", **shapes(Preview))
def preview_undo(collection: str, runtime: Service) -> Response:
    """What an undo would do."""
    return respond(previews.preview_reversal(runtime, collection, undoing=True))


@router.post("/schema/undo", **shapes(PastEdit))
def undo(collection: str, runtime: Service, caller: Caller, version: Version = None) -> Response:
    """Take back the latest edit that stands."""
    return respond(edits.undo(runtime, collection, caller, version=version))


@router.get("/schema/redo", **shapes(Preview))
def preview_redo(collection: str, runtime: Service) -> Response:
    """What a redo would do."""
    return respond(previews.preview_reversal(runtime, collection, undoing=False))


@router.post("/schema/redo", **shapes(PastEdit))
def redo(collection: str, runtime: Service, caller: Caller, version: Version = None) -> Response:
    """Make again the edit that was undone last."""
    return respond(edits.redo(runtime, collection, caller, version=version))


@router.get("/proposals", **shapes(Proposals))
def list_proposals(
    collection: str, runtime: Service, state: State = "open", limit: Limit = 1000
) -> Response:
    """Proposals, newest first."""
    return respond(Proposals(proposals.list_proposals(runtime, collection, state, limit)))


@router.get("/proposals/{number}/preview", **shapes(Preview))
def preview_proposal(collection: str, number: int, runtime: Service) -> Response:
    """What accepting it would do."""
    return respond(previews.preview_proposal(runtime, collection, number))


@router.post("/proposals/{number}/accept", **shapes(Proposal))
def accept(
    collection: str, number: int, runtime: Service, caller: Caller, version: Version = None
) -> Response:
    """Make the proposed edit, and apply the labels that waited for it."""
    return respond(proposals.accept(runtime, collection, number, caller, version=version))


@router.post("/proposals/{number}/decline", **shapes(Proposal))
def decline(
    collection: str, number: int, runtime: Service, caller: Caller, reason: str = ""
) -> Response:
    """Drop a proposal. A contributor may drop one that is theirs alone."""
    return respond(proposals.decline(runtime, collection, number, caller, reason))


@router.post("/reclassification", status_code=202, **shapes(others={202: Reclassification}))
def reclassify(
    collection: str,
    runtime: Service,
    caller: Caller,
    days: Annotated[float | None, Query(gt=0, le=36_500)] = None,
) -> Response:
    """Have the workers bring stored suggestions up to the live model: all, or the recent ones."""
    reclassifying.request(runtime, collection, caller, days)
    return respond(schedule.reclassification(runtime, collection), 202)


@router.get("/reclassification", **shapes(Reclassification))
def reclassification(collection: str, runtime: Service) -> Response:
    """How far reclassification has got."""
    return respond(schedule.reclassification(runtime, collection))


def _edit(body: object) -> Edit:
    edit: Edit = convert(body, cast(Any, Edit))
    return edit
