"""The model that answers: loaded once per version, and swapped between batches."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from facetry.domain.content import Content
from facetry.domain.decisions import Decisions
from facetry.domain.errors import Conflict, DamagedModel
from facetry.domain.records import NO_MODEL, silence
from facetry.domain.results import Answer
from facetry.domain.schema import Schema
from facetry.domain.times import SECOND
from facetry.service.runtime import Runtime
from facetry.store import collections, models
from facetry.store.collections import Collection

if TYPE_CHECKING:
    from facetry.learn.model import Model

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Live:
    """A model and its version. Before the first model both are None, and every facet abstains."""

    version: int | None = None
    model: "Model | None" = None

    def score(self, contents: Sequence[Content]) -> "Scored":
        return Scored(self, len(contents), self.model.score(contents) if self.model else None)

    def required(self) -> "Model":
        if self.model is None:
            raise Conflict("There is no model yet. Label some documents, then run `facetry train`.")
        return self.model


@dataclass(frozen=True, slots=True)
class Scored:
    """Scoring is the heavy half of an answer, and is done before a transaction begins."""

    live: Live
    size: int
    scores: Any

    def answers(
        self, schema: Schema, decisions: Sequence[Decisions] | None = None, top: int = 0
    ) -> list[Answer]:
        if self.live.model is not None:
            return self.live.model.choose(self.scores, schema, decisions, top)
        answer = silence(schema, NO_MODEL)
        answer.candidates = [] if top else None
        return [answer] * self.size


class _Loaded:
    def __init__(self) -> None:
        self.live: dict[int, Live] = {}
        self.checked: dict[str, tuple[int, int]] = {}
        """By a collection's name: its id, and when its live version was last looked up."""
        self.locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    def keep(self, collection: int, live: Live, limit: int) -> None:
        """As the most recently used. Past the limit, the least recently used are let go."""
        self.live.pop(collection, None)
        self.live[collection] = live
        for oldest in list(self.live)[:-limit]:
            self.live.pop(oldest, None)


class _StoredParts(Mapping[str, bytes]):
    """Fetches and checks a part only when it is asked for."""

    def __init__(self, runtime: Runtime, collection: int, version: int) -> None:
        self.database, self.collection = runtime.database, collection
        with self.database.read() as conn:
            self.manifest = models.manifest(conn, collection, version)

    def __getitem__(self, name: str) -> bytes:
        checksum = self.manifest[name]
        with self.database.read() as conn:
            return models.part(conn, self.collection, checksum)

    def __contains__(self, name: object) -> bool:
        return name in self.manifest

    def __iter__(self) -> Iterator[str]:
        return iter(self.manifest)

    def __len__(self) -> int:
        return len(self.manifest)


def live_model(runtime: Runtime, name: str) -> Live:
    """The collection's live model as of now. Never call this within a write transaction."""
    with runtime.database.read() as conn:
        collection = collections.find(conn, name)
    return live_in(runtime, collection) if collection else Live()


def live_in(runtime: Runtime, collection: Collection) -> Live:
    """The live model of a collection that has just been read, in a view that has ended."""
    if collection.model is None:
        return Live()
    runtime.cache(_Loaded).checked[collection.name] = collection.id, runtime.now()
    try:
        return load(runtime, collection, collection.model)
    except DamagedModel as damage:
        fall_back(runtime, collection.name, damage, unreadable=collection.model)
        return live_model(runtime, collection.name)


def recent_model(runtime: Runtime, name: str) -> Live | None:
    """The model that was live within the last second, if this process knows of one."""
    loaded = runtime.cache(_Loaded)
    collection, checked_at = loaded.checked.get(name, (0, 0))
    return loaded.live.get(collection) if runtime.now() < checked_at + SECOND else None


def load(runtime: Runtime, collection: Collection, version: int) -> Live:
    from facetry.learn.model import Model

    loaded = runtime.cache(_Loaded)
    with loaded.locks[collection.id]:
        live = loaded.live.get(collection.id)
        if live is None or live.version != version:
            live = Live(version, Model.from_parts(_StoredParts(runtime, collection.id, version)))
        if version == collection.model:
            remember(runtime, collection, live)
    return live


def remember(runtime: Runtime, collection: Collection, live: Live) -> None:
    """Spare the process that published a model the loading of it."""
    runtime.cache(_Loaded).keep(collection.id, live, runtime.settings.loaded_models)


def fall_back(runtime: Runtime, name: str, damage: DamagedModel, unreadable: int = 0) -> None:
    """Go back to the newest whole version, and have the learner build a new one."""
    with runtime.change(name) as change:
        collection = change.collection
        whole = models.drop_damaged(change.conn, collection.id, unreadable)
        if collection.model not in whole:
            collection.model, collection.pinned = max(whole, default=None), False
        if collection.newest_model not in whole or collection.model != collection.newest_model:
            log.error("%s: %s Answering from model %s.", name, damage, collection.model)
            collection.refit = change.leaves_work = True


def warm_up(runtime: Runtime) -> None:
    """Load the compiled loops and the live models, so that the first request is as quick as any."""
    from facetry.learn import model
    from facetry.text.encoder import EncoderOutage

    model.warm_up()
    runtime.database.warm_up()
    for collection in runtime.all_collections()[: runtime.settings.loaded_models]:
        try:
            live_in(runtime, collection).score([Content("warm")])
        except EncoderOutage as outage:  # the other collections can still be served
            log.error("%s: %s", collection.name, outage)
