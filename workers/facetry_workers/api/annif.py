"""Annif's REST API, so that its clients work unchanged."""

from base64 import b64decode
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from msgspec import Meta, Struct

from facetry.domain.errors import BadInput, Unauthenticated
from facetry.domain.fields import convert
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.service.exchange import annif, projects
from facetry.service.exchange.annif import AnnifDocument, AnnifProject, Cutoff, IndexedDocument
from facetry.service.exchange.projects import Project
from facetry_workers.api._common import Service, json_of, read_body, respond
from facetry_workers.api._openapi import shapes

MAX_OPEN_BODY_BYTES = 4 * 2**20
"""Without a token. It holds a text of 1 MB, however much of it has to be percent-encoded."""
MAX_FORM_FIELDS = 1000

_FORM, _JSON = "application/x-www-form-urlencoded", "application/json"
_PROJECT = "/projects/{project_id:path}"
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "600",
}


class ApiInfo(Struct):
    title: str
    version: str


class VocabList(Struct):
    vocabs: list[annif.Vocab]


class ProjectList(Struct):
    projects: list[AnnifProject]


class SuggestForm(Cutoff, kw_only=True):
    """Fields named `metadata_NAME` become the document's metadata."""

    text: str


class DocumentBatch(Struct):
    documents: Annotated[list[AnnifDocument], Meta(max_length=32)]


class SubjectResults(Struct):
    results: list[annif.SubjectResult]


class BatchResults(SubjectResults):
    document_id: str | None


async def _token(request: Request) -> str | None:
    """Annif's clients can send only Basic authentication, so the token may be its password."""
    request.state.challenge = 'Basic realm="facetry", charset="UTF-8"'
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if not scheme:
        return None
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).decode().partition(":")[2]
    raise Unauthenticated("The Authorization header is neither Bearer nor valid Basic.")


def _named(project_id: str, runtime: Service) -> Project | None:
    return projects.find(runtime, project_id)


Token = Annotated[str | None, Depends(_token)]
Named = Annotated[Project | None, Depends(_named)]


async def _cross_origin(request: Request, project: Named) -> dict[str, str]:
    """A page of a named origin may read the answer, and a refusal too."""
    headers, origin = {"Vary": "Origin"}, request.headers.get("origin")
    if project and origin and origin in project.offer.origins:
        headers["Access-Control-Allow-Origin"] = origin
    request.state.refusal_headers = headers
    return headers


CrossOrigin = Annotated[dict[str, str], Depends(_cross_origin)]


def _caller(project_id: str, project: Named, token: Token, runtime: Service) -> annif.Admitted:
    return annif.admit(runtime, project_id, project, token)


def _suggester(
    project_id: str, project: Named, _: CrossOrigin, token: Token, runtime: Service
) -> Project:
    return annif.admit_to_suggest(runtime, project_id, project, token)


Caller = Annotated[annif.Admitted, Depends(_caller)]
Suggester = Annotated[Project, Depends(_suggester)]


def _body(media_type: str, admitted: Any) -> Any:
    """Read only once the caller is admitted.

    A browser resends Basic credentials by itself. As no HTML form can claim to be JSON, insisting
    on the type keeps another site's form from calling `learn` with them.
    """

    async def read(request: Request, _: Annotated[Any, Depends(admitted)], token: Token) -> bytes:
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
            raise HTTPException(415, f"Send the body with `Content-Type: {media_type}`.")
        return await read_body(request, MAX_BODY_BYTES if token else MAX_OPEN_BODY_BYTES)

    return Depends(read)


def _described(answer: Any = None, *, is_open: bool = False, **options: Any) -> dict[str, Any]:
    described = shapes(answer, **options)
    security: list[dict[str, Any]] = [{"HTTPBearer": []}, {"HTTPBasic": []}, *[{}] * is_open]
    described["openapi_extra"] = (described["openapi_extra"] or {}) | {"security": security}
    return described


router = APIRouter(prefix="/v1", tags=["annif"])


@router.get("/", **_described(ApiInfo))
def api_info(runtime: Service, token: Token) -> Response:
    """The title by which clients know the API, and facetry's version."""
    annif.check_token(runtime, token)
    return respond(ApiInfo("Annif REST API", version("facetry")))


@router.get("/vocabs", **_described(VocabList))
def list_vocabs(runtime: Service, token: Token) -> Response:
    """The vocabulary of each project."""
    return respond(VocabList([project.vocab for project in annif.visible(runtime, token)]))


@router.get("/projects", **_described(ProjectList))
def list_projects(runtime: Service, token: Token) -> Response:
    """A project for each facet of the collections in which the caller has a role."""
    return respond(ProjectList(annif.visible(runtime, token)))


@router.post(
    f"{_PROJECT}/suggest",
    **_described(SubjectResults, is_open=True, body=SuggestForm, body_type=_FORM),
)
def suggest_subjects(
    project: Suggester,
    body: Annotated[bytes, _body(_FORM, _suggester)],
    headers: CrossOrigin,
    runtime: Service,
) -> Response:
    """The likeliest subjects of one text."""
    fields = _fields(body)
    form = convert(fields, SuggestForm, strict=False)
    metadata = {k.removeprefix("metadata_"): v for k, v in fields.items() if k[:9] == "metadata_"}
    (results,) = annif.suggest(runtime, project, [AnnifDocument(form.text, None, metadata)], form)
    return _with(headers, respond(SubjectResults(results)))


@router.post(
    f"{_PROJECT}/suggest-batch", **_described(list[BatchResults], is_open=True, body=DocumentBatch)
)
def suggest_batch(
    project: Suggester,
    body: Annotated[bytes, _body(_JSON, _suggester)],
    headers: CrossOrigin,
    runtime: Service,
    limit: Annotated[int, Query(ge=0, le=2**31 - 1)] = 10,
    threshold: Annotated[float, Query(ge=0, le=1)] = 0.0,
    language: str | None = None,
) -> Response:
    """The likeliest subjects of up to 32 texts."""
    documents = convert(json_of(body), DocumentBatch).documents
    found = annif.suggest(runtime, project, documents, Cutoff(limit, threshold, language))
    answers = [BatchResults(each, d.document_id) for each, d in zip(found, documents, strict=True)]
    return _with(headers, respond(answers))


@router.options(f"{_PROJECT}/suggest", include_in_schema=False)
@router.options(f"{_PROJECT}/suggest-batch", include_in_schema=False)
def preflight(headers: CrossOrigin) -> Response:
    return Response(status_code=204, headers=headers | _PREFLIGHT)


@router.post(f"{_PROJECT}/learn", status_code=204, **_described(body=list[IndexedDocument]))
def learn(
    caller: Caller, body: Annotated[bytes, _body(_JSON, _caller)], runtime: Service
) -> Response:
    """Store texts with their subjects. Two headers count what had to be left out."""
    indexed = convert(json_of(body), list[IndexedDocument])
    omitted = annif.learn(runtime, caller.project, indexed, caller.actor)
    counts = {"Documents": omitted.documents, "Subjects": omitted.subjects}
    headers = {f"Facetry-Omitted-{what}": str(count) for what, count in counts.items()}
    return Response(status_code=204, headers=headers)


@router.get(_PROJECT, **_described(AnnifProject))
def get_project(caller: Caller, runtime: Service) -> Response:
    """One project."""
    return respond(annif.describe(runtime, caller.project))


def _fields(body: bytes) -> dict[str, str]:
    try:
        pairs = parse_qsl(body.decode(), True, errors="strict", max_num_fields=MAX_FORM_FIELDS)
    except UnicodeError:
        raise BadInput("The form is not UTF-8 text.") from None
    except ValueError:
        raise BadInput(f"The form has over {MAX_FORM_FIELDS:,} fields. Is & encoded?") from None
    # A browser sends an input that was left empty.
    return {key: value for key, value in pairs if value or key == "text"}


def _with(headers: dict[str, str], response: Response) -> Response:
    response.headers.update(headers)
    return response
