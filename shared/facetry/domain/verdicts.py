"""A person's decision on one category of one document."""

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

from facetry.domain.errors import BadInput
from facetry.domain.fields import checked_id, convert
from facetry.domain.paths import checked_name, split_path

Kind = Literal["harden", "reject", "clear"]


class Verdict(Struct, frozen=True):
    document: str
    facet: str
    category: str
    verdict: Kind


class PastVerdict(Struct, frozen=True, omit_defaults=True):
    """A verdict as a stored document carries it, so that an import can restore it."""

    facet: str
    category: str
    verdict: Kind
    who: str
    at: datetime


class Queued(Struct):
    """A verdict from a queue: it counts from `at`, and may arrive before its document."""

    verdict: Verdict
    at: int
    origin: dict[str, str]
    """The fields of its dead letter, should the document never come."""


def parse_verdict(raw: object) -> Verdict:
    if isinstance(raw, dict):
        raw = dict(raw)
        if "document" in raw:
            raw["document"] = checked_id(raw["document"], "document")
        if type(raw.get("category")) is int:
            raw["category"] = str(raw["category"])
        if isinstance(raw.get("verdict"), str):
            raw["verdict"] = kind = raw["verdict"].strip().lower()
            if kind not in get_args(Kind):
                raise BadInput(f"`verdict` must be harden, reject or clear, not {kind[:40]!r}.")
    verdict = convert(raw, Verdict)
    checked_name(verdict.facet)
    check_reference(verdict.category)
    return verdict


def check_reference(reference: str) -> None:
    """Refuse what can be neither the URI nor the path of a category."""
    if "://" in reference:
        checked_name(reference)
    else:
        split_path(reference)
