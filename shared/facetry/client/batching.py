"""Checking what a caller gives, by the server's own rules, and cutting it into batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from msgspec import Struct, json, to_builtins

from facetry.domain.errors import BadInput

BATCH_BYTES = 8 * 2**20
"""Only a single item makes a larger batch."""

T = TypeVar("T")


@dataclass(slots=True)
class Batch(Generic[T]):
    items: list[T] = field(default_factory=list)
    encoded: list[bytes] = field(default_factory=list)

    def body(self) -> bytes:
        return b"[%b]" % b",".join(self.encoded)


def checked(given: Any, parse: Callable[[object], T], noun: str) -> Iterable[T]:
    """A list is checked whole before anything is sent; an iterator as it is consumed."""

    def each(items: Iterable[object]) -> Iterator[T]:
        for position, item in enumerate(items, 1):
            try:
                yield parse(_plain(item))
            except BadInput as error:
                raise type(error)(f"{noun} {position}: {error}") from None

    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        given = [given]
    return list(each(given)) if isinstance(given, list | tuple) else each(given)


def batches(items: Iterable[T], count: int, max_bytes: int = BATCH_BYTES) -> Iterator[Batch[T]]:
    batch, size = Batch[T](), 0
    for item in items:
        encoded = json.encode(item)
        if batch.items and size + len(encoded) > max_bytes:
            yield batch
            batch, size = Batch(), 0
        batch.items.append(item)
        batch.encoded.append(encoded)
        size += len(encoded)
        if len(batch.items) == count:
            yield batch
            batch, size = Batch(), 0
    if batch.items:
        yield batch


def _plain(item: object) -> object:
    if isinstance(item, Struct):
        return to_builtins(item)
    return dict(item) if isinstance(item, Mapping) else item
