"""Entries and tasks that could not be processed: listed, retried and dropped.

A letter is in `facetry:dead`, or else in the outbox, where it waits for a stream consumer. Without
Redis it stays there.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from msgspec import Struct

from facetry.domain.errors import Conflict, NotFound
from facetry.domain.people import Actor
from facetry.domain.streams import DEAD, DOCUMENTS, INTAKE_QUEUE, VERDICTS
from facetry.domain.times import to_datetime
from facetry.service.running import brokers, deliveries, tallies
from facetry.service.runtime import Runtime
from facetry.store import outbox
from facetry.store.outbox import Fields

SHOWN_CHARACTERS = 2000

_IN_REDIS = re.compile(r"[0-9]{1,18}-[0-9]{1,18}")
_IN_OUTBOX = re.compile(r"[0-9]{1,18}")
_ADDED = ("stream", "entry", "error")
_VERDICT_KEYS = ("document", "facet", "category", "verdict")


class DeadLetter(Struct):
    id: str
    at: datetime | None
    stream: str
    """The stream or Celery queue that it came from."""
    entry: str
    error: str
    retryable: bool
    fields: Fields
    """The original fields. In a list, each is cut short."""


class DeadLetters(Struct):
    total: int
    letters: list[DeadLetter]
    next: str | None
    """Give this as `after` for the next page."""


def count(runtime: Runtime) -> int:
    with runtime.database.read() as conn:
        total = outbox.count(conn, DEAD)
    if runtime.settings.redis_url:
        with brokers.reaching_redis(runtime) as redis:
            total += redis.xlen(DEAD)
    return total


def listed(
    runtime: Runtime, actor: Actor, *, after: str | None = None, limit: int = 50
) -> DeadLetters:
    """Oldest first."""
    actor.require_installation()
    found = islice(_after(runtime, after), limit + 1)
    letters = [_shown(id, fields, SHOWN_CHARACTERS) for id, fields in found]
    last = letters[limit - 1].id if len(letters) > limit else None
    return DeadLetters(count(runtime), letters[:limit], last)


def get(runtime: Runtime, id: str, actor: Actor) -> DeadLetter:
    actor.require_installation()
    return _shown(id, _fields(runtime, id), None)


def retry(runtime: Runtime, ids: Sequence[str] | None, actor: Actor) -> int:
    """Queue these letters again, or with None all that can be. Each counts from its first time."""
    actor.require_installation()
    for id in ids or ():
        if not _is_retryable(_fields(runtime, id)):
            raise Conflict(f"Dead letter {id} is not something that facetry can run. Drop it.")
    retried = 0
    for id, fields in _chosen(runtime, ids):
        if _is_retryable(fields):
            # Removed last: a crash in between repeats the letter, which changes nothing.
            _send_again(runtime, fields)
            _remove(runtime, id)
            retried += 1
    return retried


def drop(runtime: Runtime, ids: Sequence[str] | None, actor: Actor) -> int:
    """Delete these letters, or with None all of them."""
    actor.require_installation()
    for id in ids or ():
        _fields(runtime, id)
    return sum(_remove(runtime, id) for id, _ in _chosen(runtime, ids))


def keep(runtime: Runtime, fields: Fields) -> None:
    """Record a letter from Celery."""
    with runtime.database.write() as conn:
        outbox.add(conn, DEAD, [printable(fields)])
    tallies.count(runtime, "failures", "celery")


def printable(fields: Fields, characters: int | None = None) -> Fields:
    def clean(text: str) -> str:
        return text[:characters].encode(errors="replace").decode()

    return {clean(key): clean(value) for key, value in fields.items()}


def _chosen(runtime: Runtime, ids: Sequence[str] | None) -> Iterator[tuple[str, Fields]]:
    if ids is not None:
        return ((id, _fields(runtime, id)) for id in dict.fromkeys(ids))
    # Only as many as there are now, since a letter that is retried may come straight back.
    return islice(_after(runtime, None), count(runtime))


def _after(runtime: Runtime, id: str | None) -> Iterator[tuple[str, Fields]]:
    """One at a time, since a letter may be very large."""
    if id and not (_IN_REDIS.fullmatch(id) or _IN_OUTBOX.fullmatch(id)):
        raise NotFound(f"There is no dead letter {id[:40]!r}.")
    number = int(id) if id and _IN_OUTBOX.fullmatch(id) else 0
    while runtime.settings.redis_url and not number:
        with brokers.reaching_redis(runtime) as redis:
            entries = redis.xrange(DEAD, f"({id}" if id else "-", count=1)
        if not entries:
            break
        id, fields = entries[0]
        yield entries[0]
    while True:
        with runtime.database.read() as conn:
            found = outbox.first_from(conn, DEAD, number + 1)
        if found is None:
            return
        number, fields = found
        yield str(number), fields


def _fields(runtime: Runtime, id: str) -> Fields:
    if _IN_OUTBOX.fullmatch(id):
        with runtime.database.read() as conn:
            if (found := outbox.first_from(conn, DEAD, int(id))) and found[0] == int(id):
                return found[1]
    elif _IN_REDIS.fullmatch(id) and runtime.settings.redis_url:
        with brokers.reaching_redis(runtime) as redis:
            for _, fields in redis.xrange(DEAD, id, id):
                return dict(fields)
    raise NotFound(f"There is no dead letter {id[:40]!r}.")


def _remove(runtime: Runtime, id: str) -> int:
    if _IN_REDIS.fullmatch(id):
        with brokers.reaching_redis(runtime) as redis:
            return int(redis.xdel(DEAD, id))
    with runtime.database.write() as conn:
        outbox.remove(conn, [int(id)])
    return 1


def _shown(id: str, fields: Fields, characters: int | None) -> DeadLetter:
    at = None
    if _IN_REDIS.fullmatch(id):
        with suppress(OverflowError):
            at = to_datetime(int(id.partition("-")[0]) * 10**6)
    shown = printable(fields, characters)
    stream, entry, error = (shown.pop(key, "") for key in _ADDED)
    return DeadLetter(id, at, stream, entry, error, _is_retryable(fields), shown)


def _is_retryable(fields: Fields) -> bool:
    if fields.get("stream") == INTAKE_QUEUE:
        return "arguments" in fields or "verdict" in fields
    return fields.get("stream") in (DOCUMENTS, VERDICTS)


def _send_again(runtime: Runtime, fields: Fields) -> None:
    if fields["stream"] == INTAKE_QUEUE:
        _send_task_again(runtime, fields)
        return
    if runtime.settings.redis_url is None:
        raise Conflict("This dead letter came from a stream. Set FACETRY_REDIS_URL to retry it.")
    again = {key: value for key, value in fields.items() if key not in _ADDED}
    if _IN_REDIS.fullmatch(entry := fields.get("entry", "")):
        milliseconds, sequence = map(int, entry.split("-"))
        again.setdefault("counts_from", str(milliseconds * 1000 + min(500 + sequence, 999)))
    with brokers.reaching_redis(runtime) as redis:
        redis.xadd(fields["stream"], brokers.as_bytes(again))


def _send_task_again(runtime: Runtime, fields: Fields) -> None:
    """Under its first id, whose receipt holds the time from which it counts."""
    if runtime.settings.broker_url is None:
        raise Conflict("This dead letter is a Celery task. Set FACETRY_REDIS_URL to retry it.")
    if "arguments" in fields:
        task, (args, kwargs) = fields["task"], json.loads(fields["arguments"])
    else:
        verdict = {key: fields[key] for key in _VERDICT_KEYS}
        task, args, kwargs = "facetry.judge", [[verdict], fields["collection"]], {}
    deliveries.forgive(runtime, fields["entry"])
    app = brokers.celery_app(runtime.settings)
    with brokers.reaching_broker(app) as connection:
        options = {"queue": INTAKE_QUEUE, "connection": connection, "ignore_result": True}
        app.send_task(task, args, kwargs, task_id=fields["entry"], **options)
