"""The server's clock, by which a producer makes a write safe to repeat."""

from typing import Annotated

from fastapi import Query, Response
from msgspec import Struct

from facetry.domain.times import MICROSECOND
from facetry_workers.api._common import Service, collection_router, respond
from facetry_workers.api._openapi import shapes

router = collection_router("documents")

CountsFrom = Annotated[
    int | None,
    Query(
        ge=10**15,  # seconds or milliseconds would date the write to 1970, and so lose it
        description="A reading of `/clock`. The write yields to all that has happened since.",
    ),
]


class Clock(Struct):
    now: int
    """Microseconds since 1970."""


@router.get("/clock", **shapes(Clock))
async def read_clock(collection: str, runtime: Service) -> Response:
    """Read this once, and give it as `counts_from` to every attempt at a write."""
    return respond(Clock(runtime.now() // MICROSECOND))
