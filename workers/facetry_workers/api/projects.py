"""How a collection's facets are offered to Annif's clients."""

from fastapi import Response

from facetry.domain.fields import convert
from facetry.service.exchange import projects
from facetry.service.exchange.projects import ProjectChange, ProjectSettings
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

router = collection_router("annif")


@router.get("/projects", **shapes(list[ProjectSettings]))
def list_project_settings(collection: str, runtime: Service) -> Response:
    """Each facet's project id, and who may call it."""
    return respond(projects.settings(runtime, collection))


@router.patch("/projects", **shapes(ProjectSettings, body=ProjectChange))
def change_project_settings(
    collection: str, facet: str, body: Body, runtime: Service, caller: Caller
) -> Response:
    """Give a facet's project another id, or open its suggest calls. For admins."""
    wanted = convert(body, ProjectChange)
    return respond(projects.change_settings(runtime, collection, facet, wanted, caller))
