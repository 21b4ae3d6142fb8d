"""The kept models: listing them, going back to one, and holding one live."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from facetry.domain.errors import Conflict, DamagedModel, NotFound
from facetry.domain.people import Actor, Role
from facetry.domain.times import to_datetime
from facetry.service import live, reclassifying
from facetry.service.runtime import Change, Runtime, View
from facetry.store import models


class KeptModel(Struct):
    version: int
    created_at: datetime
    live: bool
    pinned: bool
    full_fit: bool
    seconds: float
    labelled: int
    facets: dict[str, Any]
    """By facet, the out-of-fold `micro_f1` and `macro_f1` on the labels of that time."""


def listed(runtime: Runtime, name: str) -> list[KeptModel]:
    """Newest first."""
    with runtime.view(name) as view:
        collection = view.collection
        return [
            KeptModel(
                each.version,
                to_datetime(each.created_at),
                each.version == collection.model,
                each.version == collection.model and collection.pinned,
                each.full_fit,
                round(each.seconds, 3),
                each.summary.get("labelled", 0),
                each.summary.get("facets", {}),
            )
            for each in models.listed(view.conn, collection.id)
        ]


def roll_back(runtime: Runtime, name: str, actor: Actor, version: int | None = None) -> int:
    """Pin an earlier model, by default the one before the live one. Returns its version.

    Without the pin, the next verdict would bring back all that the newer model had learned.
    """
    actor.require(Role.EDITOR)
    if version is None:
        with runtime.view(name) as view:
            earlier = [each for each in _versions(view) if each < (view.collection.model or 0)]
        if not earlier:
            raise Conflict("There is no earlier model to go back to.")
        version = earlier[0]
    return pin(runtime, name, actor, version)


def pin(runtime: Runtime, name: str, actor: Actor, version: int | None = None) -> int:
    """Keep a model live, by default the live one, while learning goes on. Returns its version."""
    actor.require(Role.EDITOR)
    with runtime.view(name) as view:
        version = _kept(view, view.collection.model if version is None else version)
    try:
        live.load(runtime, view.collection, version)
    except DamagedModel as damage:
        raise Conflict(f"Model {version} cannot answer: {damage}") from None
    with runtime.change(name) as change:
        _switch(change, _kept(change, version))
        change.collection.pinned = True
    return version


def unpin(runtime: Runtime, name: str, actor: Actor) -> int | None:
    """Let the newest model answer again. Returns its version."""
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        collection = change.collection
        if collection.pinned:
            collection.pinned = False
            _switch(change, max(_versions(change)))
    return collection.model


def _switch(change: Change, version: int) -> None:
    if change.collection.model != version:
        reclassifying.go_live(change, version)


def _versions(view: View) -> list[int]:
    return [each.version for each in models.listed(view.conn, view.collection.id)]


def _kept(view: View, version: int | None) -> int:
    if version is None:
        raise Conflict("There is no model yet. Label some documents, then run `facetry train`.")
    if version not in (kept := _versions(view)):
        raise NotFound(f"There is no model {version}. Kept: {', '.join(map(str, kept)) or 'none'}.")
    return version
