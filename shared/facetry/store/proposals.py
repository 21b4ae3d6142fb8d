"""Proposed edits of the schema, and the labels that wait for them."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from facetry.domain.edits import Edit
from facetry.domain.statements import Statement
from facetry.store import collections
from facetry.store.database import Connection, Serial, metadata, run_many, to_json

State = Literal["open", "accepted", "declined"]

table = sa.Table(
    "proposals",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    collections.reference(),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("edit", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.Column("state", sa.Text, nullable=False, default="open"),
    sa.Column("decided_by", sa.Text),
    sa.Column("decided_at", sa.BigInteger),
    sa.Column("reason", sa.Text, nullable=False, default=""),
    sa.Index("proposals_by_key", "collection", "key"),
)

labels = sa.Table(
    "proposed_labels",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("proposal", sa.BigInteger, sa.ForeignKey(table.c.number), nullable=False, index=True),
    sa.Column("document", sa.BigInteger, nullable=False, index=True),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.Column("facet", sa.Text),
    sa.Column("statement", sa.Text),
)


class StoredProposal(Struct):
    number: int
    edit: Edit
    who: str
    at: int
    state: State
    decided_by: str | None
    decided_at: int | None
    reason: str
    documents: int
    """How many documents have a label that waits for it."""


class WaitingLabel(Struct):
    proposal: int
    document: int
    who: str
    at: int
    statement: Statement | None = None
    """What a copy of the document said. Without it, this is a `harden` of the new category."""


def add(conn: Connection, collection: int, key: str, edit: Edit, who: str, at: int) -> int:
    insert = table.insert().values(
        collection=collection, key=key, edit=to_json(edit), who=who, at=at
    )
    number: int = conn.execute(insert.returning(table.c.number)).scalar_one()
    return number


def latest(conn: Connection, collection: int, key: str) -> tuple[int, State] | None:
    query = sa.select(table.c.number, table.c.state)
    query = query.where(table.c.collection == collection, table.c.key == key)
    row = conn.execute(query.order_by(table.c.number.desc()).limit(1)).first()
    return (row.number, row.state) if row else None


def find(conn: Connection, collection: int, number: int) -> StoredProposal | None:
    query = _proposals(collection).where(table.c.number == number)
    return next(map(_proposal, conn.execute(query)), None)


def listed(conn: Connection, collection: int, state: State, limit: int) -> list[StoredProposal]:
    """Newest first."""
    query = _proposals(collection).where(table.c.state == state).order_by(table.c.number.desc())
    return list(map(_proposal, conn.execute(query.limit(limit))))


def count_open(conn: Connection, collection: int) -> int:
    where = table.c.collection == collection, table.c.state == "open"
    return conn.scalar(sa.select(sa.func.count()).where(*where)) or 0


def decide(conn: Connection, proposal: StoredProposal) -> None:
    values = {
        name: getattr(proposal, name) for name in ("state", "decided_by", "decided_at", "reason")
    }
    conn.execute(table.update().where(table.c.number == proposal.number).values(**values))
    conn.execute(labels.delete().where(labels.c.proposal == proposal.number))


def hold_label(conn: Connection, label: WaitingLabel, facet: str | None = None) -> None:
    """`facet` is the key under which `drop_statements` finds a statement again."""
    statement = label.statement and to_json(label.statement)
    values = msgspec.structs.asdict(label) | {"statement": statement, "facet": facet}
    conn.execute(labels.insert(), values)


def waiting_labels(conn: Connection, proposal: int) -> list[WaitingLabel]:
    """Oldest first."""
    query = sa.select(labels).where(labels.c.proposal == proposal).order_by(labels.c.number)
    return [
        WaitingLabel(
            proposal,
            row.document,
            row.who,
            row.at,
            msgspec.json.decode(row.statement, type=Statement) if row.statement else None,
        )
        for row in conn.execute(query)
    ]


def drop_statements(conn: Connection, document: int, who: str, facets: Sequence[str]) -> None:
    sql = "DELETE FROM proposed_labels WHERE document = ? AND who = ? AND facet = ?"
    run_many(conn, sql, [(document, who, facet) for facet in facets])


def drop_verdict(conn: Connection, proposal: int, document: int, who: str) -> None:
    theirs = labels.c.document == document, labels.c.who == who, labels.c.statement.is_(None)
    conn.execute(labels.delete().where(labels.c.proposal == proposal, *theirs))


def drop_verdicts(
    conn: Connection, collection: int, is_author: Callable[[str], bool], since: int
) -> None:
    ours = labels.c.proposal.in_(sa.select(table.c.number).where(table.c.collection == collection))
    names = list(filter(is_author, conn.scalars(sa.select(labels.c.who).where(ours).distinct())))
    theirs = labels.c.who.in_(names), labels.c.at >= since, labels.c.statement.is_(None)
    conn.execute(labels.delete().where(ours, *theirs))


def forget_labels(conn: Connection, documents: Sequence[int]) -> None:
    conn.execute(labels.delete().where(labels.c.document.in_(documents)))


def _proposals(collection: int) -> sa.Select[*tuple[Any, ...]]:
    waiting = sa.select(sa.func.count(labels.c.document.distinct()))
    waiting = waiting.where(labels.c.proposal == table.c.number)
    columns = (table.c[name] for name in StoredProposal.__struct_fields__[:-1])
    return sa.select(*columns, waiting.scalar_subquery()).where(table.c.collection == collection)


def _proposal(row: Sequence[Any]) -> StoredProposal:
    return StoredProposal(row[0], msgspec.json.decode(row[1], type=Edit), *row[2:])
