"""The broker within one process. Kombu's own polls for messages, and this one waits for them."""

import threading
from queue import Empty
from typing import Any

from kombu.transport import memory as stock

_arrived = threading.Event()


class Channel(stock.Channel):
    def _put(self, queue: str, message: object, **options: Any) -> None:
        super()._put(queue, message, **options)  # type: ignore[no-untyped-call]
        _arrived.set()


class Transport(stock.Transport):
    Channel = Channel
    cycle: Any

    def drain_events(self, connection: object, timeout: float | None = None, **_: Any) -> None:
        _arrived.clear()
        try:
            self.cycle.get(self._deliver)
        except Empty:
            if not _arrived.wait(timeout):
                raise TimeoutError from None
