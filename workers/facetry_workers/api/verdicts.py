"""Verdicts."""

from fastapi import Response
from msgspec import Struct

from facetry.domain.fields import parse_batch
from facetry.domain.verdicts import Verdict, parse_verdict
from facetry.service import verdicts
from facetry.service.deliveries import times_from
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes
from facetry_workers.api.clock import CountsFrom

router = collection_router("verdicts")


class Applied(Struct):
    applied: int


@router.post("/verdicts", **shapes(Applied, body=Verdict | list[Verdict]))
def judge(
    collection: str, body: Body, runtime: Service, caller: Caller, counts_from: CountsFrom = None
) -> Response:
    """Store verdicts, in order: all of them, or none."""
    given = parse_batch(body, parse_verdict, "verdict")
    sent_at = times_from(runtime, counts_from, len(given))
    verdicts.judge(runtime, collection, given, caller, sent_at=sent_at)
    return respond(Applied(len(given)))
