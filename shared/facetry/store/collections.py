"""One row for each collection. Its lock orders all the writers of that collection."""

from functools import lru_cache

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import astuple

from facetry.domain.paths import checked_name, fold
from facetry.store.database import Connection, Serial, is_sqlite, metadata, run, upsert

POSITION_BITS = 40
"""A document's number is its collection's id followed by its position in that collection."""


class Collection(Struct):
    id: int
    name: str
    clock: int
    """Counts the transactions. The marks below are readings of it."""
    size: int
    """Positions given out, those of deleted documents too."""
    documents: int
    schema_version: int
    taught: int
    """The last change that the learner has to see."""
    schema_taught: int
    tuned: int
    """The last change that needs only new thresholds."""
    learned: int
    """All changes up to here are in the newest model."""
    refit: bool
    refit_at_documents: int | None
    """Bootstrapping wants a full fit once the collection has grown to this size."""
    model: int | None
    newest_model: int
    pinned: bool
    reclassified: int | None
    """The model with which reclassification last began."""
    failure: str | None
    """Why the last learning cycle did not finish."""
    failed_at: int | None

    def __post_init__(self) -> None:
        self.refit, self.pinned = bool(self.refit), bool(self.pinned)  # SQLite has only 0 and 1

    @property
    def first_number(self) -> int:
        return self.id << POSITION_BITS

    @property
    def next_number(self) -> int:
        return self.first_number + self.size

    @property
    def wants_full_fit(self) -> bool:
        grown = self.refit_at_documents is not None and self.documents >= self.refit_at_documents
        return self.refit or grown

    @property
    def has_unlearned_changes(self) -> bool:
        return max(self.taught, self.tuned) > self.learned

    @property
    def wants_learning(self) -> bool:
        return self.has_unlearned_changes or self.wants_full_fit


def _counter(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=False, default=0)


table = sa.Table(
    "collections",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("key", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    *map(_counter, ("clock", "size", "documents", "schema_version", "newest_model")),
    *map(_counter, ("taught", "schema_taught", "tuned", "learned")),
    sa.Column("refit", sa.Boolean, nullable=False, default=False),
    sa.Column("refit_at_documents", sa.BigInteger),
    sa.Column("model", sa.BigInteger),
    sa.Column("pinned", sa.Boolean, nullable=False, default=False),
    sa.Column("reclassified", sa.BigInteger),
    sa.Column("failure", sa.Text),
    sa.Column("failed_at", sa.BigInteger),
)

_FIELDS = Collection.__struct_fields__
_SELECT = f"SELECT {', '.join(_FIELDS)} FROM collections"
_UPDATE = f"UPDATE collections SET {', '.join(f'{name} = ?' for name in _FIELDS[2:])} WHERE id = ?"


def reference() -> sa.Column[int]:
    """The column by which another table names its collection."""
    return sa.Column("collection", sa.BigInteger, sa.ForeignKey(table.c.id), nullable=False)


def blank(name: str) -> Collection:
    """What a collection looks like before its first write."""
    return Collection(0, name, 0, 0, 0, 0, 0, 0, 0, 0, False, None, None, 0, False, *[None] * 3)


def find(conn: Connection, name: str, suffix: str = "") -> Collection | None:
    row = run(conn, f"{_SELECT} WHERE key = ?{suffix}", [_key(name)]).fetchone()
    return Collection(*row) if row else None


def lock(conn: Connection, name: str) -> Collection:
    """The collection, created if need be, and closed to other writers until the commit."""
    suffix = "" if is_sqlite(conn) else " FOR NO KEY UPDATE"
    while (collection := find(conn, name, suffix)) is None:
        insert = upsert(conn, table).values(key=_key(name), name=checked_name(name))
        conn.execute(insert.on_conflict_do_nothing())
    return collection


def save(conn: Connection, collection: Collection) -> None:
    run(conn, _UPDATE, (*astuple(collection)[2:], collection.id))


def every(conn: Connection) -> list[Collection]:
    return [Collection(*row) for row in run(conn, f"{_SELECT} ORDER BY key")]


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return fold(checked_name(name))
