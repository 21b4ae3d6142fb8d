"""The stream door. An entry is acknowledged only after its effect is committed."""

import logging
import os
import socket
import threading
import time
import uuid
from itertools import groupby, takewhile
from operator import attrgetter

from msgspec import json, to_builtins

from facetry.domain.errors import FacetryError, Unavailable
from facetry.domain.people import QUEUE
from facetry.domain.results import Result
from facetry.domain.streams import CHANGES, SUGGESTIONS
from facetry.domain.times import SECOND
from facetry.domain.verdicts import Queued
from facetry.service import intake, queued_verdicts
from facetry.service.running import deliveries, tallies
from facetry.service.running.dead_letters import printable
from facetry.service.runtime import Runtime
from facetry_workers import pulse
from facetry_workers.logs import redis_fault
from facetry_workers.outages import LONGEST_PAUSE_SECONDS, OUTAGES, persevere
from facetry_workers.stream.entries import Entry
from facetry_workers.stream.streams import INTAKE, Streams

log = logging.getLogger(__name__)

BATCH_ENTRIES = 1000
CHORE_SECONDS = 0.5
RESERVE_CHORE_SECONDS, RESERVE_PAUSE_SECONDS = 3.0, 0.05
SUSPECT_DELIVERIES = 3
"""An entry delivered so often is tried alone, since it may be what kills its consumers."""
MAX_STRIKES = 3


class Consumer:
    """One in `reserve` takes only what the others leave waiting.

    Redis deals entries to blocked consumers in turn, and a trickle is answered a third sooner by
    one process whose caches stay warm.
    """

    def __init__(
        self, runtime: Runtime, url: str, stop: threading.Event, *, reserve: bool = False
    ) -> None:
        self.runtime, self.stop, self.reserve = runtime, stop, reserve
        name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self.streams = Streams(url, name)
        self.written = {SUGGESTIONS, CHANGES}
        """The output streams that may need trimming."""

    def run(self) -> None:
        """Consume until `stop` is set, finishing the batch in hand."""
        while not self.stop.is_set():
            try:
                self.streams.join()
                self.streams.forget_gone_consumers()
                self._consume()
            except OUTAGES as error:
                log.warning("Waiting for Redis or the database: %s", redis_fault(error))
                pulse.waiting()
                self.stop.wait(LONGEST_PAUSE_SECONDS / 4)

    def _consume(self) -> None:
        chores_due, wait_ms = 0.0, None if self.reserve else int(1000 * CHORE_SECONDS / 2)
        between_chores = RESERVE_CHORE_SECONDS if self.reserve else CHORE_SECONDS
        while not self.stop.is_set():
            entries = self.streams.read(BATCH_ENTRIES, wait_ms)
            if self.reserve and not entries:
                self.stop.wait(RESERVE_PAUSE_SECONDS)
            self.process(entries)
            pulse.at_work("stream")
            if time.monotonic() >= chores_due:
                more = self._do_chores(backlog=len(entries) >= BATCH_ENTRIES // 2)
                chores_due = time.monotonic() + (0 if more else between_chores)

    def process(self, entries: list[Entry]) -> None:
        parsed = []
        for entry in entries:
            try:
                entry.parse()
                parsed.append(entry)
            except FacetryError as error:
                self._bury(entry, str(error))
        parsed.sort(key=attrgetter("collection"))
        for _, alike in groupby(parsed, attrgetter("collection", "action")):
            self._settle(list(alike))

    def _settle(self, entries: list[Entry]) -> None:
        """Apply entries of one kind together or, if that fails, each on its own."""
        try:
            results = persevere(lambda: self._apply(entries), self.stop)
        except Unavailable:
            raise
        except Exception as error:
            if len(entries) > 1:
                for entry in entries:
                    self._settle([entry])
            elif isinstance(error, FacetryError):
                self._bury(entries[0], str(error))
            else:
                log.exception("Entry %s failed, and stays pending", entries[0].id)
                self.streams.strike(entries[0], 1)
            return
        if results is None:
            self.streams.acknowledge(entries)
        else:
            self.streams.answer(entries, *results)
            self.written.update(e.destination() for e in entries if "reply_to" in e.fields)
        waited = (self.runtime.now() - entries[len(entries) // 2].at) / SECOND
        tallies.count_latency(self.runtime, "stream", waited, len(entries))

    def _apply(self, entries: list[Entry]) -> tuple[list[str], list[bytes]] | None:
        """Commit the entries' effect. Returns the documents' ids and results, if they have any."""
        runtime, name, action = self.runtime, entries[0].collection, entries[0].action
        bodies, times = [entry.body for entry in entries], [entry.at for entry in entries]
        if action == "judge":
            queued = [Queued(entry.body, entry.at, printable(entry.origin())) for entry in entries]
            queued_verdicts.judge_queued(runtime, name, queued)
            return None
        if action == "delete":
            intake.delete(runtime, name, bodies, QUEUE, sent_at=times)
            gone = (to_builtins(Result(id, None, [], {})) | {"deleted": True} for id in bodies)
            return bodies, list(map(json.encode, gone))
        if action == "suggest":
            results = intake.suggest(runtime, name, bodies)
        else:
            results = intake.submit(runtime, name, bodies, QUEUE, sent_at=times)
        return [result.id for result in results], list(map(json.encode, results))

    def _bury(self, entry: Entry, error: str) -> None:
        log.warning("Entry %s of %s is a dead letter.", entry.id, entry.stream)
        self.streams.publish([entry.dead_letter(error)])
        self.streams.acknowledge([entry])
        tallies.count(self.runtime, "failures", "stream")

    def _do_chores(self, backlog: bool) -> bool:
        """Returns whether to come back at once."""
        for stream in INTAKE:  # first, since a full Redis refuses what follows
            self.streams.trim(stream, 0)
        for stream in self.written:
            self.streams.trim(stream, self.runtime.settings.stream_length)
        self.written = {SUGGESTIONS, CHANGES}
        recovered = sum(map(self._recover, INTAKE))
        if not (backlog or recovered):
            queued_verdicts.expire_waiting(self.runtime)
        relayed = deliveries.relay(self.runtime, self.streams.publish)
        return bool(recovered or relayed)

    def _recover(self, stream: str) -> int:
        abandoned = self.streams.abandoned(stream, BATCH_ENTRIES)
        suspects = [id for id, count in abandoned.items() if count >= SUSPECT_DELIVERIES]
        self.process(self.streams.claim(stream, [id for id in abandoned if id not in suspects]))
        for id in takewhile(lambda _: not self.stop.is_set(), suspects):
            for entry in self.streams.claim(stream, [id]):
                self._try_alone(entry)
        return len(abandoned)

    def _try_alone(self, entry: Entry) -> None:
        """The strike is counted beforehand and taken back afterwards, so only a death leaves it."""
        strikes = self.streams.strike(entry, 1)
        if strikes > MAX_STRIKES:
            self._bury(entry, f"The entry was tried {MAX_STRIKES} times, and failed every time.")
            self.streams.strike(entry, -strikes)
            return
        try:
            # Others would take it over during an outage, and each would add a strike.
            with self.streams.keeping(entry):
                self.process([entry])
        finally:
            self.streams.strike(entry, -1)
