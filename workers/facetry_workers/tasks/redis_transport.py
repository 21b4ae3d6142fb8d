"""Redis as a broker that loses no task, for a worker with one queue.

Kombu pops a message and then notes it as unacknowledged, so a death or a full Redis in between
loses it. Here one script does both, and leaves the note that Kombu would have left.
"""

import logging
import time
from functools import partial
from queue import Empty
from typing import Any

from celery.backends.redis import RedisBackend
from kombu.transport import redis as stock
from kombu.transport import virtual
from kombu.utils.json import loads
from redis import OutOfMemoryError

from facetry.domain.streams import DEAD
from facetry_workers.tasks.guard import is_outage

log = logging.getLogger(__name__)

_FULL_PAUSE_SECONDS = 0.1

# A full Redis lets a script go on once it has written, so each begins by taking something away.
_TAKE = """
local function tag_of(message) return cjson.decode(message).properties.delivery_tag end
for n = 3, #KEYS do
    local message = redis.call('RPOP', KEYS[n])
    if message then
        local parsed, tag = pcall(tag_of, message)
        if not parsed or type(tag) ~= 'string' then return {message, false} end
        redis.call('HSET', KEYS[1], tag, '[' .. message .. ',"",' .. cjson.encode(ARGV[1]) .. ']')
        redis.call('ZADD', KEYS[2], ARGV[2], tag)
        return {message, tag}
    end
end
"""
_BURY = """
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])
redis.call('XADD', KEYS[3], '*', 'stream', ARGV[2], 'entry', '', 'error', ARGV[3],
           'message', ARGV[4])
"""
_ANSWER = """
redis.call('DEL', KEYS[1])
redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
redis.call('PUBLISH', KEYS[1], ARGV[1])
"""


class QoS(stock.QoS):
    def append(self, message: Any, delivery_tag: str) -> None:
        # Python reads some JSON that the script cannot, such as half of a surrogate pair.
        if self.channel.noted:
            virtual.QoS.append(self, message, delivery_tag)
        else:
            stock.QoS.append(self, message, delivery_tag)

    def ack(self, delivery_tag: str) -> None:
        """Not in a transaction, which a full Redis refuses."""
        with self.channel.conn_or_acquire() as client, client.pipeline(transaction=False) as pipe:
            pipe.hdel(self.unacked_key, delivery_tag).zrem(self.unacked_index_key, delivery_tag)
            pipe.execute()
        virtual.QoS.ack(self, delivery_tag)


class Channel(stock.Channel):
    QoS = QoS
    noted: bytes | None = None
    """The tag under which the script noted the last message."""
    _waits_first = False
    _in_poll: Any
    _brpop_sent_at: Any

    def _brpop_start(self, timeout: float | None = None) -> None:
        self._queue = queue = min(self.active_queues)
        keys = [self.unacked_key, self.unacked_index_key]
        keys += map(partial(self._q_for_pri, queue), self.priority_steps)
        # A script cannot wait. Moving the next message to where it is can, and changes nothing.
        wait = "BLMOVE", queue, queue, "RIGHT", "RIGHT", self.brpop_timeout
        take = "EVAL", _TAKE, len(keys), *keys, queue, time.time()
        self._in_poll = connection = self.client.connection
        self._brpop_sent_at = time.monotonic()
        commands = [wait, take] if self._waits_first else [take]
        connection.send_packed_command(connection.pack_commands(commands))

    def _brpop_read(self, **options: Any) -> None:
        taken = self._read_reply()
        self._waits_first = taken is None
        if taken is None:
            raise Empty
        message, self.noted = taken
        try:
            self.connection._deliver(loads(message), self._queue)
        except Exception as error:
            if is_outage(error, self.connection):
                raise
            self._bury(message, f"This is not a Celery message: {error!r:.200}")

    def _read_reply(self) -> Any:
        connection, self._in_poll = self.client.connection, None
        try:
            if self._waits_first:
                try:
                    connection.read_response()
                except OutOfMemoryError:  # a full Redis refuses the wait
                    time.sleep(_FULL_PAUSE_SECONDS)
            return connection.read_response()
        except Exception:
            connection.disconnect()  # or a reply that is left would pass for the next
            raise

    def _bury(self, message: bytes, error: str) -> None:
        """Kombu parses a message before Celery sees it, so the worker's guard comes too late."""
        keys = self.unacked_key, self.unacked_index_key, DEAD
        with self.conn_or_acquire() as client:
            client.eval(_BURY, len(keys), *keys, self.noted or "", self._queue, error, message)
        if self.noted:  # Kombu may have begun to track it
            virtual.QoS.ack(self.qos, self.noted.decode(errors="replace"))
        log.warning("A message on %s became a dead letter.", self._queue)


class Transport(stock.Transport):
    Channel = Channel


class Backend(RedisBackend):  # type: ignore[misc]
    """Stores a result even while Redis is full, since only a finished task makes room."""

    def _set(self, key: bytes, value: str, expires: int | None = None) -> None:
        self.client.eval(_ANSWER, 1, key, value, expires or self.expires)
