"""One request, as a page sees it: who asks, about which collection, and with which values."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from functools import cached_property
from typing import Any, cast
from urllib.parse import quote, urlencode

from msgspec import Struct, json
from starlette.datastructures import FormData, MultiDict, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from facetry.domain.errors import BadInput
from facetry.domain.fields import checked_text, convert
from facetry.domain.paths import fold
from facetry.domain.people import Actor, Role
from facetry.service.collaboration import people, sessions
from facetry.service.collaboration.bulk import Receipt
from facetry.service.runtime import DEFAULT_COLLECTION, Runtime
from facetry.service.status import Status, status
from facetry_workers.web._rendering import render
from facetry_workers.web._security import NOTICE, SESSION, form_token, set_cookie

_NOTICE_CHARACTERS, _NOTICE_SECONDS = 400, 60


class Notice(Struct):
    """What the next page says about the action that led to it."""

    text: str
    undo: Receipt | None = None


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.runtime: Runtime = request.app.state.runtime
        self.secret = request.cookies.get(SESSION, "")
        self.values: MultiDict = MultiDict(request.query_params.multi_items())
        self.collection = ""
        self.actor = Actor("", Role.GUEST)
        self.collections: list[str] = []

    def identify(self) -> None:
        """Find the person, the collection that they mean, and their role in it."""
        identity = people.identity(
            self.runtime, sessions.signed_in(self.runtime, self.secret, None)
        )
        self.collections = [membership.collection for membership in identity.collections]
        known = {fold(name): name for name in self.collections}
        usual = known.get(DEFAULT_COLLECTION) or next(iter(known.values()), DEFAULT_COLLECTION)
        asked = self.text("collection") or usual
        self.actor = sessions.signed_in(self.runtime, self.secret, asked)
        self.collection = known.get(fold(asked), asked)

    def add_form(self, form: FormData) -> None:
        self.values = MultiDict([*self.values.multi_items(), *form.multi_items()])

    @property
    def at(self) -> tuple[Runtime, str]:
        """What every service function takes first."""
        return self.runtime, self.collection

    @property
    def is_scripted(self) -> bool:
        """Whether a script asks, which wants a part of a page."""
        return "x-fragment" in self.request.headers

    @property
    def csrf(self) -> str:
        return form_token(self.secret)

    @cached_property
    def status(self) -> Status:
        return status(*self.at)

    def may(self, role: str) -> bool:
        return self.actor.role >= Role[role.upper()]

    def texts(self, name: str) -> list[str]:
        """The values that are not blank. Browsers send each line break as CR LF."""
        given = (value for value in self.values.getlist(name) if isinstance(value, str))
        return [checked_text(v, name).replace("\r\n", "\n") for v in given if v.strip()]

    def text(self, name: str) -> str:
        return next(reversed(self.texts(name)), "")

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).split("\n") if line.strip()]

    def value(self, name: str, shape: Any, default: Any = None) -> Any:
        """A field as a number, a choice or the like."""
        if not (text := self.text(name).strip()):
            return default
        try:
            return convert(text, shape, strict=False)
        except BadInput as error:
            raise BadInput(f"`{name}` cannot be {text[:100]!r}: {error}.") from None

    def required(self, name: str, shape: Any) -> Any:
        if (value := self.value(name, shape)) is None:
            raise BadInput(f"`{name}` is missing.")
        return value

    def files(self) -> list[UploadFile]:
        given = cast(list[object], self.values.getlist("file"))
        return [file for file in given if isinstance(file, UploadFile) and file.filename]

    def path(self, page: str) -> str:
        return f"{self.request.scope['root_path']}/{page}"

    def url(self, page: str, /, **values: object) -> str:
        """Of a page of this collection. Empty values are left out, and lists repeat their key."""
        given = {key: v for key, v in ({"collection": self.collection} | values).items() if v}
        return self.path(page) + "?" * bool(given) + urlencode(given, True, "/", quote_via=quote)

    def again(self, page: str, /, **changes: object) -> str:
        """With the values of this request's address, and from the first of its results."""
        query = self.request.query_params
        kept = {key: list(filter(None, query.getlist(key))) for key in query if key != "cursor"}
        return self.url(page, **kept | changes)

    def show(self, template: str, /, status_code: int = 200, **values: object) -> Response:
        notice = None if "#" in template else self._notice()
        html = render(template, values | {"visit": self, "url": self.url, "notice": notice})
        response = HTMLResponse(html, status_code)
        if notice:
            set_cookie(self.request, response, NOTICE, "", 0)
        return response

    def go(self, url: str, notice: str = "", undo: Receipt | None = None) -> Response:
        """A script has to navigate by itself, or it would only fetch the page."""
        response: Response = RedirectResponse(url, 303)
        if self.is_scripted:
            response = Response(status_code=204, headers={"Location": response.headers["location"]})
        if notice:
            encoded = urlsafe_b64encode(json.encode(Notice(notice[:_NOTICE_CHARACTERS], undo)))
            set_cookie(self.request, response, NOTICE, encoded.decode(), _NOTICE_SECONDS)
        return response

    def _notice(self) -> Notice | None:
        with suppress(KeyError, ValueError):
            return json.decode(urlsafe_b64decode(self.request.cookies[NOTICE]), type=Notice)
        return None
