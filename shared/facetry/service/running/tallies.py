"""Counting what passes through. Each process counts in memory, and saves every few seconds."""

import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from facetry.domain.results import Result
from facetry.domain.times import SECOND
from facetry.service.runtime import Runtime
from facetry.store import tallies
from facetry.store.database import Connection
from facetry.store.tallies import ALL_TIME, Key

LATENCY_BOUNDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 600.0)
"""In seconds. A last bucket takes the rest."""

_PERIOD_SECONDS = 10
_SIGHTING_SECONDS = 25
"""How often an idle role says that it is at work: twice within the time that makes it missing."""
_KEPT_SECONDS = 3600


class _Unsaved:
    def __init__(self) -> None:
        self.counts: Counter[Key] = Counter()
        self.lock = threading.Lock()
        self.sighted_at: dict[str, int] = {}


def count(runtime: Runtime, name: str, subject: str, number: int = 1) -> None:
    unsaved = runtime.cache(_Unsaved)
    with unsaved.lock:
        unsaved.counts[name, subject] += number


def count_results(runtime: Runtime, collection: str, results: Sequence[Result]) -> None:
    answered = [result.suggestions for result in results if result.model]
    unsaved = runtime.cache(_Unsaved)
    with unsaved.lock:
        unsaved.counts["documents", collection] += len(results)
        unsaved.counts["answers", collection] += len(answered)
        unsaved.counts["abstentions", collection] += answered.count([])


def count_latency(runtime: Runtime, door: str, seconds: float, number: int = 1) -> None:
    count(runtime, f"latency {bisect_left(LATENCY_BOUNDS, seconds)}", door, number)
    count(runtime, "microseconds", door, number * int(max(seconds, 0) * 1e6))


def save(runtime: Runtime, roles_at_work: Sequence[str] = ()) -> None:
    """Add this process's counts to the installation's. An outage only delays them."""
    unsaved, now = runtime.cache(_Unsaved), runtime.now()
    with unsaved.lock:
        counts, unsaved.counts = +unsaved.counts, Counter()
    lately = now - _SIGHTING_SECONDS * SECOND
    if not counts and all(unsaved.sighted_at.get(role, 0) > lately for role in roles_at_work):
        return
    try:
        with runtime.database.write() as conn:
            tallies.add(conn, ALL_TIME, counts)
            documents = {key: n for key, n in counts.items() if key[0] == "documents"}
            tallies.add(conn, _period(now), documents)
            for role in sorted(roles_at_work):
                tallies.sight(conn, role, now)
    except BaseException:
        with unsaved.lock:
            unsaved.counts += counts
        raise
    unsaved.sighted_at |= dict.fromkeys(roles_at_work, now)


def forget_old(conn: Connection, now: int) -> None:
    tallies.forget_before(conn, _period(now - _KEPT_SECONDS * SECOND))


def totals(conn: Connection) -> Counter[Key]:
    return Counter(tallies.between(conn, ALL_TIME, ALL_TIME))


def recent(conn: Connection, now: int, seconds: int) -> Counter[Key]:
    """The documents of the last `seconds`, to within a period."""
    return Counter(tallies.between(conn, _period(now - seconds * SECOND) + 1, _period(now)))


def _period(time: int) -> int:
    return time // (_PERIOD_SECONDS * SECOND)
