"""The client's way in over Redis Streams."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import redis
from msgspec import json, to_builtins
from redis.backoff import NoBackoff
from redis.retry import Retry

from facetry.client.batching import Batch
from facetry.domain.documents import Document
from facetry.domain.errors import BadInput, BadSettings, FacetryError, Unauthenticated, Unavailable
from facetry.domain.results import Result
from facetry.domain.streams import DOCUMENTS, REPLIES, VERDICTS
from facetry.domain.verdicts import Verdict

Fields = dict[str, str | bytes | int]

_REPLY_SECONDS = 86_400
"""How long the answers are kept that a client did not wait for."""
_PASSING = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.ReadOnlyError,
    redis.OutOfMemoryError,
)


class StreamDoor:
    def __init__(self, url: str, collection: str, wait_seconds: float) -> None:
        self._collection, self._wait_seconds = collection, max(wait_seconds, 5)
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                protocol=2,
                socket_connect_timeout=5,
                socket_timeout=30,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError as error:
            raise BadSettings(f"The URL is not valid: {error}") from None

    def clock(self) -> int:
        with _translated():
            seconds, microseconds = self._redis.time()
        # An entry's id gives its time only to the millisecond. This is after every entry so far.
        return int(seconds * 10**6 + microseconds + 1000)

    def submit(self, batch: Batch[Document], counts_from: int) -> list[Result]:
        return self._ask(_dated(batch, counts_from))

    def enqueue(self, batch: Batch[Document], counts_from: int) -> None:
        self._add(DOCUMENTS, _dated(batch, counts_from))

    def suggest(self, batch: Batch[Document], top: int) -> list[Result]:
        if top:
            raise BadInput("The streams give no candidates. Use `top` over HTTP.")
        return self._ask([_fields(document) | {"action": "suggest"} for document in batch.items])

    def judge(self, batch: Batch[Verdict], counts_from: int) -> list[int]:
        self._add(VERDICTS, _dated(batch, counts_from))
        return []

    def delete(self, id: str, counts_from: int) -> None:
        self._ask([{"id": id, "action": "delete", "counts_from": counts_from}])

    def close(self) -> None:
        self._redis.close()

    def _add(self, stream: str, entries: Sequence[Fields], replies: str | None = None) -> None:
        with _translated(), self._redis.pipeline(transaction=False) as pipe:
            if replies:
                # Made here, empty, so that it can be given an expiry.
                pipe.xadd(replies, {"": ""}, maxlen=0, approximate=False)
                pipe.expire(replies, _REPLY_SECONDS)
            for fields in entries:
                pipe.xadd(stream, fields | {"collection": self._collection})
            pipe.execute()

    def _ask(self, entries: Sequence[Fields]) -> list[Result]:
        """Each attempt has a reply stream of its own, so it never reads another's answers."""
        name = uuid.uuid4().hex
        addressed: list[Fields] = [
            fields | {"reply_to": name, "ref": n} for n, fields in enumerate(entries)
        ]
        self._add(DOCUMENTS, addressed, REPLIES + name)
        with _translated():
            answers = self._collect(REPLIES + name, len(entries))
        with suppress(redis.RedisError):
            self._redis.unlink(REPLIES + name)
        for fields, answer in zip(entries, answers, strict=True):
            if b"error" in answer:
                raise BadInput(f"Document {fields['id']!r}: {answer[b'error'].decode()}")
        return [json.decode(answer[b"result"], type=Result) for answer in answers]

    def _collect(self, replies: str, count: int) -> list[dict[bytes, bytes]]:
        answers: dict[int, dict[bytes, bytes]] = {}
        last, deadline = "0", time.monotonic() + self._wait_seconds
        while len(answers) < count:
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"No answer came in {self._wait_seconds:g} s. The documents stay queued. "
                    "Is `facetry serve` or `facetry stream` running on this Redis?"
                )
            for _, found in self._redis.xread({replies: last}, block=500):
                last = found[-1][0]
                answers |= {int(fields[b"ref"]): fields for _, fields in found}
        return [answers[n] for n in range(count)]


def _dated(batch: Batch[Any], counts_from: int) -> list[Fields]:
    return [_fields(item) | {"counts_from": at} for at, item in enumerate(batch.items, counts_from)]


def _fields(item: Document | Verdict) -> Fields:
    return {k: v if isinstance(v, str) else json.encode(v) for k, v in to_builtins(item).items()}


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except redis.AuthenticationError:
        raise Unauthenticated("Redis refused the user name or password in the URL.") from None
    except _PASSING as error:
        raise Unavailable(f"Redis is not available: {error}") from None
    except redis.RedisError as error:
        raise FacetryError(f"Redis refused: {error}") from None
