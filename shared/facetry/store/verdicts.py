"""The history of verdicts, and the verdicts that wait for their document."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import asdict

from facetry.domain.judging import Given, Replaced
from facetry.domain.verdicts import Verdict
from facetry.store import collections, documents, proposals
from facetry.store.database import Connection, Serial, metadata, to_json, upsert

_LOOKUP_SIZE = 1000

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

_STANDING = history.c.withdrawn_at.is_(None)

waiting = sa.Table(
    "waiting_verdicts",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    collections.reference(),
    sa.Column("document", sa.Text, nullable=False),
    sa.Column("since", sa.BigInteger, nullable=False),
    sa.Column("definition", sa.Text, nullable=False),
)


class Queued(Struct):
    """A verdict from a queue: it counts from `at`, and may arrive before its document."""

    verdict: Verdict
    at: int
    origin: dict[str, str]
    """The fields of its dead letter, should the document never come."""


def record(conn: Connection, collection: int, given: Sequence[Given]) -> None:
    """A replayed verdict is recorded once."""
    if rows := _rows(collection, given):
        conn.execute(upsert(conn, history).on_conflict_do_nothing(), rows)


def amend(conn: Connection, collection: int, given: Sequence[Given]) -> None:
    """Save what a withdrawal has changed."""
    insert = upsert(conn, history)
    changes = {name: insert.excluded[name] for name in ("replaced", "withdrawn_at")}
    if rows := _rows(collection, given):
        conn.execute(insert.on_conflict_do_update(history.primary_key, set_=changes), rows)


def of_documents(conn: Connection, numbers: Sequence[int]) -> dict[int, list[Given]]:
    """Each document's verdicts, oldest first; withdrawn ones too."""
    found = defaultdict(list)
    query = sa.select(*(history.c[name] for name in Given.__struct_fields__))
    query = query.order_by(history.c.at, history.c.category)
    for start in range(0, len(numbers), _LOOKUP_SIZE):
        chosen = history.c.document.in_(numbers[start : start + _LOOKUP_SIZE])
        for row in conn.execute(query.where(chosen)):
            given = Given(*row)
            given.replaced = msgspec.json.decode(row.replaced, type=Replaced)
            found[given.document].append(given)
    return found


def judges_since(conn: Connection, collection: int, since: int) -> list[tuple[str, int]]:
    """Who has a standing verdict from this time on, and on which document."""
    query = sa.select(history.c.who, history.c.document).distinct()
    query = query.where(history.c.collection == collection, history.c.at >= since, _STANDING)
    return [(who, document) for who, document in conn.execute(query)]


def judged_by_several(conn: Connection, numbers: range, limit: int) -> list[int]:
    """The first documents of the range on which two or more people have standing verdicts."""
    document = history.c.document
    query = sa.select(document).where(document.between(numbers.start, numbers.stop - 1), _STANDING)
    query = query.group_by(document).having(
        sa.func.min(history.c.who) != sa.func.max(history.c.who)
    )
    return list(conn.scalars(query.order_by(document).limit(limit)))


def forget(conn: Connection, numbers: Sequence[int]) -> None:
    """Drop all that people said about these documents."""
    conn.execute(history.delete().where(history.c.document.in_(numbers)))
    proposals.forget_labels(conn, numbers)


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


def _rows(collection: int, given: Iterable[Given]) -> list[dict[str, object]]:
    return [asdict(g) | {"collection": collection, "replaced": to_json(g.replaced)} for g in given]


def _waiting(conn: Connection, limit: int, *where: sa.ColumnElement[bool]) -> dict[int, Queued]:
    query = sa.select(waiting.c.number, waiting.c.definition).where(*where)
    rows = conn.execute(query.order_by(waiting.c.number).limit(limit))
    return {number: msgspec.json.decode(text, type=Queued) for number, text in rows}
