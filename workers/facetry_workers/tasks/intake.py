"""The Celery door: `facetry.submit` and `facetry.judge`."""

from typing import Any

from celery import Celery
from msgspec import to_builtins

from facetry.domain.documents import parse_document
from facetry.domain.errors import BadInput, FacetryError
from facetry.domain.fields import parse_batch
from facetry.domain.people import QUEUE
from facetry.domain.streams import INTAKE_QUEUE
from facetry.domain.verdicts import parse_verdict
from facetry.service import deliveries, intake, verdicts
from facetry.service.runtime import DEFAULT_COLLECTION, Runtime
from facetry.store.verdicts import Queued
from facetry_workers.outages import persevere

MAX_DELIVERIES = 4


def register(app: Celery, runtime: Runtime) -> None:
    def times(task: Any, count: int) -> range:
        """A task that is delivered again counts from its first delivery."""
        first_seen_at, number = persevere(lambda: deliveries.sign_for(runtime, task.request.id))
        if number > MAX_DELIVERIES:
            raise BadInput(f"This task was given up: {MAX_DELIVERIES} workers died while on it.")
        return range(first_seen_at, first_seen_at + count)

    def submit(task: Any, documents: object, collection: object = DEFAULT_COLLECTION) -> Any:
        batch, name = parse_batch(documents, parse_document, "document"), _name(collection)
        sent_at = times(task, len(batch))
        return to_builtins(
            persevere(lambda: intake.submit(runtime, name, batch, QUEUE, sent_at=sent_at))
        )

    def judge(task: Any, given: object, collection: object = DEFAULT_COLLECTION) -> dict[str, int]:
        batch, name = parse_batch(given, parse_verdict, "verdict"), _name(collection)
        origin = {"stream": INTAKE_QUEUE, "entry": str(task.request.id), "collection": name}
        queued = [
            Queued(verdict, at, to_builtins(verdict) | origin)
            for verdict, at in zip(batch, times(task, len(batch)), strict=True)
        ]
        waiting = persevere(lambda: verdicts.judge_queued(runtime, name, queued))
        return {"applied": len(batch) - waiting, "waiting": waiting}

    for task in (submit, judge):
        name = f"facetry.{task.__name__}"
        app.task(task, name=name, bind=True, acks_late=True, shared=False, throws=(FacetryError,))


def _name(collection: object) -> str:
    if not isinstance(collection, str):
        raise BadInput("`collection` must be a string.")
    return collection
