"""What every page uses: the state of learning, the type-ahead, and the list of collections."""

from starlette.responses import Response

from facetry.domain.people import Role
from facetry.service.collaboration import starting, tree
from facetry.service.search import type_ahead
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()


@pages.get("")
def home(visit: Visit) -> Response:
    is_begun = visit.status.documents and visit.status.model
    return visit.go(visit.url("explore" if is_begun or not visit.may("editor") else "start"))


@pages.get("pulse")
def pulse(visit: Visit) -> Response:
    return visit.show("frame.html#pulse")


@pages.get("categories")
def categories(visit: Visit) -> Response:
    typed, facet = visit.text("q"), visit.text("facet") or None
    matches = type_ahead.find_categories(*visit.at, typed, visit.actor, facet=facet, limit=8)
    new = tree.new_paths(*visit.at, typed, facet) if visit.text("create") else []
    return visit.show("categories.html#options", matches=matches, new=new)


@pages.post("collections", Role.ADMIN)
def create_collection(visit: Visit) -> Response:
    name = starting.create_collection(visit.runtime, visit.text("name"), visit.actor)
    return visit.go(visit.url("start", collection=name))
