"""Explanations. Each is a GET for a stored document, and a POST for a document in the body."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Query, Response
from fastapi.responses import HTMLResponse
from msgspec import Struct

from facetry.domain.documents import Document, parse_document
from facetry.domain.fields import convert, parse_batch
from facetry.domain.people import Role
from facetry.insight.explanation import (
    EXAMPLES,
    FEATURES,
    Chapters,
    Division,
    Examples,
    Explanation,
    Highlights,
    Setup,
)
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

if TYPE_CHECKING:
    from facetry.insight.explaining.case import Case

router = collection_router("explanations")

Path = Annotated[
    str | None, Query(description="FACET/PATH. A facet alone means its likeliest category.")
]
Against = Annotated[str | None, Query(description="A rival category within the facet.")]
Limit = Annotated[int, Query(ge=0, description="How many to list in each group; 0 for all.")]


def _division(
    element: str | None = None,
    pattern: str | None = None,
    words: Annotated[int | None, Query(ge=1, le=10**9)] = None,
) -> Division:
    return Division(element, pattern, words)


Divided = Annotated[Division, Depends(_division)]


def _stored(document: str) -> str:
    return document


def _posted(body: Body) -> Document:
    return parse_document(body)


def _report(case: "Case", limit: int, division: Division, chapters: bool) -> Response:
    from facetry.insight.explain_report import explanation_report

    wanted = division if chapters or division != Division() else None
    return HTMLResponse(explanation_report(case, limit, wanted))


def _add_routes(route: Callable[..., Callable[[Any], Any]], source: Any, body: Any) -> None:
    def opened(
        collection: str,
        runtime: Service,
        text: Annotated[Any, Depends(source)],
        category: Path = None,
        against: Against = None,
    ) -> "Case":
        from facetry.service.quality.explaining import open_case

        return open_case(runtime, collection, text, category, against)

    @route("/explain", **shapes(Explanation, body=body))
    def explain(case: Annotated[Any, Depends(opened)], limit: Limit = FEATURES) -> Response:
        """The feature table, the confidence and the expected accuracy."""
        return respond(case.explanation(limit))

    @route("/explain/highlights", **shapes(Highlights, body=body))
    def highlights(
        collection: str,
        runtime: Service,
        text: Annotated[Any, Depends(source)],
        category: Path = None,
    ) -> Response:
        """The spans of the text that speak for and against the category."""
        from facetry.service.quality.explaining import highlights

        return respond(highlights(runtime, collection, text, category))

    @route("/explain/examples", **shapes(Examples, body=body))
    def examples(
        case: Annotated[Any, Depends(opened)], feature: str, limit: Limit = EXAMPLES
    ) -> Response:
        """A feature in context: in the text, in the category, and in the others."""
        return respond(case.examples(feature, limit))

    @route("/explain/chapters", **shapes(Chapters, body=body))
    def chapters(
        case: Annotated[Any, Depends(opened)], division: Divided, limit: Limit = FEATURES
    ) -> Response:
        """Each part of the text with its own class and table. By default it is cut at headings."""
        return respond(case.chapters(division, limit))

    @route("/explain/report", **shapes(body=body, text_type="text/html"))
    def report(
        case: Annotated[Any, Depends(opened)],
        division: Divided,
        chapters: bool = False,
        limit: Limit = FEATURES,
    ) -> Response:
        """All of it as one HTML file."""
        return _report(case, limit, division, chapters)


_add_routes(router.get, _stored, None)
_add_routes(router.post, _posted, Document)


class ExperimentRequest(Struct, forbid_unknown_fields=True):
    classes: dict[str, list[dict[str, Any]]]
    """Each class's documents."""
    test: dict[str, Any]
    """A document."""
    setup: Setup = Setup()
    category: str | None = None
    against: str | None = None


def _experiment(collection: str, body: Body, caller: Caller) -> "Case":
    from facetry.insight.experiment import Experiment

    caller.require(Role.EDITOR)
    asked = convert(body, ExperimentRequest)
    classes = {n: parse_batch(own, parse_document, "document") for n, own in asked.classes.items()}
    test = parse_document(asked.test)
    return Experiment(classes, asked.setup).about(test, asked.category, asked.against)


@router.post("/experiment", **shapes(Explanation, body=ExperimentRequest))
def experiment(case: Annotated[Any, Depends(_experiment)], limit: Limit = FEATURES) -> Response:
    """Learn the classes in the body and explain its test text. Reads and stores nothing else."""
    return respond(case.explanation(limit))


@router.post("/experiment/report", **shapes(body=ExperimentRequest, text_type="text/html"))
def experiment_report(
    case: Annotated[Any, Depends(_experiment)],
    division: Divided,
    chapters: bool = False,
    limit: Limit = FEATURES,
) -> Response:
    """The same as one HTML file."""
    return _report(case, limit, division, chapters)
