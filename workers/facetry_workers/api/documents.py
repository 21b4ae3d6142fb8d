"""Documents, suggestions and the status."""

from typing import Annotated

from fastapi import Query, Response
from msgspec import Struct

from facetry.domain.documents import Document, parse_document
from facetry.domain.errors import NotFound
from facetry.domain.fields import checked_id, parse_batch
from facetry.domain.limits import MAX_CATEGORIES
from facetry.domain.results import Result
from facetry.domain.stored import StoredDocument
from facetry.service import intake, reading
from facetry.service.running.deliveries import times_from
from facetry.service.status import Status, status
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes
from facetry_workers.api.clock import CountsFrom

router = collection_router("documents")

Documents = Document | list[Document]


class Results(Struct):
    results: list[Result]


class Accepted(Struct, omit_defaults=True):
    accepted: list[str]
    warnings: list[str] = []


class Deleted(Struct):
    deleted: list[str]


@router.post("/documents", **shapes(Results, body=Documents, others={202: Accepted}))
def submit(
    collection: str,
    body: Body,
    runtime: Service,
    caller: Caller,
    wait: bool = True,
    counts_from: CountsFrom = None,
) -> Response:
    """Store documents and classify them. With `wait=false`, a worker classifies them later."""
    documents = parse_batch(body, parse_document, "document")
    sent_at = times_from(runtime, counts_from, len(documents))
    results = intake.submit(runtime, collection, documents, caller, sent_at=sent_at, classify=wait)
    if wait:
        return respond(Results(results))
    warnings = [f"{r.id}: {warning}" for r in results for warning in r.warnings or ()]
    return respond(Accepted([result.id for result in results], warnings), 202)


@router.post("/suggest", **shapes(Results, body=Documents))
def suggest(
    collection: str,
    body: Body,
    runtime: Service,
    top: Annotated[int, Query(ge=0, le=MAX_CATEGORIES)] = 0,
) -> Response:
    """Classify documents, and store nothing."""
    documents = parse_batch(body, parse_document, "document")
    return respond(Results(intake.suggest(runtime, collection, documents, top)))


@router.get("/documents/{id:text}", **shapes(StoredDocument))
def get_document(collection: str, id: str, runtime: Service) -> Response:
    """The stored document, with the live model's answer."""
    return respond(reading.get_document(runtime, collection, id))


@router.delete("/documents/{id:text}", **shapes(Deleted))
def delete_document(
    collection: str, id: str, runtime: Service, caller: Caller, counts_from: CountsFrom = None
) -> Response:
    """Remove the document's text, labels and suggestions. The next cycle unlearns it."""
    sent_at = times_from(runtime, counts_from, 1)
    if deleted := intake.delete(runtime, collection, [checked_id(id)], caller, sent_at=sent_at):
        return respond(Deleted(deleted))
    raise NotFound(f"There is no document {id!r}.")


@router.get("/status", **shapes(Status))
def get_status(collection: str, runtime: Service) -> Response:
    """How many documents there are, and what is left to do."""
    return respond(status(runtime, collection))
