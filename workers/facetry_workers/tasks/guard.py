"""Keeping what is not a Celery message from killing a worker.

Kombu's Redis channel parses a message before any hook of Celery runs, so a stock worker dies on
garbage and loses it. Here it becomes a dead letter.
"""

import logging
from contextlib import suppress
from queue import Empty
from typing import Any

from kombu.transport import redis as stock
from kombu.utils.json import loads

from facetry.domain.streams import DEAD

log = logging.getLogger(__name__)


class Channel(stock.Channel):
    def _brpop_read(self, **options: Any) -> Any:
        client, popped = self.client, []

        def keep(*arguments: Any, **keywords: Any) -> Any:
            popped.append(type(client).parse_response(client, *arguments, **keywords))
            return popped[-1]

        client.parse_response = keep
        try:
            return super()._brpop_read(**options)
        except (Empty, *self.connection_errors):
            raise
        except Exception as error:
            if not popped or not popped[0]:
                raise
            self._bury(popped[0][0], popped[0][1], f"This is not a Celery message: {error!r:.200}")
            raise Empty from None
        finally:
            del client.parse_response

    def _bury(self, queue: bytes, message: bytes, error: str) -> None:
        log.warning("A message on %r became a dead letter.", queue)
        letter = {"stream": queue.split(self.sep.encode())[0], "entry": "", "error": error}
        with self.conn_or_acquire() as client:
            client.xadd(DEAD, letter | {"message": message})
            # Left among the unacknowledged, it would be delivered again for ever.
            with suppress(Exception):
                self.qos.ack(loads(message)["properties"]["delivery_tag"])


class Transport(stock.Transport):
    Channel = Channel
