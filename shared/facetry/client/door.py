"""What the client needs of HTTP and of the streams alike."""

from typing import Protocol

from msgspec import Struct

from facetry.client.batching import Batch
from facetry.domain.documents import Document
from facetry.domain.results import Result
from facetry.domain.verdicts import Verdict


class Status(Struct):
    documents: int
    pending: int
    stale: int
    unlearned_verdicts: int
    model: int | None


class Door(Protocol):
    """Each call is one attempt. It raises `Unavailable` if another attempt may succeed."""

    def clock(self) -> int:
        """The time at the other end, in microseconds since 1970."""

    def submit(self, batch: Batch[Document], counts_from: int) -> list[Result]: ...

    def enqueue(self, batch: Batch[Document], counts_from: int) -> None: ...

    def suggest(self, batch: Batch[Document], top: int) -> list[Result]: ...

    def judge(self, batch: Batch[Verdict], counts_from: int) -> list[int]: ...

    def delete(self, id: str, counts_from: int) -> None: ...

    def close(self) -> None: ...
