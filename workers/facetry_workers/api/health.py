"""The one route that needs no token."""

from fastapi import APIRouter, Request, Response

from facetry.domain.errors import Unavailable
from facetry_workers.api._common import Service, respond
from facetry_workers.api._openapi import shapes

router = APIRouter(tags=["operations"])


@router.get("/healthz", **shapes(dict[str, str]))
def health(request: Request, runtime: Service) -> Response:
    """200 while every role of this process is making progress, and the database answers."""
    if not request.app.state.is_ready():
        raise Unavailable("Not every role is at work.")
    try:
        runtime.all_collections()
    except Unavailable:
        raise Unavailable("The database is not available.") from None
    return respond({"status": "ready"})
