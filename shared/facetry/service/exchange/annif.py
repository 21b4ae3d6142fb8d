"""The calls of Annif's REST API, and their shapes."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from facetry.domain import subjects
from facetry.domain.documents import Document, parse_document
from facetry.domain.errors import BadInput, Forbidden, NotFound, Unauthenticated, Unavailable
from facetry.domain.fields import parse_batch
from facetry.domain.people import Actor, Role
from facetry.domain.times import to_datetime
from facetry.service import intake
from facetry.service.collaboration.people import authenticate
from facetry.service.exchange import projects
from facetry.service.exchange.projects import Project
from facetry.service.live import live_model
from facetry.service.runtime import Runtime
from facetry.store import models

MAX_RESULTS = 100


class Vocab(Struct):
    vocab_id: str
    languages: list[str]
    size: int
    loaded: bool = True


class Backend(Struct):
    backend_id: str = "facetry"


class AnnifProject(Struct):
    project_id: str
    name: str
    language: str
    backend: Backend
    vocab: Vocab
    vocab_language: str
    is_trained: bool
    modification_time: datetime | None


class SubjectResult(Struct):
    uri: str
    label: str
    notation: str | None
    score: float


class Cutoff(Struct):
    limit: Annotated[int, Meta(ge=0, le=2**31 - 1)] = 10
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0
    language: str | None = None


class AnnifDocument(Struct):
    text: str
    document_id: str | None = None
    metadata: dict[str, str] = {}


class Subject(Struct):
    uri: str


class IndexedDocument(Struct):
    text: str | None = None
    metadata: dict[str, str] = {}
    subjects: list[Subject] | None = None


class Omissions(Struct):
    documents: int = 0
    subjects: int = 0


class Admitted(Struct):
    project: Project
    actor: Actor


def check_token(runtime: Runtime, token: str | None) -> None:
    """Refuse a stranger. A role in some collection, or in none, is enough."""
    _actor(runtime, token, None)


def visible(runtime: Runtime, token: str | None) -> list[AnnifProject]:
    """The projects of the collections in which the token's owner has a role."""
    check_token(runtime, token)
    names = [c.name for c in runtime.all_collections() if _actor(runtime, token, c.name)]
    return [describe(runtime, p) for name in names for p in projects.of_collection(runtime, name)]


def admit(runtime: Runtime, id: str, project: Project | None, token: str | None) -> Admitted:
    """Whoever has no role in a project's collection does not learn that the project exists."""
    actor = _actor(runtime, token, project.collection.name if project else None)
    if project is None or actor is None:
        raise NotFound(f"There is no project {id[:200]!r}. GET /v1/projects lists them.")
    return Admitted(project, actor)


def admit_to_suggest(
    runtime: Runtime, id: str, project: Project | None, token: str | None
) -> Project:
    if not (project and project.offer.open):
        return admit(runtime, id, project, token).project
    if token is not None:
        check_token(runtime, token)
    return project


def describe(runtime: Runtime, project: Project) -> AnnifProject:
    collection, schema, facet = project.collection, project.schema, project.facet
    with runtime.database.read() as conn:
        created = {v.version: v.created_at for v in models.listed(conn, collection.id)}
    size = len(schema.descendants(facet.id) & schema.suggestible)
    return AnnifProject(
        project_id=project.id,
        name=f"{collection.name}: {facet.name}",
        language=project.language,
        backend=Backend(),
        vocab=Vocab(project.own_id, sorted({project.language, *project.languages}), size),
        vocab_language=project.language,
        is_trained=collection.model is not None and size > 0,
        modification_time=to_datetime(created[collection.model])
        if collection.model in created
        else None,
    )


def suggest(
    runtime: Runtime, project: Project, documents: Sequence[AnnifDocument], cutoff: Cutoff
) -> list[list[SubjectResult]]:
    """The facet's candidates for each document, best first."""
    schema, language = project.schema, _label_language(project, cutoff.language)
    contents = [parse_document({"text": d.text, "metadata": d.metadata}) for d in documents]
    live = live_model(runtime, project.collection.name)
    if live.model is None:
        raise Unavailable(f"{project.id!r} has no model yet. Label some documents first.")
    scheme = subjects.own_scheme(project.collection.name, project.facet)
    answers = live.score(contents).answers(schema, top=min(cutoff.limit, MAX_RESULTS))
    return [
        [
            SubjectResult(
                c.uri or f"{scheme}{id}", subjects.path_in(language, schema, c), c.notation, score
            )
            for id, score in answer.candidates or ()
            if (c := schema.categories[id]).facet == project.facet.id
            if score > 0 and score >= cutoff.threshold
        ]
        for answer in answers
    ]


def learn(
    runtime: Runtime, project: Project, indexed: Sequence[IndexedDocument], actor: Actor
) -> Omissions:
    """Store the texts as labelled documents. Their ids are hashes, so a repeat adds nothing."""
    actor.require(Role.CONTRIBUTOR)
    schema, facet, omitted = project.schema, project.facet, Omissions()
    scheme = subjects.own_scheme(project.collection.name, facet)

    def labelled(item: IndexedDocument) -> Document | None:
        named = [subjects.with_uri(schema, facet, scheme, s.uri) for s in item.subjects or ()]
        paths = [schema.paths[category.id] for category in named if category]
        omitted.subjects += len(named) - len(paths)
        # With its every subject unknown to us, an item must not become "none applies".
        if not (item.text and item.text.strip()) or item.subjects is None or (named and not paths):
            omitted.documents += 1
            return None
        labels = {facet.name: paths}
        return parse_document({"text": item.text, "metadata": item.metadata, "labels": labels})

    if documents := [d for d in parse_batch(indexed, labelled, "document") if d]:
        results = intake.submit(runtime, project.collection.name, documents, actor, classify=False)
        omitted.documents += sum(bool(result.warnings) for result in results)
    return omitted


def _actor(runtime: Runtime, token: str | None, collection: str | None) -> Actor | None:
    if token is None:
        raise Unauthenticated("Send a token: as a Bearer token, or as the Basic password.")
    with suppress(Forbidden):
        return authenticate(runtime, token, collection)
    return None


def _label_language(project: Project, asked: str | None) -> str | None:
    """Without translations the language of the names is unknown, so none can be refused."""
    language = (asked or "").strip().lower()
    if language and project.languages and language not in (*project.languages, project.language):
        known = ", ".join(sorted(project.languages))
        raise BadInput(f"`language`: there are no labels in {language[:40]!r}, only in {known}.")
    return language or project.offer.language
