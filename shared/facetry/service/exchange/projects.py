"""Each facet is a project of Annif's API. An admin decides how it is offered."""

import re
from dataclasses import dataclass

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from facetry.domain import subjects
from facetry.domain.errors import BadInput, Conflict, TooLarge
from facetry.domain.paths import fold
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Facet, Schema
from facetry.service.runtime import Runtime, View
from facetry.store import projects as project_store
from facetry.store.collections import Collection
from facetry.store.projects import Offer

MAX_ORIGINS = 100

_ID = re.compile(r"\w[\w.-]{0,99}")
_CONTROL = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8}){0,4}")
_ORIGIN = re.compile(r"https?://([a-z0-9._-]{1,253}|\[[0-9a-f:]{2,45}\])(:[0-9]{1,5})?")
_USUAL_PORT = re.compile(r"(?:(http://.*):80|(https://.*):443)")


@dataclass(frozen=True, slots=True)
class Project:
    collection: Collection
    schema: Schema
    facet: Facet
    offer: Offer

    @property
    def own_id(self) -> str:
        return f"{self.collection.name}.{self.facet.name}"

    @property
    def id(self) -> str:
        return self.offer.id or self.own_id

    @property
    def languages(self) -> list[str]:
        return subjects.languages(self.schema, self.facet.id)

    @property
    def language(self) -> str:
        return self.offer.language or next(iter(self.languages), "und")


class ProjectSettings(Struct):
    facet: str
    id: str
    open: bool
    """Whether the suggest calls need no token."""
    origins: list[str]
    """The web origins whose pages may read the answers."""
    language: str


class ProjectChange(Struct, forbid_unknown_fields=True):
    """What is left out stays. Null, or an empty string, restores the default."""

    id: str | UnsetType | None = UNSET
    open: bool | UnsetType = UNSET
    origins: list[str] | UnsetType = UNSET
    language: str | UnsetType | None = UNSET


def of_collection(runtime: Runtime, name: str) -> list[Project]:
    with runtime.view(name) as view:
        return _projects(view)


def find(runtime: Runtime, id: str) -> Project | None:
    """By the id that an admin gave it, or by `collection.facet`, where both may hold dots."""
    if _CONTROL.search(id):
        return None
    if project := _given(runtime, id):
        return project
    for collection in _claimants(runtime, id):
        with runtime.view(collection.name) as view:
            if facet := view.schema.find_facet(fold(id).removeprefix(fold(collection.name) + ".")):
                return _project(view, facet)
    return None


def settings(runtime: Runtime, name: str) -> list[ProjectSettings]:
    return list(map(_settings, of_collection(runtime, name)))


def change_settings(
    runtime: Runtime, name: str, facet: str, wanted: ProjectChange, actor: Actor
) -> ProjectSettings:
    actor.require(Role.ADMIN)
    changes = {key: value for key, value in asdict(_checked(wanted)).items() if value is not UNSET}
    id = changes.get("id")
    if id and any(fold(other.name) != fold(name) for other in _claimants(runtime, id)):
        raise Conflict(f"{id!r} begins with the name of another collection. Choose another id.")
    is_free = id and _given(runtime, id) is None
    with runtime.change(name) as change:
        project = _project(change, change.schema.facet(facet))
        if id and any(fold(p.own_id) == fold(id) and p != project for p in _projects(change)):
            raise Conflict(f"Another project has the id {id!r}. Choose another.")
        if id and is_free:
            project_store.remove(change.conn, id)  # a deleted facet may still hold it
        offer = replace(project.offer, **changes)
        project_store.save(change.conn, change.collection.id, project.facet.id, offer)
        return _settings(_project(change, project.facet))


def _projects(view: View) -> list[Project]:
    offers, facets = project_store.offers(view.conn, view.collection.id), view.schema.facets
    return [
        Project(view.collection, view.schema, f, offers.get(f.id, Offer())) for f in facets.values()
    ]


def _project(view: View, facet: Facet) -> Project:
    return next(project for project in _projects(view) if project.facet.id == facet.id)


def _given(runtime: Runtime, id: str) -> Project | None:
    with runtime.database.read() as conn:
        if (holder := project_store.holder(conn, id)) is None:
            return None
    return next((p for p in of_collection(runtime, holder[0]) if p.facet.id == holder[1]), None)


def _claimants(runtime: Runtime, id: str) -> list[Collection]:
    """The collections that could have a project with this id as its own."""
    return [c for c in runtime.all_collections() if fold(id).startswith(fold(c.name) + ".")]


def _settings(project: Project) -> ProjectSettings:
    offer = project.offer
    return ProjectSettings(
        project.facet.name, project.id, offer.open, offer.origins, project.language
    )


def _checked(wanted: ProjectChange) -> ProjectChange:
    id, origins, language = wanted.id, wanted.origins, wanted.language
    if isinstance(id, str) and (id := id.strip() or None) and not _ID.fullmatch(id):
        raise BadInput("`id` must be 1 to 100 letters, digits, dots, hyphens or underscores.")
    if isinstance(language, str):
        language = language.strip().lower() or None
        if language and not _LANGUAGE.fullmatch(language):
            raise BadInput(f"`language` must be a code such as en or fi, not {language[:40]!r}.")
    if origins is not UNSET:
        if len(origins) > MAX_ORIGINS:
            raise TooLarge(f"`origins` holds at most {MAX_ORIGINS} origins.")
        origins = sorted(set(map(_origin, origins)))
    return ProjectChange(id, wanted.open, origins, language)


def _origin(text: str) -> str:
    """As a browser writes it in the Origin header."""
    origin = text.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise BadInput(
            f"{text[:100]!r} is not an origin. Name each one by its scheme and ASCII host, "
            "without a path or a wildcard: https://catalogue.example.org."
        )
    usual = _USUAL_PORT.fullmatch(origin)
    return usual[1] or usual[2] if usual else origin
