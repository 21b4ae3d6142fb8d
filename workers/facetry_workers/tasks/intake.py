"""The Celery door: `facetry.submit` and `facetry.judge`."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from json import dumps
from typing import Any

from celery import Celery
from msgspec import to_builtins

from facetry.domain.documents import parse_document
from facetry.domain.errors import BadInput, FacetryError
from facetry.domain.fields import parse_batch
from facetry.domain.people import QUEUE
from facetry.domain.streams import INTAKE_QUEUE
from facetry.domain.verdicts import Queued, parse_verdict
from facetry.service import intake, queued_verdicts
from facetry.service.running import dead_letters, deliveries, tallies
from facetry.service.runtime import DEFAULT_COLLECTION, Runtime
from facetry_workers.outages import persevere

MAX_DELIVERIES = 4

Work = Callable[[Runtime, str, object, str, int], Any]
"""Given the collection, the batch, the task's id and the time from which it counts."""


def register(app: Celery, runtime: Runtime) -> None:
    def add(name: str, work: Work, batch_name: str) -> None:
        @app.task(name=name, bind=True, acks_late=True, shared=False, throws=(FacetryError,))  # type: ignore[untyped-decorator]
        def run(task: Any, /, *args: object, **kwargs: object) -> Any:
            started, id = time.perf_counter(), task.request.id
            try:
                at, repeated = _sign_for(runtime, id)
                batch, collection = _arguments(batch_name, args, kwargs)
                result = persevere(partial(work, runtime, collection, batch, id, at))
            except Exception as error:
                _bury(runtime, name, id, [args, kwargs], error)
                raise
            if repeated:
                persevere(partial(deliveries.forgive, runtime, id))
            tallies.count_latency(runtime, "celery", time.perf_counter() - started)
            return result

    add("facetry.submit", _submit, "documents")
    add("facetry.judge", _judge, "verdicts")


def _submit(runtime: Runtime, name: str, documents: object, _: str, at: int) -> Any:
    batch = parse_batch(documents, parse_document, "document")
    sent_at = range(at, at + len(batch))
    return to_builtins(intake.submit(runtime, name, batch, QUEUE, sent_at=sent_at))


def _judge(runtime: Runtime, name: str, given: object, task: str, at: int) -> dict[str, int]:
    batch = parse_batch(given, parse_verdict, "verdict")
    origin = {"stream": INTAKE_QUEUE, "entry": task, "collection": name}
    queued = [Queued(v, at + n, to_builtins(v) | origin) for n, v in enumerate(batch)]
    waiting = queued_verdicts.judge_queued(runtime, name, queued)
    return {"applied": len(batch) - waiting, "waiting": waiting}


def _sign_for(runtime: Runtime, task: str) -> tuple[int, bool]:
    """When the task was first delivered, and whether this is a later delivery."""
    now, attempts = runtime.now(), count()
    # During an outage the broker hands a task to one worker after another, and none has died.
    first_seen_at, number = persevere(
        lambda: deliveries.sign_for(runtime, task, now, counts=next(attempts) == 0)
    )
    if number > MAX_DELIVERIES:
        raise BadInput(f"This task was given up: {MAX_DELIVERIES} workers died while on it.")
    return first_seen_at, number > 1


def _arguments(
    batch_name: str, args: tuple[object, ...], kwargs: dict[str, object]
) -> tuple[object, str]:
    names = batch_name, "collection"
    given = dict(zip(names, args, strict=False)) | kwargs
    if len(given) != len(args) + len(kwargs) or batch_name not in given or given.keys() - names:
        raise BadInput(f"The task takes a list of {batch_name}, and optionally `collection`.")
    collection = given.get("collection")
    if not isinstance(collection, str | None):
        raise BadInput("`collection` must be a string.")
    return given[batch_name], collection or DEFAULT_COLLECTION


def _bury(runtime: Runtime, name: str, id: str, arguments: object, error: Exception) -> None:
    """The task fails as well, but its producer may never ask."""
    cause = str(error) if isinstance(error, FacetryError) else f"It raised {type(error).__name__}."
    letter = {"stream": INTAKE_QUEUE, "entry": id, "error": cause, "task": name}
    letter["arguments"] = dumps(arguments, default=str)
    persevere(partial(dead_letters.keep, runtime, letter))
