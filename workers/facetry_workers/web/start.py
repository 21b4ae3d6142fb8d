"""Start: from an empty collection to its first suggestions."""

from starlette.responses import Response

from facetry.domain.filters import Filter
from facetry.domain.people import Role
from facetry.service.collaboration import starting, tree
from facetry.service.search import browsing, discovery
from facetry_workers.web._rendering import counted
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()


@pages.get("start")
def start(visit: Visit) -> Response:
    return visit.show("start.html", progress=starting.progress(*visit.at), facet=tree.FIRST_FACET)


@pages.get("first-suggestions")
def first_suggestions(visit: Visit) -> Response:
    soft = Filter(filed="soft")
    page = browsing.browse(*visit.at, soft, visit.actor, order="surest", limit=3, counts=False)
    return visit.show("start.html#suggestions", page=page)


@pages.get("discover")
def discover(visit: Visit) -> Response:
    return visit.show("discover.html", facet=visit.text("facet") or tree.FIRST_FACET)


@pages.get("groups")
def groups(visit: Visit) -> Response:
    among = Filter(categories=tuple(visit.texts("within")), unfiled=tuple(visit.texts("unfiled")))
    grouping = discovery.propose_groups(
        *visit.at, among, visit.actor, groups=visit.value("groups", int), examples=5
    )
    return visit.show("discover.html#groups", grouping=grouping)


@pages.post("add-categories", Role.EDITOR)
def add_categories(visit: Visit) -> Response:
    examples: dict[str, list[str]] = {path: [] for path in visit.lines("names")}
    for key in visit.texts("group"):
        examples.setdefault(visit.text(f"name-{key}"), []).extend(visit.texts(f"example-{key}"))
    exclusive = visit.value("exclusive", bool)
    starting.add_categories(
        *visit.at, visit.text("facet"), examples, visit.actor, exclusive=exclusive
    )
    notice = f"Added {counted(len(examples), 'category', 'categories')}."
    return visit.go(visit.url("schema" if exclusive is None else "start"), notice)
