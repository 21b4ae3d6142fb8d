"""Prometheus metrics. They describe the installation, so ask any one process."""

import hmac
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from facetry.domain.people import ADMIN, Actor
from facetry.service.collaboration.people import authenticate
from facetry.service.running import operations
from facetry.service.running.operations import Activity, Overview
from facetry.service.running.tallies import LATENCY_BOUNDS
from facetry.service.runtime import Runtime
from facetry_workers.api._common import Service, bearer_token
from facetry_workers.api._openapi import shapes

router = APIRouter(tags=["operations"])

_DOORS = ("http", "stream", "celery")
_OF_COLLECTIONS: dict[str, tuple[str, Callable[[Activity], float | None]]] = {
    "stored_documents": ("Stored documents.", lambda a: a.status.documents),
    "pending_documents": ("Stored, and not yet classified.", lambda a: a.status.pending),
    "stale_documents": ("Left for reclassification.", lambda a: a.status.stale),
    "stale_age_seconds": ("The oldest stale documents' wait.", lambda a: a.stale_seconds or 0),
    "unlearned_verdicts": ("Seen by no model.", lambda a: a.status.unlearned_verdicts),
    "waiting_verdicts": ("Verdicts whose document has not come.", lambda a: a.waiting_verdicts),
    "model_version": ("The live model.", lambda a: a.status.model),
    "model_age_seconds": (
        "Since the newest model was published.",
        lambda a: a.last_cycle.age_seconds if a.last_cycle else None,
    ),
    "learning_seconds": (
        "How long the newest model took.",
        lambda a: a.last_cycle.seconds if a.last_cycle else None,
    ),
    "learning_failed": ("1 if the last cycle failed.", lambda a: a.status.failure is not None),
    "acceptance_ratio": (
        "Of the suggestions judged in the last day, the share that was hardened.",
        lambda a: a.acceptance_rate,
    ),
}
_COUNTED = {
    "documents": "Documents taken in, or classified without being stored.",
    "answers": "Documents that a model answered on arrival.",
    "abstentions": "Answers without any suggestion.",
}
_BEARER = Depends(HTTPBearer(auto_error=False))
"""Only tells the API's description that a token is needed."""


@router.get("/metrics", dependencies=[_BEARER], **shapes(text_type="text/plain"))
def metrics(request: Request, runtime: Service) -> Response:
    """In Prometheus's text format. It takes the metrics token as well as the admin token."""
    overview = operations.overview(runtime, _scraper(request, runtime))
    text = generate_latest(_Reading(overview, operations.totals(runtime)))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _scraper(request: Request, runtime: Runtime) -> Actor:
    token = bearer_token(request)
    if hmac.compare_digest(token.encode(), (runtime.settings.metrics_token or "").encode()):
        return ADMIN
    return authenticate(runtime, token, None)


class _Reading:
    def __init__(self, overview: Overview, totals: Counter[tuple[str, str]]) -> None:
        self.overview, self.totals = overview, totals

    def collect(self) -> Iterator[Metric]:
        yield from self._of_installation()
        activities = {a.status.collection: a for a in self.overview.collections}
        for name, (help, read) in _OF_COLLECTIONS.items():
            yield _gauge(name, help, "collection", {c: read(a) for c, a in activities.items()})
        for name, help in _COUNTED.items():
            yield self._counter(name, help, "collection", tuple(activities))
        yield self._counter("failures", "Dead letters made, and HTTP 500s.", "door", _DOORS)
        yield self._counter("refusals", "Answers of 429 or 503.", "door", ("http",))
        yield self._latency()

    def _of_installation(self) -> Iterator[Metric]:
        overview = self.overview
        waiting = {backlog.queue: backlog.waiting for backlog in overview.backlogs}
        yield _gauge("backlog", "Entries or tasks not yet done.", "queue", waiting)
        ages = {b.queue: b.oldest_seconds if b.waiting else 0 for b in overview.backlogs}
        yield _gauge("backlog_age_seconds", "The oldest entry's wait.", "queue", ages)
        at_work = {state.role: state.at_work for state in overview.roles}
        yield _gauge("role_at_work", "1 if it made progress in the last minute.", "role", at_work)
        for name, help, value in (
            ("dead_letters", "Dead letters that are kept.", overview.dead_letters),
            ("unpublished_entries", "Entries in the outbox.", overview.unpublished),
            ("broker_up", "1 if Redis and the broker answer.", not overview.outages),
        ):
            yield GaugeMetricFamily(f"facetry_{name}", help, value)

    def _counter(self, name: str, help: str, label: str, subjects: tuple[str, ...]) -> Metric:
        family = CounterMetricFamily(f"facetry_{name}", help, labels=[label])
        for subject in subjects:
            family.add_metric([subject], self.totals[name, subject])
        return family

    def _latency(self) -> Metric:
        help = "Until the answer: from an entry's id, or from the start of a request or task."
        family = HistogramMetricFamily("facetry_latency_seconds", help, labels=["door"])
        bounds = [*map(str, LATENCY_BOUNDS), "+Inf"]
        for door in _DOORS:
            counts = accumulate(self.totals[f"latency {n}", door] for n in range(len(bounds)))
            seconds = self.totals["microseconds", door] / 1e6
            family.add_metric([door], list(zip(bounds, counts, strict=True)), seconds)
        return family


def _gauge(name: str, help: str, label: str, values: Mapping[str, float | None]) -> Metric:
    family = GaugeMetricFamily(f"facetry_{name}", help, labels=[label])
    for subject, value in values.items():
        if value is not None:
            family.add_metric([subject], value)
    return family
