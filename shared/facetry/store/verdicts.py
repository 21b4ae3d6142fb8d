"""The history of verdicts, and the verdicts that wait for their document."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict

from facetry.domain.judging import Given, Replaced
from facetry.domain.verdicts import Queued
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


def collection_with_due(conn: Connection, parked_before: int) -> str | None:
    """The name of some collection in which `take_due` would find a verdict."""
    query = sa.select(collections.table.c.name).join_from(waiting, collections.table)
    name: str | None = conn.scalar(query.where(_is_due(parked_before)).limit(1))
    return name


def take_due(conn: Connection, collection: int, parked_before: int, limit: int) -> list[Queued]:
    """Remove the oldest verdicts whose document has come, or that were parked before this time."""
    query = sa.select(waiting.c.number, waiting.c.definition).order_by(waiting.c.number)
    query = query.where(waiting.c.collection == collection, _is_due(parked_before))
    due = conn.execute(query.limit(limit)).all()
    conn.execute(waiting.delete().where(waiting.c.number.in_([number for number, _ in due])))
    return [msgspec.json.decode(definition, type=Queued) for _, definition in due]


def _is_due(parked_before: int) -> sa.ColumnElement[bool]:
    stored = documents.table.c
    has_come = sa.exists().where(
        stored.collection == waiting.c.collection,
        stored.id == waiting.c.document,
        stored.text.is_not(None),
    )
    return (waiting.c.since < parked_before) | has_come


def _rows(collection: int, given: Iterable[Given]) -> list[dict[str, object]]:
    return [asdict(g) | {"collection": collection, "replaced": to_json(g.replaced)} for g in given]
