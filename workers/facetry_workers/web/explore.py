"""Explore: search, facet trees with counts, and verdicts in place and in bulk."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta
from starlette.responses import Response

from facetry.domain.filters import Filed, Filter, Order, metadata_conditions
from facetry.domain.people import Role
from facetry.domain.verdicts import Kind
from facetry.service.collaboration import bulk, tree
from facetry.service.search import browsing
from facetry_workers.web._rendering import counted
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()

Percentage = Annotated[float, Meta(ge=0, le=100)]
DONE = {"harden": "Hardened", "reject": "Rejected", "clear": "Cleared"}


@pages.get("explore")
def explore(visit: Visit) -> Response:
    order, cursor = visit.value("order", Order), visit.text("cursor")
    page = browsing.browse(*visit.at, _filter(visit), visit.actor, order=order, cursor=cursor)
    return visit.show("explore.html", page=page, trees=_trees(visit, page))


@pages.get("explore-counts")
def counts(visit: Visit) -> Response:
    page = browsing.browse(*visit.at, _filter(visit), visit.actor, limit=0)
    return visit.show("explore.html#trees", trees=_trees(visit, page))


@pages.post("bulk", Role.CONTRIBUTOR)
def judge_many(visit: Visit) -> Response:
    path, kind = visit.text("path"), visit.required("kind", Kind)
    expected = visit.value("all", int)
    documents = visit.texts("id") if expected is None else _filter(visit)
    receipt = bulk.judge_many(*visit.at, documents, path, kind, visit.actor, expected=expected)
    back = visit.again("explore", cursor=visit.text("cursor"))
    if not receipt.verdicts:
        return visit.go(back, f"Proposed {path}. An editor has to accept it.")
    notice = f"{DONE[kind]} {path} on {counted(receipt.verdicts, 'document')}."
    return visit.go(back, notice, receipt)


@pages.post("bulk-undo", Role.CONTRIBUTOR)
def take_back(visit: Visit) -> Response:
    receipt = bulk.Receipt(visit.required("since", datetime), visit.required("verdicts", int))
    bulk.take_back(*visit.at, receipt, visit.actor)
    return visit.go(visit.again("explore"), f"Took back {counted(receipt.verdicts, 'verdict')}.")


def _filter(visit: Visit) -> Filter:
    return Filter(
        categories=tuple(visit.texts("category")),
        filed=visit.value("filed", Filed, "both"),
        min_confidence=visit.value("least", Percentage, 0) / 100,
        max_confidence=visit.value("most", Percentage, 100) / 100,
        unfiled=tuple(visit.texts("unfiled")),
        metadata=metadata_conditions(visit.texts("where")),
        query=visit.text("q"),
    )


def _trees(visit: Visit, page: browsing.Page) -> list[tree.Counted]:
    return [tree.counted(f, visit.texts("category"), visit.text("wide")) for f in page.facets]
