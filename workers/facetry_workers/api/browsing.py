"""Faceted browsing, type-ahead, and verdicts in bulk."""

from typing import Annotated

from fastapi import Depends, Query, Response
from msgspec import Struct

from facetry.domain.fields import convert
from facetry.domain.filters import Filed, Filter, Order, metadata_conditions
from facetry.domain.verdicts import Kind
from facetry.service.search import browsing, type_ahead
from facetry.service.verdicts import Judged
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

router = collection_router("browsing")

Repeated = Annotated[list[str], Query(default_factory=list)]


class BulkVerdict(Struct, forbid_unknown_fields=True):
    filter: Filter
    path: str
    verdict: Kind
    expected: int | None = None


class CategoryMatches(Struct):
    categories: list[type_ahead.CategoryMatch]


def _filter(
    category: Repeated,
    unfiled: Repeated,
    metadata: Repeated,
    query: str = "",
    filed: Filed = "both",
    min_confidence: float = 0,
    max_confidence: float = 1,
) -> Filter:
    return Filter(
        categories=tuple(category),
        filed=filed,
        min_confidence=min_confidence,
        max_confidence=max_confidence,
        unfiled=tuple(unfiled),
        metadata=metadata_conditions(metadata),
        query=query,
    )


Filtered = Annotated[Filter, Depends(_filter)]


@router.get("/browse", **shapes(browsing.Page))
def browse(
    collection: str,
    runtime: Service,
    caller: Caller,
    filter: Filtered,
    order: Order | None = None,
    limit: int = 20,
    cursor: str | None = None,
    counts: bool = True,
) -> Response:
    """A page of the documents that pass a filter, with the counts of their categories."""
    page = browsing.browse(
        runtime, collection, filter, caller, order=order, limit=limit, cursor=cursor, counts=counts
    )
    return respond(page)


@router.post("/browse/verdicts", **shapes(Judged, body=BulkVerdict))
def judge_matching(collection: str, body: Body, runtime: Service, caller: Caller) -> Response:
    """Give one verdict on every document that passes a filter: on all of them, or none."""
    bulk = convert(body, BulkVerdict)
    judged = browsing.judge_matching(
        runtime, collection, bulk.filter, bulk.path, bulk.verdict, caller, expected=bulk.expected
    )
    return respond(judged)


@router.get("/browse/categories", **shapes(CategoryMatches))
def find_categories(
    collection: str,
    runtime: Service,
    caller: Caller,
    query: str = "",
    facet: str | None = None,
    limit: int = 10,
) -> Response:
    """The categories whose names begin as typed."""
    found = type_ahead.find_categories(runtime, collection, query, caller, facet=facet, limit=limit)
    return respond(CategoryMatches(found))
