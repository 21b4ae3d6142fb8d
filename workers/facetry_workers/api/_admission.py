"""Bounds on the requests in hand, so that a flood neither fills memory nor starves the others."""

import asyncio
import re
import time
from collections import Counter
from contextlib import ExitStack

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facetry.domain.limits import MAX_BODY_BYTES
from facetry.domain.paths import fold
from facetry.service.running import tallies
from facetry.service.runtime import Runtime
from facetry_workers.api._problems import problem

RUNNING = 16
"""Requests at once in one lane. There are 40 threads, so a lane that is stuck leaves most free."""
WAITING = 256
WAIT_SECONDS = 10
BODY_BYTES = 2 * MAX_BODY_BYTES
"""All the large bodies in hand together."""
SMALL_BODY_BYTES = 2**20
SILENCE_SECONDS = 30

_LANE = re.compile(r"/(?:api/)?collections/[^/]+|/[^/]*")
"""Each collection has its own lane, and so has each other top-level path."""
_RETRY = {"Retry-After": "1"}
_PROBES = ("/healthz", "/metrics")


class Admission:
    """All of this runs on the event loop, so it needs no lock."""

    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self.app, self.runtime = app, runtime
        self.lanes: dict[str, asyncio.Semaphore] = {}
        self.present: Counter[str] = Counter()
        self.body_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            await self.app(scope, receive, send)
            return
        started, found = time.perf_counter(), _LANE.match(scope["path"])
        lane = fold(found[0]) if found else ""
        place = ExitStack()

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._count(message["status"], time.perf_counter() - started)
                place.close()  # or slow readers of exports could fill the lane
            await send(message)

        with place:
            if not await self._enter(lane, place):
                busy = problem(429, "Too many requests are waiting. Try again shortly.", _RETRY)
                await busy(scope, receive, answer)
                return
            body = _Body(self, scope, receive)
            try:
                await self.app(scope, body.receive, answer)
            except Exception:
                tallies.count(self.runtime, "failures", "http")
                raise
            finally:
                self.body_bytes -= body.reserved

    async def _enter(self, lane: str, place: ExitStack) -> bool:
        """Wait for a turn, and say whether it came. Closing `place` gives up what was taken."""
        if self.present[lane] >= RUNNING + WAITING:
            return False
        turns = self.lanes.setdefault(lane, asyncio.Semaphore(RUNNING))
        self.present[lane] += 1
        place.callback(self._depart, lane)
        try:
            async with asyncio.timeout(WAIT_SECONDS if turns.locked() else None):
                await turns.acquire()
        except TimeoutError:
            return False
        place.callback(turns.release)
        return True

    def _depart(self, lane: str) -> None:
        self.present[lane] -= 1
        if not self.present[lane]:
            del self.present[lane], self.lanes[lane]

    def _count(self, status: int, seconds: float) -> None:
        if status in (429, 503):
            tallies.count(self.runtime, "refusals", "http")
        elif status < 300:
            tallies.count_latency(self.runtime, "http", seconds)


class _Body:
    """Room is reserved only once a route reads the body, and so after the caller is known."""

    def __init__(self, admission: Admission, scope: Scope, receive: Receive) -> None:
        self.admission, self.source = admission, receive
        self.declared = int(dict(scope["headers"]).get(b"content-length", 0))
        self.received = self.reserved = 0
        self.complete = False

    async def receive(self) -> Message:
        if self.complete:
            return await self.source()
        self._reserve(min(max(self.declared, self.received), MAX_BODY_BYTES))
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                message = await self.source()
        except TimeoutError:
            raise HTTPException(408, f"The body stalled for {SILENCE_SECONDS} s.") from None
        self.received += len(message.get("body", b""))
        self.complete = not message.get("more_body")
        return message

    def _reserve(self, size: int) -> None:
        if size <= max(self.reserved, SMALL_BODY_BYTES):
            return
        if self.admission.body_bytes - self.reserved + size > BODY_BYTES:
            raise HTTPException(503, "Too many large bodies are in hand. Try again.", _RETRY)
        self.admission.body_bytes += size - self.reserved
        self.reserved = size
