"""Contribute: paste a text and file it, or upload files."""

from starlette.responses import Response

from facetry.domain.documents import Document, parse_document
from facetry.domain.errors import BadInput
from facetry.domain.people import Role
from facetry.service import intake
from facetry.service.exchange import importing
from facetry.service.quality import questions
from facetry_workers.web._routing import Pages
from facetry_workers.web._uploads import uploaded_records
from facetry_workers.web._visit import Visit

pages = Pages()

_CANDIDATES = 4


@pages.get("contribute")
def contribute(visit: Visit) -> Response:
    return visit.show("contribute.html", result=None)


@pages.post("suggest", Role.READER)
def suggest(visit: Visit) -> Response:
    result = None
    if visit.text("title") or visit.text("text"):
        (result,) = intake.suggest(*visit.at, [_typed(visit)], _CANDIDATES)
    return visit.show("contribute.html#suggestions", result=result)


@pages.post("contribute", Role.CONTRIBUTOR)
def store(visit: Visit) -> Response:
    if not (visit.text("title") or visit.text("text")):
        raise BadInput("Type or paste a text first.")
    (result,) = intake.submit(*visit.at, [_typed(visit)], visit.actor)
    judged = questions.answer(*visit.at, result.id, visit.texts("chosen"), [], visit.actor)
    notice = "Stored and filed." if judged.applied else "Stored."
    if judged.proposals:
        notice += " What is new waits for an editor."
    return visit.go(visit.url("document", id=result.id), notice)


@pages.post("upload", Role.CONTRIBUTOR)
def upload(visit: Visit) -> Response:
    if not visit.files():
        raise BadInput("Choose some files first.")
    skip_bad, dry_run = bool(visit.text("skip_bad")), bool(visit.text("dry_run"))
    report = importing.import_records(
        *visit.at, uploaded_records(visit), visit.actor, skip_bad=skip_bad, dry_run=dry_run
    )
    return visit.show("upload.html#report", report=report, dry_run=dry_run)


def _typed(visit: Visit) -> Document:
    return parse_document({"title": visit.text("title").strip(), "text": visit.text("text")})
