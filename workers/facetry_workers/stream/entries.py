"""What the fields of a stream entry mean."""

import re
from typing import Any, Literal, get_args

from msgspec import Struct

from facetry.domain.documents import KEYS, TEXT_KEYS, Document, parse_document
from facetry.domain.errors import BadInput
from facetry.domain.fields import checked_id, checked_text, decode_json
from facetry.domain.paths import checked_name
from facetry.domain.streams import DEAD, DOCUMENTS, REPLIES, SUGGESTIONS
from facetry.domain.times import MICROSECOND
from facetry.domain.verdicts import parse_verdict
from facetry.service.runtime import DEFAULT_COLLECTION

Action = Literal["store", "suggest", "delete"]

_ENVELOPE = frozenset({"collection", "action", "ref", "reply_to", "counts_from"})
_JSON_KEYS = KEYS - TEXT_KEYS
_SPECIAL = _ENVELOPE | _JSON_KEYS
_REPLY_NAME = re.compile(r"[^\s\x00-\x1f\ud800-\udfff]{1,200}")
_MICROSECONDS = re.compile(r"[1-9][0-9]{15}")


class Entry(Struct, gc=False):
    stream: str
    id: str
    fields: dict[str, str]
    """Bytes that are not UTF-8 stand here as surrogates, and go back unchanged in a dead letter."""
    collection: str = DEFAULT_COLLECTION
    action: Action | Literal["judge"] = "store"
    body: Any = None
    """After `parse`: the document, the verdict, or the id to delete."""
    latest: int = 2**62
    """A producer that may have to send the entry again says when it first tried."""

    @property
    def at(self) -> int:
        """The time from which the entry counts: the middle of the millisecond in its id."""
        milliseconds, _, sequence = self.id.partition("-")
        return min(int(milliseconds) * 1_000_000 + 500_000 + int(sequence), self.latest)

    def destination(self, otherwise: str = SUGGESTIONS) -> str:
        name = self.fields.get("reply_to")
        return REPLIES + name if name and _REPLY_NAME.fullmatch(name) else otherwise

    def origin(self) -> dict[str, str]:
        return self.fields | {"stream": self.stream, "entry": self.id}

    def dead_letter(self, error: str) -> tuple[str, dict[str, str]]:
        return self.destination(DEAD), self.origin() | {"error": error}

    def parse(self) -> None:
        fields = self.fields
        if self.stream == DOCUMENTS and _SPECIAL.isdisjoint(fields):
            self.body = parse_document(fields)
            return
        if "reply_to" in fields and not _REPLY_NAME.fullmatch(fields["reply_to"]):
            raise BadInput("`reply_to` must be a name of 1 to 200 characters, without spaces.")
        if counts_from := fields.get("counts_from"):
            if not _MICROSECONDS.fullmatch(counts_from):
                raise BadInput("`counts_from` must be a time in microseconds since 1970.")
            self.latest = min(int(counts_from) * MICROSECOND, self.latest)
        checked_text(fields.get("ref", ""), "ref")
        self.collection = _collection(fields.get("collection") or DEFAULT_COLLECTION)
        content = {key: value for key, value in fields.items() if key not in _ENVELOPE}
        if self.stream != DOCUMENTS:
            self.action, self.body = "judge", parse_verdict(content)
            return
        self.action = _action(fields.get("action") or "store")
        self.body = _id(content) if self.action == "delete" else _document(content)


def _collection(name: str) -> str:
    try:
        return checked_name(name)
    except BadInput as error:
        raise BadInput(f"`collection`: {error}") from None


def _action(text: str) -> Action:
    for action in get_args(Action):
        if action == text.strip().lower():
            return action  # type: ignore[no-any-return]
    raise BadInput(f"`action` may be `suggest` or `delete`, not {text[:40]!r}.")


def _id(content: dict[str, str]) -> str:
    if "id" not in content:
        raise BadInput("`id` is missing: it names the document to delete.")
    return checked_id(content["id"])


def _document(content: dict[str, str]) -> Document:
    def decoded(key: str, value: str) -> object:
        is_one_name = key == "partial" and not value.lstrip().startswith(("[", '"'))
        return decode_json(value, f"`{key}`") if key in _JSON_KEYS and not is_one_name else value

    return parse_document(
        {k: decoded(k, v) for k, v in content.items() if v or k not in _JSON_KEYS}
    )
