"""Keeping what is not a Celery message from killing a worker.

A stock worker discards an unknown task, and dies on some garbage. Here each becomes a dead letter.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from celery.app.task import Context
from celery.exceptions import NotRegistered
from celery.worker import consumer

from facetry.domain.limits import MAX_ID_LENGTH
from facetry.service.running import dead_letters
from facetry.service.runtime import Runtime
from facetry_workers import pulse
from facetry_workers.outages import persevere

log = logging.getLogger(__name__)

_PULSE_SECONDS = 4


def consumer_class(runtime: Runtime, queue: str) -> type:
    role = queue.removeprefix("facetry.")

    class Consumer(consumer.Consumer):  # type: ignore[misc]
        _pulse: Any = None

        def create_task_handler(self) -> Callable[[Any], None]:
            """Called on each new connection to the broker."""
            if self._pulse:
                self._pulse.cancel()
            self._pulse = self.timer.call_repeatedly(_PULSE_SECONDS, pulse.at_work, [role])
            pulse.at_work(role)
            return partial(self._receive, super().create_task_handler())

        def on_close(self) -> None:
            pulse.waiting()
            super().on_close()

        def on_decode_error(self, message: Any, exc: Exception | None = None) -> None:
            self._bury(message, "This is not a Celery message in JSON.")

        def on_invalid_task(self, body: object, message: Any, exc: Exception) -> None:
            self.on_decode_error(message)

        def on_unknown_message(self, body: object, message: Any) -> None:
            self.on_decode_error(message)

        def _receive(self, handle: Callable[[Any], None], message: Any) -> None:
            pulse.at_work(role)
            try:
                name, id = _name_and_id(message)
            except Exception:
                return self.on_decode_error(message)
            if not name.startswith("facetry.") or name not in self.strategies:
                self._bury(message, f"There is no task {name[:100]!r} on this queue.", id)
                with suppress(Exception):  # the message may say nowhere to answer to
                    request = Context(message.properties)
                    self.app.backend.mark_as_failure(id, NotRegistered(name), request=request)
                return None
            try:
                handle(message)
            except Exception as error:
                if is_outage(error, self):
                    raise
                self.on_decode_error(message)
            return None

        def _bury(self, message: Any, error: str, id: str = "") -> None:
            log.warning("A message on %s became a dead letter.", queue)
            body = message.body
            text = body.decode(errors="replace") if isinstance(body, bytes) else str(body)
            letter = {"stream": queue, "entry": id, "error": error, "message": text}
            persevere(partial(dead_letters.keep, runtime, letter))
            message.ack_log_error(log, self.connection_errors)

    return Consumer


def is_outage(error: Exception, connection: Any) -> bool:
    """Kombu lists KeyError among the faults of a connection, and garbage raises that too."""
    faults = *connection.connection_errors, *connection.channel_errors
    return isinstance(error, faults) and not isinstance(error, KeyError)


def _name_and_id(message: Any) -> tuple[str, str]:
    """Raises unless this is a task message, in either version of Celery's protocol."""
    payload = message.decode()
    if "task" in (header := message.headers or {}):
        args, kwargs, _ = payload
    else:
        header, args, kwargs = payload, payload.get("args", []), payload.get("kwargs", {})
    name, id = header["task"], header["id"]
    if list(map(type, (name, id, args, kwargs))) != [str, str, list, dict]:
        raise TypeError
    if not id.isprintable() or len(id) > MAX_ID_LENGTH:
        raise ValueError
    return name, id
