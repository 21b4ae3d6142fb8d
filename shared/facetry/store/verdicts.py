"""The history of verdicts, and the verdicts that wait for their document."""

from collections.abc import Sequence

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import asdict

from facetry.domain.judging import Replaced
from facetry.domain.verdicts import Kind, Verdict
from facetry.store import collections, documents
from facetry.store.database import Connection, Serial, metadata, to_json, upsert

history = sa.Table(
    "verdicts",
    metadata,
    collections.reference(),
    sa.Column("document", sa.BigInteger, nullable=False),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.Column("category", sa.Integer, nullable=False),
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("suggested", sa.Boolean, nullable=False),
    sa.Column("replaced", sa.Text, nullable=False),
    sa.Column("withdrawn_at", sa.BigInteger),
    sa.PrimaryKeyConstraint("document", "at", "category"),
    sa.Index("verdicts_by_time", "collection", "at"),
)

waiting = sa.Table(
    "waiting_verdicts",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    collections.reference(),
    sa.Column("document", sa.Text, nullable=False),
    sa.Column("since", sa.BigInteger, nullable=False),
    sa.Column("definition", sa.Text, nullable=False),
)


class Given(Struct):
    """A verdict in the history."""

    document: int
    at: int
    category: int
    verdict: Kind
    who: str
    suggested: bool
    """Whether the model was suggesting the category at the time."""
    replaced: Replaced


class Queued(Struct):
    """A verdict from a queue: it counts from `at`, and may arrive before its document."""

    verdict: Verdict
    at: int
    origin: dict[str, str]
    """The fields of its dead letter, should the document never come."""


def record(conn: Connection, collection: int, given: Sequence[Given]) -> None:
    """A replayed verdict is recorded once."""
    rows = [asdict(g) | {"collection": collection, "replaced": to_json(g.replaced)} for g in given]
    if rows:
        conn.execute(upsert(conn, history).on_conflict_do_nothing(), rows)


def forget(conn: Connection, numbers: Sequence[int]) -> None:
    conn.execute(history.delete().where(history.c.document.in_(numbers)))


def park(conn: Connection, collection: int, early: Sequence[Queued], now: int) -> None:
    rows = [{"document": q.verdict.document, "definition": to_json(q)} for q in early]
    if rows:
        conn.execute(waiting.insert().values(collection=collection, since=now), rows)


def arrived(conn: Connection, collection: int, limit: int) -> dict[int, Queued]:
    """The waiting verdicts whose document has come, by their numbers."""
    stored = documents.table.c
    exists = sa.exists().where(
        stored.collection == collection, stored.id == waiting.c.document, stored.text.is_not(None)
    )
    return _waiting(conn, limit, waiting.c.collection == collection, exists)


def overdue(conn: Connection, collection: int, before: int, limit: int) -> dict[int, Queued]:
    return _waiting(conn, limit, waiting.c.collection == collection, waiting.c.since < before)


def collections_with_waiting(conn: Connection) -> list[str]:
    names = sa.select(collections.table.c.name)
    return list(
        conn.scalars(names.where(collections.table.c.id.in_(sa.select(waiting.c.collection))))
    )


def release(conn: Connection, numbers: Sequence[int]) -> None:
    conn.execute(waiting.delete().where(waiting.c.number.in_(numbers)))


def _waiting(conn: Connection, limit: int, *where: sa.ColumnElement[bool]) -> dict[int, Queued]:
    query = sa.select(waiting.c.number, waiting.c.definition).where(*where)
    rows = conn.execute(query.order_by(waiting.c.number).limit(limit))
    return {number: msgspec.json.decode(text, type=Queued) for number, text in rows}
