"""Verdicts: giving them, their history, and taking them back."""

from datetime import datetime
from typing import Annotated

from fastapi import Query, Response
from msgspec import Struct

from facetry.domain.fields import convert, parse_batch
from facetry.domain.verdicts import Verdict, parse_verdict
from facetry.service import verdicts
from facetry.service.collaboration import contributing, history
from facetry.service.collaboration.contributing import Filed, Filing
from facetry.service.collaboration.history import Disputes, Entry
from facetry.service.running.deliveries import times_from
from facetry.service.verdicts import Judged
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes
from facetry_workers.api.clock import CountsFrom

router = collection_router("verdicts")


class History(Struct):
    history: list[Entry]


class Withdrawn(Struct):
    withdrawn: int


class Withdrawal(Struct, forbid_unknown_fields=True):
    person: str
    since: datetime
    dry_run: bool = False


@router.post("/verdicts", **shapes(Judged, body=Verdict | list[Verdict]))
def judge(
    collection: str, body: Body, runtime: Service, caller: Caller, counts_from: CountsFrom = None
) -> Response:
    """Store verdicts, in order: all of them, or none."""
    given = parse_batch(body, parse_verdict, "verdict")
    sent_at = times_from(runtime, counts_from, len(given))
    return respond(verdicts.judge(runtime, collection, given, caller, sent_at=sent_at))


@router.get("/verdicts", **shapes(History))
def label_history(collection: str, document: str, runtime: Service) -> Response:
    """Who said what about a document, oldest first."""
    return respond(History(history.label_history(runtime, collection, document)))


@router.delete("/verdicts", **shapes(Withdrawn))
def withdraw_verdict(
    collection: str, document: str, runtime: Service, caller: Caller, id: str | None = None
) -> Response:
    """Take back one verdict on a document: the one with this id, or else your latest."""
    history.withdraw_verdict(runtime, collection, document, caller, id)
    return respond(Withdrawn(1))


@router.post("/withdrawals", **shapes(Withdrawn, body=Withdrawal))
def withdraw_since(collection: str, body: Body, runtime: Service, caller: Caller) -> Response:
    """Take back all of one person's verdicts since a time."""
    asked = convert(body, Withdrawal)
    count = history.withdraw_since(
        runtime, collection, asked.person, asked.since, caller, dry_run=asked.dry_run
    )
    return respond(Withdrawn(count))


@router.get("/disputes", **shapes(Disputes))
def disputes(
    collection: str,
    runtime: Service,
    after: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    """Labels on which people disagree."""
    return respond(history.disputes(runtime, collection, after=after, limit=limit))


@router.post("/filings", **shapes(Filed, body=Filing))
def file_document(collection: str, body: Body, runtime: Service, caller: Caller) -> Response:
    """Approve a document's suggestions, file it elsewhere, or make a new category for it."""
    return respond(contributing.file_document(runtime, collection, convert(body, Filing), caller))
