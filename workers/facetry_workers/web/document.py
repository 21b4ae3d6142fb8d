"""Document: the text, its labels and their history, the evidence, and similar documents."""

from typing import Annotated, get_args

from msgspec import Meta
from starlette.responses import Response

from facetry.domain.errors import BadInput
from facetry.domain.limits import MAX_TEXT_BYTES
from facetry.domain.paths import join_path, split_facet
from facetry.domain.people import Role
from facetry.domain.verdicts import Kind
from facetry.insight.explaining.pictures import strip
from facetry.insight.explanation import FEATURES, Division
from facetry.service import intake, reading
from facetry.service.collaboration import history
from facetry.service.quality import explaining, questions
from facetry.service.search import similarity
from facetry.service.search.browsing import verdict_at
from facetry.service.verdicts import judge
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()

_SHOWN_CHARACTERS = 20_000


@pages.get("document")
def document(visit: Visit) -> Response:
    id = visit.text("id")
    stored = reading.get_document(*visit.at, id)
    filed = [join_path([f]) + f"/{path}" for f, paths in stored["labels"].items() for path in paths]
    suggested = map(questions.full_path, stored["suggestions"])
    path = visit.text("path") or next(iter([*suggested, *filed]), None)
    if visit.text("whole"):
        passage = questions.passage(*visit.at, id, None, MAX_TEXT_BYTES)
    else:
        passage = questions.passage(*visit.at, id, path, _SHOWN_CHARACTERS)
    return visit.show("document.html", stored=stored, passage=passage, path=path, done=None)


@pages.post("verdict", Role.CONTRIBUTOR)
def give_verdict(visit: Visit) -> Response:
    id = visit.text("id")
    kind = next((kind for kind in get_args(Kind) if visit.text(kind)), None)
    if kind is None:
        raise BadInput("Choose a category first.")
    path = visit.text(kind)
    judged = judge(*visit.at, [verdict_at(id, path, kind)], visit.actor)
    return _filing(visit, {"kind": kind, "path": path, "verdicts": judged.verdicts})


@pages.post("withdraw", Role.CONTRIBUTOR)
def withdraw(visit: Visit) -> Response:
    history.withdraw_verdict(*visit.at, visit.text("id"), visit.actor, visit.text("verdict"))
    return _filing(visit, {"kind": "withdraw", "verdicts": []})


@pages.get("filing")
def filing(visit: Visit) -> Response:
    return _filing(visit, None)


@pages.get("history")
def label_history(visit: Visit) -> Response:
    entries = history.label_history(*visit.at, visit.text("id"))
    return visit.show("document.html#history", entries=entries)


@pages.get("similar")
def similar(visit: Visit) -> Response:
    neighbours = similarity.similar(*visit.at, visit.text("id"), visit.actor, limit=6)
    return visit.show("document.html#similar", neighbours=neighbours)


@pages.get("why")
def why(visit: Visit) -> Response:
    limit = 0 if visit.text("all") else FEATURES
    explanation = explaining.explain(*visit.at, *_case(visit), against=_rival(visit), limit=limit)
    return visit.show("why.html#why", why=explanation)


@pages.get("examples")
def examples(visit: Visit) -> Response:
    feature = visit.text("feature")
    found = explaining.examples(*visit.at, *_case(visit), feature, against=_rival(visit))
    return visit.show("why.html#examples", found=found)


@pages.get("chapters")
def chapters(visit: Visit) -> Response:
    words = visit.value("words", Annotated[int, Meta(ge=1)])
    division = Division(element=visit.text("element") or None, words=words)
    found = explaining.chapters(*visit.at, *_case(visit), division, against=_rival(visit))
    return visit.show("why.html#chapters", chapters=found.chapters, strip=strip(found.chapters))


@pages.post("delete-document", Role.EDITOR)
def delete(visit: Visit) -> Response:
    intake.delete(*visit.at, visit.texts("id"), visit.actor)
    return visit.go(visit.url("explore"), "The document is deleted.")


def _filing(visit: Visit, done: dict[str, object] | None) -> Response:
    stored = reading.get_document(*visit.at, visit.text("id"))
    return visit.show("document.html#filing", stored=stored, done=done)


def _case(visit: Visit) -> tuple[str, str | None]:
    return visit.text("id"), visit.text("path") or None


def _rival(visit: Visit) -> str | None:
    return split_facet(visit.text("against"))[1] if visit.text("against") else None
