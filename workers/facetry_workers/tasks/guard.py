"""Keeping what is not a Celery message from killing a worker.

A stock worker discards an unknown task, and dies on some garbage. Here each becomes a dead letter.
On Redis that takes a channel of our own too, since Kombu parses a message before Celery sees it.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty
from typing import Any

from celery.app.task import Context
from celery.exceptions import NotRegistered
from celery.worker import consumer
from kombu.transport import redis as stock
from kombu.utils.json import loads

from facetry.domain.limits import MAX_ID_LENGTH
from facetry.domain.streams import DEAD
from facetry.service.running import dead_letters
from facetry.service.runtime import Runtime
from facetry_workers import pulse
from facetry_workers.outages import persevere

log = logging.getLogger(__name__)


def consumer_class(runtime: Runtime, queue: str) -> type:
    role = queue.removeprefix("facetry.")

    class Consumer(consumer.Consumer):  # type: ignore[misc]
        _pulse: Any = None

        def create_task_handler(self) -> Callable[[Any], None]:
            """Called on each new connection to the broker."""
            if self._pulse:
                self._pulse.cancel()
            self._pulse = self.timer.call_repeatedly(1, pulse.at_work, [role])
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
                if _is_outage(error, (*self.connection_errors, *self.channel_errors)):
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


def _is_outage(error: Exception, faults: tuple[type[Exception], ...]) -> bool:
    """Kombu lists KeyError among the faults of a connection, and garbage raises that too."""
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


class Channel(stock.Channel):
    def _brpop_read(self, **options: Any) -> Any:
        client, popped = self.client, []

        def keep(*arguments: Any, **keywords: Any) -> Any:
            popped.append(type(client).parse_response(client, *arguments, **keywords))
            return popped[-1]

        client.parse_response = keep
        try:
            return super()._brpop_read(**options)  # type: ignore[no-untyped-call]
        except Exception as error:
            if not popped or not popped[0] or _is_outage(error, self.connection_errors):
                raise
            self._bury(popped[0][0], popped[0][1], f"This is not a Celery message: {error!r:.200}")
            raise Empty from None
        finally:
            del client.parse_response

    def _bury(self, queue: bytes, message: bytes, error: str) -> None:
        log.warning("A message on %s became a dead letter.", queue.decode())
        letter = {"stream": queue.split(self.sep.encode())[0], "entry": "", "error": error}
        with self.conn_or_acquire() as client:
            client.xadd(DEAD, letter | {"message": message})
            # Left among the unacknowledged, it would be delivered again for ever.
            with suppress(Exception):
                self.qos.ack(loads(message)["properties"]["delivery_tag"])


class Transport(stock.Transport):
    Channel = Channel
