"""The part of a document that the learner reads."""

from typing import Any, Literal

from msgspec import Struct

Format = Literal["text", "xml"]


class Content(Struct, gc=False):
    text: str
    title: str = ""
    format: Format = "text"
    layers: dict[str, str] | None = None
    """Further token streams by name, such as lemmas, with spaces between the tokens."""
    metadata: dict[str, Any] | None = None
    """Only the fields in the collection's `learn_from` option count as text."""
    vector: bytes | None = None
    """The encoder's vector for this text, which it leaves here. It ignores one that is outdated."""
