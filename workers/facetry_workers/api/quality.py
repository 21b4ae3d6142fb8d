"""How good the model is, and what to label next."""

from typing import Annotated, Any, Literal

from fastapi import Query, Response
from msgspec import Struct

from facetry.domain.fields import convert, decode_json
from facetry.formats.documents import ReadOptions, read_upload
from facetry.insight.quality.pictures import learning_curve_svg, tradeoff_svg
from facetry.insight.quality.tradeoff import Tradeoff
from facetry.service.exchange.importing import with_facets
from facetry.service.quality import aims, curve, evaluation, mistakes, review
from facetry_workers.api._common import Caller, RawBody, Service, collection_router, respond
from facetry_workers.api._openapi import shapes
from facetry_workers.api._uploads import DocumentOptions, TableOptions, Upload, with_upload

router = collection_router("quality")

Depth = Annotated[int, Query(ge=1, le=100, description="For F1 at k and NDCG.")]
SplitBy = Annotated[str | None, Query(description="`language`, or a metadata key.")]
Form = Literal["json", "svg"]

_SVG = "image/svg+xml"


class Aims(Struct):
    aims: list[aims.Standing]


def _with_optional_body(answer: Any, body: Any) -> dict[str, Any]:
    described = shapes(answer, body=body)
    described["openapi_extra"]["requestBody"]["required"] = False
    return described


@router.get("/evaluation", **shapes(evaluation.Evaluation))
def evaluate(collection: str, runtime: Service, k: Depth = 5, by: SplitBy = None) -> Response:
    """Measure the live model out of fold, on the stored labels."""
    return respond(evaluation.evaluate(runtime, collection, k=k, by=by))


@router.post("/evaluation", **with_upload(shapes(evaluation.Evaluation)))
def evaluate_file(
    collection: str,
    upload: Upload,
    table: TableOptions,
    columns: DocumentOptions,
    runtime: Service,
    k: Depth = 5,
    by: SplitBy = None,
) -> Response:
    """Measure the live model on a file of labelled documents, and store nothing."""
    options = with_facets(runtime, collection, convert(table | columns, ReadOptions))
    records = read_upload(*upload, options)
    return respond(evaluation.evaluate(runtime, collection, records, k=k, by=by))


@router.get("/precision-recall", **shapes(Tradeoff, text_type=_SVG))
def precision_recall(
    collection: str, path: str, runtime: Service, format: Form = "json"
) -> Response:
    """A category's precision-recall curve, with its threshold. `path` begins with the facet."""
    found = evaluation.precision_recall(runtime, collection, path)
    return Response(tradeoff_svg(found), media_type=_SVG) if format == "svg" else respond(found)


@router.post("/learning-curve", **shapes(curve.LearningCurve, text_type=_SVG))
def learning_curve(
    collection: str,
    runtime: Service,
    caller: Caller,
    facet: str | None = None,
    repeats: Annotated[int, Query(ge=2, le=curve.MAX_REPEATS)] = 3,
    format: Form = "json",
) -> Response:
    """Quality against the number of labels. Each repeat fits five models."""
    found = curve.learning_curve(runtime, collection, caller, facet=facet, repeats=repeats)
    if format == "svg":
        return Response(learning_curve_svg(found.facets), media_type=_SVG)
    return respond(found)


@router.get("/aims", **shapes(Aims))
def precision_aims(collection: str, runtime: Service) -> Response:
    """Each precision aim, and whether the live model meets it."""
    return respond(Aims(aims.standing(runtime, collection)))


@router.post("/review", **_with_optional_body(review.Review, review.Request))
def next_to_label(collection: str, body: RawBody, runtime: Service, caller: Caller) -> Response:
    """The documents to label next. What is handed out is recorded."""
    request = convert(decode_json(body or b"{}", "The body"), review.Request)
    return respond(review.next_to_label(runtime, collection, request, caller))


@router.get("/mistakes", **shapes(mistakes.Mistakes))
def probable_mistakes(
    collection: str,
    runtime: Service,
    path: str | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 20,
) -> Response:
    """Labels that are probably mistakes, the likeliest first."""
    return respond(mistakes.probable_mistakes(runtime, collection, path, limit))
