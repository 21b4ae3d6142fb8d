"""One verdict on many documents, with a receipt by which it can be taken back."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from facetry.domain.errors import BadInput, Conflict, TooLarge
from facetry.domain.filters import Filter
from facetry.domain.limits import MAX_BATCH
from facetry.domain.people import Actor
from facetry.domain.times import to_datetime
from facetry.domain.verdicts import Kind
from facetry.service.collaboration.history import withdraw_since
from facetry.service.runtime import Runtime
from facetry.service.search.browsing import judge_matching, verdict_at
from facetry.service.verdicts import judge


class Receipt(Struct):
    since: datetime
    verdicts: int
    """0 where a contributor's new category waits for an editor."""


def judge_many(
    runtime: Runtime,
    name: str,
    documents: Sequence[str] | Filter,
    path: str,
    kind: Kind,
    actor: Actor,
    *,
    expected: int | None = None,
) -> Receipt:
    """On the documents with these ids, or on the `expected` number that pass a filter."""
    since = to_datetime(runtime.now())
    if isinstance(documents, Filter):
        judged = judge_matching(runtime, name, documents, path, kind, actor, expected=expected)
    elif not documents:
        raise BadInput("Tick the documents first.")
    elif len(documents) > MAX_BATCH:
        raise TooLarge(f"One bulk verdict reaches at most {MAX_BATCH:,} documents.")
    else:
        judged = judge(runtime, name, [verdict_at(id, path, kind) for id in documents], actor)
    return Receipt(since, judged.applied)


def take_back(runtime: Runtime, name: str, receipt: Receipt, actor: Actor) -> None:
    """Refused once the person has given further verdicts, which would go with these."""
    since = receipt.since
    if withdraw_since(runtime, name, actor.name, since, actor, dry_run=True) != receipt.verdicts:
        raise Conflict(
            "Your verdicts have changed since, so these cannot be undone as one. "
            "Withdraw them in the history of each document."
        )
    withdraw_since(runtime, name, actor.name, since, actor)
