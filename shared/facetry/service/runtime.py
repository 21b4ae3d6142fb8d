"""What every use case works with: the database, the caches, and a way to wake the workers."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from facetry.domain.errors import NotFound
from facetry.domain.paths import fold
from facetry.domain.repair import effect
from facetry.domain.schema import Schema
from facetry.service.settings import Settings, admin_token
from facetry.store import collections, schemas
from facetry.store.backends import SQLite, open_database
from facetry.store.collections import Collection
from facetry.store.database import Connection
from facetry.store.documents import Stored
from facetry.store.upgrade import upgrade

DEFAULT_COLLECTION = "default"

T = TypeVar("T")


@dataclass(slots=True)
class View:
    """One collection within a transaction."""

    conn: Connection
    collection: Collection
    schema: Schema


@dataclass(slots=True)
class Change(View):
    """One collection within a write transaction, locked against its other writers."""

    now: int
    leaves_work: bool = False

    def set_schema(self, schema: Schema) -> None:
        if schema is self.schema:
            return
        collection, needs = self.collection, effect(self.schema, schema)
        schemas.save(self.conn, collection.id, self.schema, schema)
        self.schema, collection.schema_version = schema, collection.clock
        if needs == "learning":
            collection.taught = collection.schema_taught = collection.clock
        elif needs == "thresholds":
            collection.tuned = collection.clock
        self.leaves_work |= needs != "none"

    def teach(self, row: Stored) -> None:
        """Note that the learner has to look at this document again."""
        row.taught = self.collection.taught = self.collection.clock
        self.leaves_work = True

    def postpone(self, row: Stored) -> None:
        """Leave the classification of this document to a worker."""
        row.pending = True
        self.leaves_work |= self.collection.model is not None


class Runtime:
    def __init__(self, settings: Settings, now: Callable[[], int] = time.time_ns) -> None:
        self.settings = settings
        self.now = now
        self.wake: Callable[[str], None] = lambda collection: None
        """Called after a commit that left work. The schedule finds that work in any case."""
        url = settings.database_url
        self.database = open_database(url) if url else SQLite(settings.data_file("facetry.db"))
        upgrade(self.database)
        self._schemas: dict[int, tuple[int, Schema]] = {}
        self._caches: dict[type, Any] = {}

    @cached_property
    def admin_token(self) -> str:
        return admin_token(self.settings)

    def cache(self, kind: type[T]) -> T:
        """This runtime's one instance of a class that holds what the database can rebuild."""
        if kind not in self._caches:
            self._caches.setdefault(kind, kind())
        instance: T = self._caches[kind]
        return instance

    @contextmanager
    def view(self, name: str, *, missing_ok: bool = False) -> Iterator[View]:
        """Read one moment of a collection. Before any write the default one is there, empty.

        With `missing_ok`, so is any other.
        """
        with self.database.read() as conn:
            found = collections.find(conn, name) if missing_ok else _existing(conn, name)
            collection = found or collections.blank(DEFAULT_COLLECTION)
            yield View(conn, collection, self._schema(conn, collection))

    @contextmanager
    def change(self, name: str, *, create: bool = False) -> Iterator[Change]:
        with self.database.write() as conn:
            if not create:
                _existing(conn, name)
            collection = collections.lock(conn, name)
            change = Change(conn, collection, self._schema(conn, collection), self.now())
            collection.clock += 1
            yield change
            collections.save(conn, collection)
        if change.leaves_work:
            self.wake(collection.name)

    def all_collections(self) -> list[Collection]:
        with self.database.read() as conn:
            return collections.every(conn)

    def close(self) -> None:
        self.database.close()

    def _schema(self, conn: Connection, collection: Collection) -> Schema:
        version, schema = self._schemas.get(collection.id, (None, None))
        if schema is None or version != collection.schema_version:
            schema = schemas.load(conn, collection.id)
            self._schemas[collection.id] = collection.schema_version, schema
        return schema


def _existing(conn: Connection, name: str) -> Collection | None:
    collection = collections.find(conn, name)
    if collection is None and fold(name) != DEFAULT_COLLECTION:
        raise NotFound(f"There is no collection {name!r}. Storing a document in it creates it.")
    return collection
