"""A tour of the whole service, embedded, on a sample collection."""

import logging
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import to_builtins

from facetry.domain.documents import parse_document
from facetry.domain.errors import Unavailable
from facetry.domain.people import ADMIN
from facetry.service import intake, reading
from facetry.service.settings import Settings
from facetry.service.status import status
from facetry_workers import roles
from facetry_workers.demo.sample import NEW_TOPIC, sample_documents

SHOWN = 6
VERDICTS = 3
PATIENCE_SECONDS = 300


def run(collection: str, port: int, *, keep_serving: bool) -> None:
    logging.basicConfig(level=logging.ERROR)
    _say("Starting the service. The first run compiles its inner loops, which takes a while.")
    with (
        TemporaryDirectory(prefix="facetry-demo-", ignore_cleanup_errors=True) as folder,
        roles.service(Settings(data=Path(folder)), "127.0.0.1", port) as running,
    ):
        _Tour(running, collection).take()
        if keep_serving:
            _say(f"\nServing on {running.url} until Ctrl-C. In another terminal, try:")
            _say(f"  FACETRY_DATA={folder} facetry suggest --text 'Invert a square matrix.'")
            running.offer_link(collection)
            running.wait()
    roles.leave()


class _Tour:
    def __init__(self, running: roles.Running, collection: str) -> None:
        self.running, self.runtime, self.collection = running, running.runtime, collection

    def take(self) -> None:
        documents = sample_documents()
        novel = [d for d in documents if d["labels"]["topic"] == [NEW_TOPIC]]
        known = [d for d in documents if d not in novel]
        labelled, arriving = known[: len(known) * 2 // 3], known[len(known) * 2 // 3 :]
        self._learn(labelled)
        self._classify(arriving, novel)
        self._teach(novel[:VERDICTS], novel[VERDICTS:])

    def _learn(self, labelled: list[dict[str, Any]]) -> None:
        _say(f"\n1. Storing {len(labelled)} pages of NumPy, SciPy and scikit-learn, with labels.")
        intake.submit(self.runtime, self.collection, list(map(parse_document, labelled)), ADMIN)
        _say(f"   A worker learned them by itself: model {self._settle()} is live.")

    def _classify(self, arriving: list[dict[str, Any]], novel: list[dict[str, Any]]) -> None:
        plain = [{key: d[key] for key in ("id", "title", "text")} for d in arriving + novel]
        _say(f"\n2. Sending {len(plain)} more through the queue, without labels.")
        results = self._send("facetry.submit", plain)
        for document, result in zip(plain[:SHOWN], results, strict=False):
            _say(f"   {document['title'][:76]}\n      {_describe(result)}")

    def _teach(self, examples: list[dict[str, Any]], others: list[dict[str, Any]]) -> None:
        _say(f"\n3. A person files {len(examples)} pages under a new category, {NEW_TOPIC}.")
        before = [self._stored(document) for document in others]
        verdict = {"facet": "topic", "category": NEW_TOPIC, "verdict": "harden"}
        started = time.perf_counter()
        self._send("facetry.judge", [verdict | {"document": d["id"]} for d in examples])
        for document in examples:
            _say(f"   harden  {document['title'][:68]}")
        model = self._settle()
        _say(
            f"\n4. {time.perf_counter() - started:.1f} s later, model {model} answers differently."
        )
        after = [self._stored(document) for document in others]
        moved = [
            (old, new)
            for old, new in zip(before, after, strict=True)
            if any(suggestion["category"] == NEW_TOPIC for suggestion in new["suggestions"])
        ]
        for old, new in moved[:2]:
            _say(f"   {new['title'][:76]}")
            _say(f"      before: {_describe(old)}\n      after:  {_describe(new)}")
        _say(f"   It found {len(moved)} of the {len(others)} other pages on that subject.")

    def _send(self, task: str, batch: list[dict[str, Any]]) -> Any:
        sent = self.running.app.send_task(task, [batch], {"collection": self.collection})
        return sent.get(PATIENCE_SECONDS, interval=0.02, disable_sync_subtasks=False)

    def _stored(self, document: dict[str, Any]) -> Any:
        return to_builtins(reading.get_document(self.runtime, self.collection, document["id"]))

    def _settle(self) -> int | None:
        """Wait until the workers have nothing left to do, and return the live model."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.running.stop.wait(0.02):
            now = status(self.runtime, self.collection)
            if now.failure or time.monotonic() > deadline:
                raise Unavailable(now.failure or "The workers did not finish in time.")
            if now.model and not (now.pending or now.stale or now.unlearned_verdicts):
                return now.model
        raise KeyboardInterrupt


def _describe(result: dict[str, Any]) -> str:
    suggestions = sorted(result["suggestions"], key=lambda s: s["facet"], reverse=True)
    parts = [f"{s['facet']}: {s['category']} ({s['confidence']:.0%})" for s in suggestions]
    return ";  ".join(
        [*parts, *(f"{facet}: – ({why})" for facet, why in result["abstained"].items())]
    )


def _say(line: str) -> None:
    print(line, flush=True)
