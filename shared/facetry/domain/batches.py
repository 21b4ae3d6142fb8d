"""Cutting a stream of documents into batches that fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

BATCH_DOCUMENTS = 2048
BATCH_CHARACTERS = 16_000_000

T = TypeVar("T")


def in_batches(
    items: Iterable[T], length: Callable[[T], int], most: int = BATCH_CHARACTERS
) -> Iterator[list[T]]:
    """`length` gives the number of characters in an item."""
    batch, characters = [], 0
    for item in items:
        batch.append(item)
        characters += length(item)
        if len(batch) == BATCH_DOCUMENTS or characters > most:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
