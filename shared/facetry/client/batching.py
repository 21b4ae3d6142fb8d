"""Checking what a caller gives, by the server's own rules, and cutting it into batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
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

    if hasattr(given, "columns"):  # or the names of the columns would be sent as texts
        raise BadInput('Give a table as its rows, such as `table.to_dict("records")`.')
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


def _plain(value: Any, levels: int = 4) -> object:
    """Tuples, sets and NumPy's values as JSON has them, down to the categories of a facet."""
    if type(value) is str or not levels:
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item, levels - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        return [_plain(item, levels - 1) for item in value]
    if isinstance(value, Struct):
        return to_builtins(value)
    return value.tolist() if hasattr(value, "tolist") else value
