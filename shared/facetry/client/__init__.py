"""For producers: documents and verdicts in, results out, over HTTP or over Redis Streams."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from facetry.client.batching import Batch, batches, checked
from facetry.client.door import Door, Status
from facetry.client.retrying import Sender
from facetry.domain.documents import Document, parse_document
from facetry.domain.errors import BadInput, BadSettings, FacetryError
from facetry.domain.fields import checked_id
from facetry.domain.limits import MAX_BATCH
from facetry.domain.paths import checked_name
from facetry.domain.results import Result, Suggestion
from facetry.domain.stored import StoredDocument
from facetry.domain.verdicts import Verdict, parse_verdict

if TYPE_CHECKING:
    from facetry.client.http import HttpDoor

__all__ = [
    "Client",
    "Document",
    "FacetryError",
    "Result",
    "Status",
    "StoredDocument",
    "Suggestion",
    "Verdict",
]

T = TypeVar("T")
AnyDocument = Document | Mapping[str, Any] | str
AnyVerdict = Verdict | Mapping[str, Any]
Documents = AnyDocument | Iterable[AnyDocument]


class Client:
    """One collection of a facetry service. Threads may share a client.

    `url` is the service's (`http://…`, with a `token`) or its Redis's (`redis://…`). A call takes
    one item or any iterable of them, and sends them in order, a batch at a time. A batch that
    meets a passing fault is repeated for up to `patience_seconds`; a repeat never undoes what
    happened since the first attempt. If a call fails, its earlier batches stay stored.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        collection: str = "default",
        batch_size: int = 500,
        patience_seconds: float = 60,
    ) -> None:
        if not 1 <= batch_size <= MAX_BATCH:
            raise BadSettings(f"`batch_size` must be from 1 to {MAX_BATCH:,}.")
        self._batch_size = batch_size
        self._door = _door(url.strip(), token, checked_name(collection), patience_seconds)
        self._sender = Sender(self._door.clock, patience_seconds)

    def submit(self, documents: Documents) -> list[Result]:
        """Store the documents, and give a result for each. A string is a document's text."""
        return [
            result
            for batch in self._documents(documents)
            for result in self._write(self._door.submit, batch)
        ]

    def enqueue(self, documents: Documents) -> list[str]:
        """Hand the documents over without waiting for results. Returns their ids."""
        ids = []
        for batch in self._documents(documents):
            self._write(self._door.enqueue, batch)
            ids += [document.id for document in batch.items]
        return ids

    def suggest(self, documents: Documents, *, top: int = 0) -> list[Result]:
        """Results without storing anything. `top` adds so many candidates a facet, over HTTP."""
        return [
            result
            for batch in self._documents(documents)
            for result in self._sender.read(self._door.suggest, batch, top)
        ]

    def judge(self, verdicts: AnyVerdict | Iterable[AnyVerdict]) -> list[int]:
        """Store verdicts, or queue them on the streams.

        Returns the proposals that some of them wait for: a contributor's new category needs an
        editor's approval.
        """
        return [
            proposal
            for batch in batches(checked(verdicts, parse_verdict, "Verdict"), self._batch_size)
            for proposal in self._write(self._door.judge, batch)
        ]

    def delete(self, id: str) -> None:
        """Afterwards the document is gone, whether or not it was there."""
        self._sender.write(self._door.delete, checked_id(id), 1)

    def get(self, id: str) -> StoredDocument:
        """The stored document, with the live model's answer. Over HTTP only."""
        return self._sender.read(self._http("get").get, checked_id(id))

    def status(self) -> Status:
        """Over HTTP only."""
        return self._sender.read(self._http("status").status)

    def close(self) -> None:
        self._door.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _documents(self, documents: Documents) -> Iterator[Batch[Document]]:
        return batches(checked(documents, _document, "Document"), self._batch_size)

    def _write(self, send: Callable[[Batch[Any], int], T], batch: Batch[Any]) -> T:
        return self._sender.write(send, batch, len(batch.items))

    def _http(self, call: str) -> "HttpDoor":
        from facetry.client.http import HttpDoor

        if not isinstance(self._door, HttpDoor):
            raise BadInput(f"The streams cannot answer `{call}`. Use a client with an HTTP URL.")
        return self._door


def _document(raw: object) -> Document:
    return parse_document({"text": raw} if isinstance(raw, str) else raw)


def _door(url: str, token: str | None, collection: str, patience_seconds: float) -> Door:
    scheme = url.partition("://")[0].lower()
    if scheme in ("http", "https"):
        from facetry.client.http import HttpDoor

        # Half, so that a request which hangs leaves time for another attempt.
        return HttpDoor(url, token, collection, patience_seconds / 2)
    if scheme in ("redis", "rediss"):
        from facetry.client.streams import StreamDoor

        return StreamDoor(url, collection, patience_seconds)
    raise BadSettings("The URL must begin with http://, https://, redis:// or rediss://.")
