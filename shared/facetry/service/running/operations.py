"""How the whole installation is doing. It is read from the database and the queues, so every
process gives the same answer."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from facetry.domain.errors import Unavailable
from facetry.domain.people import Actor
from facetry.domain.streams import DOCUMENTS, GROUP, INTAKE_QUEUE, VERDICTS
from facetry.domain.times import DAY, SECOND, to_datetime
from facetry.service.running import brokers, dead_letters, tallies
from facetry.service.runtime import Runtime
from facetry.service.status import Status, status
from facetry.store import models, outbox, vitals
from facetry.store.tallies import Key, last_sighted

QUIET_SECONDS = 60
"""A role that has shown no progress for so long is missing."""


class Backlog(Struct):
    queue: str
    waiting: int
    """Entries or tasks that are not yet done."""
    oldest_seconds: float | None
    """None when nothing waits, and for Celery, whose messages carry no time."""


class Cycle(Struct):
    model: int
    at: datetime
    age_seconds: float
    seconds: float
    """How long it took."""
    full_fit: bool


class Activity(Struct):
    status: Status
    documents_last_minute: int
    documents_last_hour: int
    stale_seconds: float | None
    """How long the oldest stale documents have waited."""
    waiting_verdicts: int
    last_cycle: Cycle | None
    """The last one that published a model. `status.failure` tells of a later one that failed."""
    abstention_rate: float | None
    """The share of all answers that had no suggestion."""
    acceptance_rate: float | None
    """Of the suggestions judged in the last day, the share that was hardened."""


class RoleState(Struct):
    role: str
    quiet_seconds: float | None
    """Since any process of this role last made progress. None if none ever has."""
    at_work: bool


class Overview(Struct):
    backlogs: list[Backlog]
    unpublished: int
    """Entries in the outbox."""
    dead_letters: int | None
    """None while Redis is away."""
    roles: list[RoleState]
    collections: list[Activity]
    outages: list[str]


def overview(runtime: Runtime, actor: Actor) -> Overview:
    """An outage of Redis or of the broker is reported in the answer, and does not fail it."""
    actor.require_installation()
    backlogs, outages, dead = [], [], None
    for measure in (_stream_backlogs, _celery_backlogs):
        try:
            backlogs += measure(runtime)
        except Unavailable as error:
            outages.append(str(error))
    with suppress(Unavailable):
        dead = dead_letters.count(runtime)
    with runtime.database.read() as conn:
        unpublished = outbox.count(conn) if runtime.settings.redis_url else 0
    counts = _Counts(runtime)
    collections = [_activity(runtime, c.name, counts) for c in runtime.all_collections()]
    return Overview(backlogs, unpublished, dead, roles(runtime), collections, outages)


def activity(runtime: Runtime, name: str) -> Activity:
    """One collection's part of the overview, for anyone who may read it."""
    return _activity(runtime, name, _Counts(runtime))


def totals(runtime: Runtime) -> Counter[Key]:
    """All that has ever been counted."""
    return _Counts(runtime).totals


def roles(runtime: Runtime) -> list[RoleState]:
    """The roles that these settings call for. `sweep` needs both `beat` and a background worker."""
    settings = runtime.settings
    needed = {"stream": settings.redis_url, "intake": settings.broker_url, "sweep": True}
    with runtime.database.read() as conn:
        seen = last_sighted(conn)
    quiet = {role: _age(runtime, seen.get(role)) for role in needed if needed[role]}
    return [RoleState(role, q, q is not None and q < QUIET_SECONDS) for role, q in quiet.items()]


class _Counts:
    def __init__(self, runtime: Runtime) -> None:
        with runtime.database.read() as conn:
            self.totals = tallies.totals(conn)
            self.minute = tallies.recent(conn, runtime.now(), 60)
            self.hour = tallies.recent(conn, runtime.now(), 3600)


def _activity(runtime: Runtime, name: str, counts: _Counts) -> Activity:
    with runtime.view(name) as view:
        conn, id, name = view.conn, view.collection.id, view.collection.name
        versions = models.listed(conn, id)
        stale_since, waiting = vitals.stale_since(conn, id), vitals.waiting_verdicts(conn, id)
        judged = Counter(vitals.judged_suggestions(conn, id, runtime.now() - DAY))
    return Activity(
        status=status(runtime, name),
        documents_last_minute=counts.minute["documents", name],
        documents_last_hour=counts.hour["documents", name],
        stale_seconds=_age(runtime, stale_since),
        waiting_verdicts=waiting,
        last_cycle=_cycle(runtime, versions[0]) if versions else None,
        abstention_rate=_share(counts.totals["abstentions", name], counts.totals["answers", name]),
        acceptance_rate=_share(judged["harden"], judged["harden"] + judged["reject"]),
    )


def _cycle(runtime: Runtime, version: models.Version) -> Cycle:
    at, age = to_datetime(version.created_at), _age(runtime, version.created_at) or 0.0
    return Cycle(version.version, at, age, version.seconds, version.full_fit)


def _stream_backlogs(runtime: Runtime) -> list[Backlog]:
    if runtime.settings.redis_url is None:
        return []
    with brokers.reaching_redis(runtime) as redis:
        return [_stream_backlog(runtime, redis, stream) for stream in (DOCUMENTS, VERDICTS)]


def _stream_backlog(runtime: Runtime, redis: Any, stream: str) -> Backlog:
    length = redis.xlen(stream)
    groups = redis.xinfo_groups(stream) if length else []
    group: dict[str, Any] = next((g for g in groups if g["name"] == GROUP), {})
    pending: Any = redis.xpending(stream, GROUP) if group else {"pending": 0, "min": None}
    unread = redis.xrange(stream, f"({group['last-delivered-id']}" if group else "-", count=1)
    oldest = pending["min"] or (unread[0][0] if unread else None)
    # Redis knows the lag only from version 7 on. Before that, the length comes close.
    waiting = pending["pending"] + ((group.get("lag") or length) if unread else 0)
    since = int(oldest.partition("-")[0]) * 10**6 if oldest else None
    return Backlog(stream, min(waiting, length), _age(runtime, since))


def _celery_backlogs(runtime: Runtime) -> list[Backlog]:
    if runtime.settings.broker_url is None:
        return []
    app = brokers.celery_app(runtime.settings)
    with brokers.reaching_broker(app) as connection:
        return [Backlog(INTAKE_QUEUE, brokers.queue_length(app, connection, INTAKE_QUEUE), None)]


def _age(runtime: Runtime, since: int | None) -> float | None:
    return None if since is None else max(0.0, (runtime.now() - since) / SECOND)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
