"""Repeating a request without repeating its effect.

After a fault, nobody knows whether a write arrived. So each write is dated once, by the server's
clock, and every attempt carries that date. The server lets no write undo a later one.
"""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from facetry.domain.errors import Unavailable

log = logging.getLogger("facetry.client")

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 2.0

T = TypeVar("T")
R = TypeVar("R")


class Sender:
    def __init__(self, clock: Callable[[], int], patience_seconds: float) -> None:
        self.clock, self.patience_seconds = clock, patience_seconds
        self._next, self._lock = 0, threading.Lock()

    def read(self, attempt: Callable[..., R], *arguments: Any) -> R:
        return self._persist(lambda: attempt(*arguments), time.monotonic())

    def write(self, attempt: Callable[[T, int], R], payload: T, count: int) -> R:
        """The payload's `count` items are dated a microsecond apart."""
        began = time.monotonic()

        def time_at_beginning() -> int:
            # If the server was away, the write still dates from when it was asked for.
            waited = int((time.monotonic() - began) * 1e6)
            return self.clock() - waited

        reading = self._persist(time_at_beginning, began)
        with self._lock:
            # Our own writes keep their order, even between servers whose clocks differ.
            counts_from = max(reading, self._next)
            self._next = counts_from + count
        return self._persist(lambda: attempt(payload, counts_from), began)

    def _persist(self, attempt: Callable[[], R], began: float) -> R:
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                return attempt()
            except Unavailable as error:
                left = began + self.patience_seconds - time.monotonic()
                if left <= 0:
                    raise
                log.warning("Trying again: %s", error)
            time.sleep(min(left, random.uniform(pause / 2, pause)))
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
