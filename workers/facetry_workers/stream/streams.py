"""The Redis commands of a consumer."""

from collections.abc import Iterable, Sequence
from typing import Any

import redis

from facetry.domain.streams import DEAD, DOCUMENTS, VERDICTS
from facetry_workers.stream.entries import Entry

GROUP = "facetry"
INTAKE = (DOCUMENTS, VERDICTS)
ABANDONED_MS = 10_000
"""An entry that nobody has acknowledged for so long is taken over."""

_STRIKES = "facetry:strikes"
_FORGOTTEN_MS = 3_600_000
_LAST_ID = f"{2**64 - 1}-0"

# One call in place of one for each entry. Any failure ends the script before it acknowledges.
_ANSWER = f"""
local entries = {{}}
for i = 1, #ARGV, 6 do
  local last = ARGV[i + 5] == '' and 6 or 8
  local fields = {{'id', ARGV[i + 2], 'collection', ARGV[i + 3], 'result', ARGV[i + 4],
                   'ref', ARGV[i + 5]}}
  redis.call('XADD', ARGV[i + 1], '*', unpack(fields, 1, last))
  entries[#entries + 1] = ARGV[i]
end
return redis.call('XACK', '{DOCUMENTS}', '{GROUP}', unpack(entries))
"""

# Deleting a consumer drops its pending entries, so the check and the deletion must be one step.
_FORGET = f"""
if #redis.call('XPENDING', KEYS[1], '{GROUP}', '-', '+', 1, ARGV[1]) == 0 then
  redis.call('XGROUP', 'DELCONSUMER', KEYS[1], '{GROUP}', ARGV[1])
end
"""


def connect(url: str) -> redis.Redis:
    client = redis.Redis.from_url(
        url,
        protocol=2,
        decode_responses=True,
        encoding_errors="surrogateescape",
        socket_connect_timeout=5,
        socket_timeout=30,
        socket_keepalive=True,
    )
    for command in ("XREADGROUP", "XCLAIM"):
        client.set_response_callback(command, lambda reply, **_: reply)
    return client


class Streams:
    def __init__(self, url: str, consumer: str) -> None:
        self.redis: Any = connect(url)
        self.consumer = consumer
        self._answer = self.redis.register_script(_ANSWER)

    def join(self) -> None:
        """Create the group at the very start, so that entries from before it are processed too."""
        for stream in INTAKE:
            try:
                self.redis.xgroup_create(stream, GROUP, id="0", mkstream=True)
            except redis.ResponseError as error:
                if "BUSYGROUP" not in str(error):
                    raise

    def read(self, count: int, wait_ms: int) -> list[Entry]:
        """Whatever is waiting: this never waits to fill a batch."""
        options = "GROUP", GROUP, self.consumer, "COUNT", count, "BLOCK", wait_ms
        reply = self.redis.execute_command("XREADGROUP", *options, "STREAMS", *INTAKE, ">", ">")
        return [entry for stream, found in reply or () for entry in _entries(stream, found)]

    def abandoned(self, stream: str, count: int) -> dict[str, int]:
        """Entries whose consumer seems to have died, each with its number of deliveries."""
        found = self.redis.xpending_range(stream, GROUP, "-", "+", count, idle=ABANDONED_MS)
        return {entry["message_id"]: entry["times_delivered"] for entry in found}

    def claim(self, stream: str, ids: Sequence[str]) -> list[Entry]:
        options = stream, GROUP, self.consumer, ABANDONED_MS
        return _entries(stream, self.redis.execute_command("XCLAIM", *options, *ids)) if ids else []

    def strike(self, entry: Entry, change: int) -> int:
        """Count, or uncount, an attempt at an entry that is being tried alone."""
        strikes = int(self.redis.hincrby(_STRIKES, f"{entry.stream} {entry.id}", change))
        if strikes <= 0:
            self.redis.hdel(_STRIKES, f"{entry.stream} {entry.id}")
        return strikes

    def answer(self, answers: Iterable[tuple[Entry, str, bytes]]) -> None:
        """Publish each entry's result, given with its document's id, and acknowledge them all."""
        arguments: list[str | bytes] = []
        for entry, id, result in answers:
            ref = entry.fields.get("ref", "")
            ref_bytes = ref and ref.encode(errors="surrogateescape")
            arguments += (entry.id, entry.destination(), id, entry.collection, result, ref_bytes)
        self._answer(args=arguments)

    def acknowledge(self, entries: Sequence[Entry]) -> None:
        self.redis.xack(entries[0].stream, GROUP, *(entry.id for entry in entries))

    def publish(self, entries: Iterable[tuple[str, dict[str, str]]]) -> None:
        with self.redis.pipeline(transaction=False) as pipe:
            for stream, fields in entries:
                pipe.xadd(stream, {_raw(key): _raw(value) for key, value in fields.items()})
            pipe.execute()

    def trim(self, stream: str, keep: int) -> None:
        """Keep the newest `keep` entries, and all that some group has not acknowledged."""
        if stream == DEAD or (excess := self.redis.xlen(stream) - keep) <= 0:
            return
        needed = [self._oldest_needed(stream, group) for group in self.redis.xinfo_groups(stream)]
        if needed or stream not in INTAKE:
            oldest = min(needed, key=lambda id: tuple(map(int, id.split("-"))), default=_LAST_ID)
            self.redis.xtrim(stream, minid=oldest, limit=excess)

    def forget_gone_consumers(self) -> None:
        for stream in INTAKE:
            for other in self.redis.xinfo_consumers(stream, GROUP):
                if not other["pending"] and other["idle"] > _FORGOTTEN_MS:
                    self.redis.execute_command("EVAL", _FORGET, 1, stream, other["name"])

    def _oldest_needed(self, stream: str, group: dict[str, Any]) -> str:
        pending = self.redis.xpending(stream, group["name"])["min"] if group["pending"] else None
        return str(pending or group["last-delivered-id"])


def _entries(stream: str, found: list[Any]) -> list[Entry]:
    return [
        Entry(stream, id, dict(zip(flat[::2], flat[1::2], strict=True)))
        for id, flat in filter(None, found)
        if flat
    ]


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
