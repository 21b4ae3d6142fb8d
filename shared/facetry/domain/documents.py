"""A document as producers send it, and the one place that checks it."""

from hashlib import sha256
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from facetry.domain.content import Content
from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.fields import check_nesting, checked_id, checked_text, convert, type_name
from facetry.domain.limits import MAX_ID_LENGTH, MAX_METADATA_BYTES, MAX_TEXT_BYTES
from facetry.domain.paths import checked_name, fold
from facetry.domain.results import Result
from facetry.domain.verdicts import PastVerdict, check_reference

Paths = dict[str, list[str]]
"""Categories by the name of their facet."""


class Document(Content, omit_defaults=True, gc=False):
    id: str = ""
    revision: Annotated[int, Meta(ge=-(2**63), lt=2**63 - 1)] | None = None
    language: Annotated[str, Meta(max_length=100)] | None = None
    labels: Paths | None = None
    rejected: Paths | None = None
    partial: list[str] | None = None
    unknown: Paths | None = None
    """The categories that a complete facet leaves undecided."""
    verdicts: list[PastVerdict] | None = None


KEYS = frozenset(Document.__struct_fields__) - {"vector"}
TEXT_KEYS = frozenset({"id", "title", "text", "language", "format"})
_IGNORED = frozenset(Result.__struct_fields__) - KEYS
_PATH_KEYS = ("labels", "rejected", "unknown")


def parse_document(raw: object) -> Document:
    """Check a decoded JSON object. Keys that a document does not have go to its metadata."""
    if not isinstance(raw, dict):
        raise BadInput(f"A document must be an object, not {type_name(raw)}.")
    text, id = raw.get("text"), raw.get("id")
    if type(text) is str and len(raw) == 1 + (id is not None):
        document = Document(checked_text(text, "text"))  # most traffic: nothing more to check
        size = len(text)
    else:
        document = _parse_in_full(raw)
        size = sum(map(len, _texts(document)))
    if size > MAX_TEXT_BYTES // 4:
        _check_size(document)
    document.id = _hashed_id(document) if id is None else checked_id(id)
    return document


def _parse_in_full(raw: dict[str, Any]) -> Document:
    fields = {key: value for key, value in raw.items() if key in KEYS and value is not None}
    if "text" not in fields and "title" not in fields:
        given = [key for key, value in raw.items() if value is not None]
        found = ", ".join(repr(str(key)[:MAX_ID_LENGTH]) for key in given[:10]) or "nothing"
        raise BadInput(f"`text` is missing: a document needs `text` or `title`. It has {found}.")
    fields.pop("id", None)
    fields.setdefault("text", "")
    for key in _PATH_KEYS:
        if key in fields:
            fields[key] = _paths(fields[key], key)
    if isinstance(fields.get("partial"), str):
        fields["partial"] = [fields["partial"]]
    if isinstance(layers := fields.get("layers"), dict):
        fields["layers"] = {name: _spaced(tokens) for name, tokens in layers.items()}
    document = convert(fields, Document)
    document.text = checked_text(document.text, "text")
    document.title = checked_text(document.title, "title")
    others = {key: raw[key] for key in raw if key not in KEYS and key not in _IGNORED}
    document.metadata = (others | (document.metadata or {})) or None
    _check_extras(document)
    return document


def _check_extras(document: Document) -> None:
    if document.metadata:
        check_nesting(document.metadata, "metadata")
        if len(_encoded(document.metadata, "metadata")) > MAX_METADATA_BYTES:
            raise TooLarge(f"`metadata` is over the limit of {MAX_METADATA_BYTES // 2**20} MB.")
    _encoded(document.layers, "layers")
    _encoded(document.language, "language")
    for facet, rejected in (document.rejected or {}).items():
        listed = set(map(fold, (document.labels or {}).get(facet, ())))
        if both := [path for path in rejected if fold(path) in listed]:
            raise BadInput(f"{both[0]!r} is in both `labels` and `rejected` of {facet!r}.")
    for verdict in document.verdicts or ():
        checked_name(verdict.facet)
        checked_name(verdict.who)
        check_reference(verdict.category)


def _encoded(value: object, field: str) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise BadInput(f"`{field}` cannot be written as JSON: {error}") from None


def _paths(raw: object, field: str) -> Paths:
    if not isinstance(raw, dict):
        example = '{"topic": ["sport/tennis"]}'
        raise BadInput(f"`{field}` must be an object such as {example}, not {type_name(raw)}.")
    paths: Paths = {}
    for facet, listed in raw.items():
        if listed is None:
            continue
        try:
            items = listed if isinstance(listed, list) else [listed]
            paths.setdefault(checked_name(facet), []).extend(map(_reference, items))
        except BadInput as error:
            raise type(error)(f"`{field}`, facet {facet[:40]!r}: {error}") from None
    return paths


def _reference(raw: object) -> str:
    if type(raw) not in (str, int):
        raise BadInput(f"A category must be a string, not {type_name(raw)}.")
    check_reference(str(raw))
    return str(raw)


def _spaced(tokens: object) -> object:
    is_list = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
    return " ".join(tokens) if is_list else tokens  # type: ignore[arg-type]


def _texts(document: Document) -> list[str]:
    return [document.title, document.text, *(document.layers or {}).values()]


def _check_size(document: Document) -> None:
    if sum(len(text.encode()) for text in _texts(document)) > MAX_TEXT_BYTES:
        raise TooLarge(
            f"`text` is over the limit of {MAX_TEXT_BYTES // 2**20} MB. Send it in parts."
        )


def _hashed_id(document: Document) -> str:
    return sha256(f"{document.title}\0{document.text}".encode()).hexdigest()[:32]
