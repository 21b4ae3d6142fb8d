"""Similar documents, near-duplicates, proposed categories, and comparisons."""

from typing import Any, Literal

from fastapi import Response
from fastapi.responses import HTMLResponse
from msgspec import Struct

from facetry.domain.documents import Document, parse_document
from facetry.domain.fields import checked_id, convert, parse_batch
from facetry.insight.compare import CompareOptions
from facetry.service.search import comparing, discovery, similarity
from facetry.service.search.similarity import THRESHOLD, Duplicates, Neighbour
from facetry.service.verdicts import Judged
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes
from facetry_workers.api.browsing import Filtered

router = collection_router("discovery")

Format = Literal["json", "html"]


class Neighbours(Struct):
    neighbours: list[Neighbour]


class Acceptance(Struct, forbid_unknown_fields=True):
    path: str
    examples: list[str]


@router.post("/similar", **shapes(Neighbours, body=str | Document))
def similar(
    collection: str, body: Body, runtime: Service, caller: Caller, filter: Filtered, limit: int = 10
) -> Response:
    """Documents like this one: a stored one by its id, or a document that is not stored."""
    subject = _subject(body)
    found = similarity.similar(runtime, collection, subject, caller, filter=filter, limit=limit)
    return respond(Neighbours(found))


@router.post("/duplicates", **shapes(Neighbours, body=str | Document))
def duplicates_of(
    collection: str,
    body: Body,
    runtime: Service,
    caller: Caller,
    filter: Filtered,
    limit: int = 10,
    threshold: float = THRESHOLD,
) -> Response:
    """Near-duplicates of a stored document by its id, or of a document that is not stored."""
    found = similarity.duplicates_of(
        runtime, collection, _subject(body), caller, filter=filter, limit=limit, threshold=threshold
    )
    return respond(Neighbours(found))


@router.get("/duplicates", **shapes(Duplicates))
def duplicate_groups(
    collection: str,
    runtime: Service,
    caller: Caller,
    filter: Filtered,
    limit: int = 100,
    threshold: float = THRESHOLD,
) -> Response:
    """The groups of near-duplicates among the documents that pass a filter."""
    found = similarity.duplicate_groups(
        runtime, collection, caller, filter=filter, limit=limit, threshold=threshold
    )
    return respond(found)


@router.get("/groups", **shapes(discovery.Grouping, text_type="text/html"))
def propose_groups(
    collection: str,
    runtime: Service,
    caller: Caller,
    filter: Filtered,
    groups: int | None = None,
    examples: int = 10,
    format: Format = "json",
) -> Response:
    """Proposed categories for the documents that pass a filter."""
    found = discovery.propose_groups(
        runtime, collection, filter, caller, groups=groups, examples=examples
    )
    return HTMLResponse(discovery.grouping_report(found)) if format == "html" else respond(found)


@router.post("/groups", **shapes(Judged, body=Acceptance))
def accept_group(collection: str, body: Body, runtime: Service, caller: Caller) -> Response:
    """Make a new category of a group, and harden it on the examples."""
    accepted = convert(body, Acceptance)
    judged = discovery.accept_group(runtime, collection, accepted.path, accepted.examples, caller)
    return respond(judged)


@router.post("/compare", **shapes(dict[str, Any], body=list[str | Document], text_type="text/html"))
def compare(
    collection: str,
    body: Body,
    runtime: Service,
    caller: Caller,
    terms: Literal["words", "pairs", "triplets"] = "words",
    idf: bool = True,
    stem: bool = False,
    clusters: int | None = None,
    threshold: float | None = None,
    time_limit_seconds: float = comparing.MAX_SECONDS,
    format: Format = "json",
) -> Response:
    """Compare and cluster stored documents by their ids, and documents that are not stored."""
    options = CompareOptions(
        terms=terms,
        idf=idf,
        stem=stem,
        clusters=clusters,
        threshold=threshold,
        time_limit_seconds=time_limit_seconds,
    )
    documents = parse_batch(body, _subject, "document")
    compared = comparing.compare_documents(runtime, collection, documents, options, caller)
    if format == "html":
        return HTMLResponse(compared.report())
    return respond(compared.comparison.as_json())


def _subject(raw: object) -> str | Document:
    return checked_id(raw) if isinstance(raw, str | int) else parse_document(raw)
