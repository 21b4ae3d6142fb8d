"""The Redis commands of a consumer."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import redis
from hiredis import pack_command
from msgspec import msgpack

from facetry.domain.streams import DEAD, DOCUMENTS, GROUP, VERDICTS
from facetry.service.running.brokers import as_bytes, connect_redis
from facetry_workers.stream.entries import Entry

INTAKE = (DOCUMENTS, VERDICTS)
ABANDONED_MS = 10_000
"""An entry that nobody has acknowledged for so long is taken over."""

BATCH_BYTES = 16_000_000

_SIP = 8
"""Redis limits a read only by count, so read this many at a time until a batch is large enough."""
_SAFE_BYTES = 256 * 2**20
_STRIKES = "facetry:strikes"
_FORGOTTEN_MS = 3_600_000
_LAST_ID = f"{2**64 - 1}-0"

_READ_ON = f"""
local found, count, bytes = {{['{DOCUMENTS}'] = {{}}, ['{VERDICTS}'] = {{}}}}, 0, 0
while count < tonumber(ARGV[2]) and bytes < tonumber(ARGV[3]) do
  local reply = redis.call('XREADGROUP', 'GROUP', '{GROUP}', ARGV[1], 'COUNT', {_SIP},
                           'STREAMS', '{DOCUMENTS}', '{VERDICTS}', '>', '>')
  if not reply then break end
  for _, stream in ipairs(reply) do
    local entries = found[stream[1]]
    for _, entry in ipairs(stream[2]) do
      entries[#entries + 1], count = entry, count + 1
      for _, text in ipairs(entry[2]) do bytes = bytes + #text end
    end
  end
end
return {{{{'{DOCUMENTS}', found['{DOCUMENTS}']}}, {{'{VERDICTS}', found['{VERDICTS}']}}}}
"""

# One call in place of one for each entry. Any failure ends the script before it acknowledges.
# A full Redis lets a script go on once it has written, and only answering can make room again.
_ANSWER = f"""
redis.call('XACK', '{DOCUMENTS}', '{GROUP}', '0-0')
local entries, streams, ids, results, refs = unpack(cmsgpack.unpack(ARGV[2]))
for i, id in ipairs(ids) do
  if refs[i] then
    redis.call('XADD', streams[i], '*', 'id', id, 'collection', ARGV[1], 'result', results[i],
               'ref', refs[i])
  else
    redis.call('XADD', streams[i], '*', 'id', id, 'collection', ARGV[1], 'result', results[i])
  end
end
return redis.call('XACK', '{DOCUMENTS}', '{GROUP}', unpack(entries))
"""

# Deleting a consumer drops its pending entries, so the check and the deletion must be one step.
_FORGET = f"""
if #redis.call('XPENDING', KEYS[1], '{GROUP}', '-', '+', 1, ARGV[1]) == 0 then
  redis.call('XGROUP', 'DELCONSUMER', KEYS[1], '{GROUP}', ARGV[1])
end
"""


class Streams:
    def __init__(self, url: str, consumer: str) -> None:
        self.redis = connect_redis(url)
        self.consumer = consumer
        self._line = self.redis.connection_pool.make_connection()

    def join(self) -> None:
        """Create the group at the very start, so that entries from before it are processed too."""
        for stream in INTAKE:
            # A full Redis refuses to create a group even if it is there.
            if self.redis.exists(stream) and self._has_group(stream):
                continue
            try:
                self.redis.xgroup_create(stream, GROUP, id="0", mkstream=True)
            except redis.ResponseError as error:
                if "BUSYGROUP" not in str(error):
                    raise

    def read(self, count: int, wait_ms: int | None) -> list[Entry]:
        """Whatever is waiting: this never waits to fill a batch."""
        entries = self._read("COUNT", _SIP, *(("BLOCK", wait_ms) if wait_ms else ()))
        if len(entries) < _SIP or (size := _size(entries)) >= BATCH_BYTES:
            return entries
        more = count - len(entries)
        if size * count < BATCH_BYTES * len(entries) and self._holds_little():
            return entries + self._read("COUNT", more)  # a third of the script's cost
        rest = self._call("EVAL", _READ_ON, 0, self.consumer, more, BATCH_BYTES - size)
        return entries + _all_entries(rest)

    def abandoned(self, stream: str, count: int) -> dict[str, int]:
        """Entries whose consumer seems to have died, each with its number of deliveries."""
        found = self.redis.xpending_range(stream, GROUP, "-", "+", count, idle=ABANDONED_MS)
        return {entry["message_id"]: entry["times_delivered"] for entry in found}

    def claim(self, stream: str, ids: Sequence[str]) -> list[Entry]:
        """The first of these entries that fill a batch, less any that another has taken."""
        command = "XCLAIM", stream, GROUP, self.consumer, ABANDONED_MS
        entries, size = [], 0
        for start in range(0, len(ids), _SIP):
            some = _entries(stream, self._call(*command, *ids[start : start + _SIP]))
            entries += some
            if (size := size + _size(some)) >= BATCH_BYTES:
                break
        return entries

    @contextmanager
    def keeping(self, entry: Entry) -> Iterator[None]:
        """Meanwhile no other consumer takes the entry over, unless this process dies."""
        done, claim = threading.Event(), ("XCLAIM", entry.stream, GROUP, self.consumer, 0)

        def keep() -> None:
            while not done.wait(ABANDONED_MS / 4000):
                with suppress(redis.RedisError):
                    self.redis.execute_command(*claim, entry.id, "JUSTID")

        threading.Thread(target=keep, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def strike(self, entry: Entry, change: int) -> int:
        """Count, or uncount, an attempt at an entry that is being tried alone."""
        strikes = int(self.redis.hincrby(_STRIKES, f"{entry.stream} {entry.id}", change))
        if strikes <= 0:
            self.redis.hdel(_STRIKES, f"{entry.stream} {entry.id}")
        return strikes

    def answer(self, entries: Sequence[Entry], ids: list[str], results: list[bytes]) -> None:
        """Publish the results for entries of one collection, and acknowledge them all."""
        columns = (
            [entry.id for entry in entries],
            [entry.destination() for entry in entries],
            ids,
            [result.decode() for result in results],
            [entry.fields.get("ref", False) for entry in entries],
        )
        self._call("EVAL", _ANSWER, 0, entries[0].collection, msgpack.encode(columns))

    def acknowledge(self, entries: Sequence[Entry]) -> None:
        self.redis.xack(entries[0].stream, GROUP, *(entry.id for entry in entries))

    def publish(self, entries: Iterable[tuple[str, dict[str, str]]]) -> None:
        with self.redis.pipeline(transaction=False) as pipe:
            for stream, fields in entries:
                pipe.xadd(stream, as_bytes(fields))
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

    def _read(self, *options: str | int) -> list[Entry]:
        command = "XREADGROUP", "GROUP", GROUP, self.consumer, *options
        return _all_entries(self._call(*command, "STREAMS", *INTAKE, ">", ">"))

    def _call(self, *command: str | bytes | int) -> Any:
        """Redis's reply as it is. The client's pool and hooks would cost more than Redis does."""
        packed = pack_command(command)  # type: ignore[arg-type]
        self._line.send_packed_command([packed], check_health=False)
        return self._line.read_response()

    def _holds_little(self) -> bool:
        """Whether even all that Redis holds would fit in memory here."""
        try:
            return bool(self.redis.info("memory")["used_memory"] < _SAFE_BYTES)
        except redis.ResponseError:  # an access rule may forbid INFO
            return False

    def _has_group(self, stream: str) -> bool:
        return any(group["name"] == GROUP for group in self.redis.xinfo_groups(stream))

    def _oldest_needed(self, stream: str, group: dict[str, Any]) -> str:
        pending = self.redis.xpending(stream, group["name"])["min"] if group["pending"] else None
        return str(pending or group["last-delivered-id"])


def _size(entries: Iterable[Entry]) -> int:
    return sum(len(text) for entry in entries for text in entry.fields.values())


def _all_entries(reply: list[Any] | None) -> list[Entry]:
    return [entry for stream, found in reply or () for entry in _entries(stream, found)]


def _entries(stream: str, found: list[Any]) -> list[Entry]:
    return [
        Entry(stream, id, dict(zip(flat[::2], flat[1::2], strict=True)))
        for id, flat in filter(None, found)
        if flat
    ]
