"""Review: one document at a time, one keystroke each."""

from starlette.responses import Response

from facetry.domain.fields import convert
from facetry.domain.people import Role
from facetry.service.collaboration import history, proposals, starting, tree
from facetry.service.quality import questions
from facetry.service.quality.questions import Queue
from facetry_workers.api._common import respond
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()


@pages.get("review", Role.CONTRIBUTOR)
def review(visit: Visit) -> Response:
    queue, path = visit.value("queue", Queue, "next"), visit.text("path")
    facets = [each for each in tree.level(*visit.at).branches if not each.node.retired]
    if path:
        path = tree.branch(*visit.at, path).path
    elif facets and queue == "next":
        path = facets[0].path
    return visit.show("review.html", queue=queue, path=path, facets=facets)


@pages.get("review-progress", Role.CONTRIBUTOR)
def progress(visit: Visit) -> Response:
    return visit.show("review.html#progress", progress=starting.progress(*visit.at))


@pages.post("questions", Role.CONTRIBUTOR)
def next_questions(visit: Visit) -> Response:
    queue, path = visit.value("queue", Queue, "next"), visit.text("path") or None
    asked = questions.questions(*visit.at, queue, path, visit.actor, skip=visit.texts("skip"))
    return visit.show("review.html#cards", questions=asked, queue=queue, path=path)


@pages.post("answer", Role.CONTRIBUTOR)
def answer(visit: Visit) -> Response:
    chosen = visit.texts("likely" if visit.text("agree") else "chosen")
    offered = visit.texts("offered")
    return respond(questions.answer(*visit.at, visit.text("id"), chosen, offered, visit.actor))


@pages.post("unanswer", Role.CONTRIBUTOR)
def unanswer(visit: Visit) -> Response:
    for verdict in reversed(visit.texts("verdict")):
        history.withdraw_verdict(*visit.at, visit.text("id"), visit.actor, verdict)
    for number in convert(visit.texts("proposal"), list[int], strict=False):
        proposals.withdraw_waiting(*visit.at, number, visit.text("id"), visit.actor)
    return Response(status_code=204)
