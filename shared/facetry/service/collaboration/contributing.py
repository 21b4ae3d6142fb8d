"""The one further call after sending a document: approve its suggestions, or file it otherwise."""

from typing import Any

from msgspec import Struct

from facetry.domain.documents import Paths
from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.fields import checked_id
from facetry.domain.limits import MAX_BATCH
from facetry.domain.people import Actor, Role
from facetry.domain.verdicts import Kind, parse_verdict
from facetry.service.reading import get_document
from facetry.service.runtime import Runtime
from facetry.service.verdicts import judge


class Choice(Struct):
    """A suggestion, as a result gave it. Its other keys are ignored."""

    facet: str
    category: str


class Filing(Struct, forbid_unknown_fields=True):
    document: str | int
    approve: list[Choice] | bool = False
    """The suggestions to harden. True takes all that the live model makes at this moment."""
    reject: list[Choice] | bool = False
    """True rejects all of those that are neither approved nor labelled."""
    labels: dict[str, list[str] | str] = {}
    """Further categories to harden. New ones are created, or proposed."""


class Filed(Struct):
    document: dict[str, Any]
    """The stored document, afterwards."""
    verdicts: list[str]
    proposals: list[int]


def file_document(runtime: Runtime, name: str, filing: Filing, actor: Actor) -> Filed:
    """Give all the verdicts that the filing amounts to, in one transaction."""
    actor.require(Role.CONTRIBUTOR)
    id = checked_id(filing.document, "document")
    if not (filing.approve or filing.reject or filing.labels):
        raise BadInput("There is nothing to file: give `approve`, `reject` or `labels`.")
    suggested = [
        Choice(s.facet, s.category) for s in get_document(runtime, name, id)["suggestions"]
    ]
    labels: Paths = {f: [p] if isinstance(p, str) else p for f, p in filing.labels.items()}
    yes = (suggested if filing.approve is True else filing.approve or []) + [
        Choice(facet, path) for facet, paths in labels.items() for path in paths
    ]
    no = [c for c in suggested if c not in yes] if filing.reject is True else filing.reject or []
    if len(yes) + len(no) > MAX_BATCH:
        raise TooLarge(f"A filing names at most {MAX_BATCH:,} categories.")
    # Each yes comes last, so that it wins over a no on the category above it.
    kinds: list[tuple[Kind, list[Choice]]] = [("reject", no), ("harden", yes)]
    verdicts = [
        parse_verdict({"document": id, "facet": c.facet, "category": c.category, "verdict": kind})
        for kind, choices in kinds
        for c in choices
    ]
    judged = judge(runtime, name, verdicts, actor)
    return Filed(get_document(runtime, name, id), judged.verdicts, judged.proposals)
