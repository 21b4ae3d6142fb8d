"""The client's way in over HTTP."""

from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from msgspec import DecodeError, Struct, json

from facetry.client.batching import Batch
from facetry.client.door import Status
from facetry.domain.documents import Document
from facetry.domain.errors import BadSettings, FacetryError, NotFound, Unavailable
from facetry.domain.results import Result
from facetry.domain.statuses import STATUSES
from facetry.domain.stored import StoredDocument
from facetry.domain.verdicts import Verdict

T = TypeVar("T")

_CONNECT_SECONDS = 5
_ERRORS = {status: error for error, status in STATUSES.items()}
_ERRORS |= dict.fromkeys((408, 429, 502, 504), Unavailable)  # a proxy's ways to say "later"


class _Clock(Struct):
    now: int


class _Results(Struct):
    results: list[Result]


class _Judged(Struct):
    proposals: list[int]


class _Problem(Struct):
    detail: str


class HttpDoor:
    def __init__(self, url: str, token: str | None, collection: str, wait_seconds: float) -> None:
        token = (token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise BadSettings("Over HTTP the client needs a `token`, of printable ASCII.")
        try:
            self._http = httpx.Client(
                base_url=f"{url.rstrip('/')}/api/collections/{_segment(collection)}",
                headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
                timeout=httpx.Timeout(
                    max(wait_seconds, _CONNECT_SECONDS), connect=_CONNECT_SECONDS
                ),
            )
        except httpx.InvalidURL as error:
            raise BadSettings(f"The URL is not valid: {error}") from None

    def clock(self) -> int:
        return self._call(_Clock, "GET", "/clock").now

    def submit(self, batch: Batch[Document], counts_from: int) -> list[Result]:
        return self._call(_Results, "POST", "/documents", batch, counts_from=counts_from).results

    def enqueue(self, batch: Batch[Document], counts_from: int) -> None:
        self._call(dict, "POST", "/documents", batch, counts_from=counts_from, wait=False)

    def suggest(self, batch: Batch[Document], top: int) -> list[Result]:
        return self._call(_Results, "POST", "/suggest", batch, top=top).results

    def judge(self, batch: Batch[Verdict], counts_from: int) -> list[int]:
        return self._call(_Judged, "POST", "/verdicts", batch, counts_from=counts_from).proposals

    def delete(self, id: str, counts_from: int) -> None:
        with suppress(NotFound):  # an earlier attempt may have succeeded
            self._call(dict, "DELETE", f"/documents/{_segment(id)}", counts_from=counts_from)

    def get(self, id: str) -> StoredDocument:
        return self._call(StoredDocument, "GET", f"/documents/{_segment(id)}")

    def status(self) -> Status:
        return self._call(Status, "GET", "/status")

    def close(self) -> None:
        self._http.close()

    def _call(
        self, shape: type[T], method: str, path: str, batch: Batch[Any] | None = None, **query: Any
    ) -> T:
        body = batch.body() if batch else None
        try:
            answer = self._http.request(method, path, params=query, content=body)
        except httpx.TransportError as error:
            raise Unavailable(f"{self._http.base_url.host} did not answer: {error!r}") from None
        refusal = _ERRORS.get(answer.status_code, FacetryError)
        with suppress(DecodeError):
            if answer.is_success:
                return json.decode(answer.content, type=shape)
            raise refusal(json.decode(answer.content, type=_Problem).detail)
        if refusal is Unavailable:
            raise Unavailable(f"A proxy answered with status {answer.status_code}.")
        raise FacetryError(f"This answer ({answer.status_code}) is not facetry's. Check the URL.")


def _segment(name: str) -> str:
    """Dots are escaped too, since `..` would climb the path."""
    return quote(name, safe="").replace(".", "%2E")
