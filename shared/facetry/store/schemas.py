"""Facets, categories and options, and the record of edits to them."""

from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from facetry.domain.repair import Reversal, changed_nodes
from facetry.domain.schema import Category, Facet, Node, Options, Schema
from facetry.store import collections
from facetry.store.database import Connection, Serial, metadata, to_json, upsert

nodes = sa.Table(
    "schema_nodes",
    metadata,
    collections.reference(),
    sa.Column("id", sa.Integer, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("definition", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("collection", "id"),
)

edits = sa.Table(
    "edits",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    collections.reference(),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.Column("undone_by", sa.Text),
    sa.Column("undone_at", sa.BigInteger),
    sa.Column("reversal", sa.Text, nullable=False),
    sa.Index("edits_by_collection", "collection", "number"),
)

_OPTIONS_ID = 0
_KINDS: dict[str, type[Node | Options]] = {"facet": Facet, "category": Category, "options": Options}


class StoredEdit(Struct):
    number: int
    summary: str
    who: str
    at: int
    undone_by: str | None
    undone_at: int | None


def load(conn: Connection, collection: int) -> Schema:
    query = sa.select(nodes.c.kind, nodes.c.definition).where(nodes.c.collection == collection)
    found = [msgspec.json.decode(text, type=_KINDS[kind]) for kind, text in conn.execute(query)]
    options = next((item for item in found if isinstance(item, Options)), None)
    return Schema((item for item in found if not isinstance(item, Options)), options)


def save(conn: Connection, collection: int, before: Schema, after: Schema) -> None:
    changed: dict[int, Node | Options] = {node.id: node for node in changed_nodes(before, after)}
    if before.options != after.options:
        changed[_OPTIONS_ID] = after.options
    rows = [
        {"id": id, "kind": type(item).__name__.lower(), "definition": to_json(item)}
        for id, item in changed.items()
    ]
    insert = upsert(conn, nodes).values(collection=collection)
    replacing = {"definition": insert.excluded.definition}
    insert = insert.on_conflict_do_update(index_elements=["collection", "id"], set_=replacing)
    if rows:
        conn.execute(insert, rows)


def record_edit(
    conn: Connection, collection: int, summary: str, who: str, at: int, reversal: Reversal
) -> None:
    values = {"summary": summary, "who": who, "at": at, "reversal": to_json(reversal)}
    conn.execute(edits.insert().values(collection=collection, **values))


def history(conn: Connection, collection: int, limit: int) -> list[StoredEdit]:
    """Newest first."""
    query = _past_edits(collection).order_by(edits.c.number.desc()).limit(limit)
    return [StoredEdit(*row) for row in conn.execute(query)]


def next_to_undo(conn: Connection, collection: int) -> StoredEdit | None:
    query = _past_edits(collection).where(edits.c.undone_at.is_(None))
    row = conn.execute(query.order_by(edits.c.number.desc()).limit(1)).first()
    return StoredEdit(*row) if row else None


def next_to_redo(conn: Connection, collection: int) -> StoredEdit | None:
    """The edit undone last, unless another has been made since."""
    query = _past_edits(collection).where(edits.c.undone_at.is_not(None))
    newest = sa.select(sa.func.max(edits.c.at)).where(edits.c.collection == collection)
    query = query.where(edits.c.undone_at > newest.correlate(None).scalar_subquery())
    row = conn.execute(query.order_by(edits.c.undone_at.desc()).limit(1)).first()
    return StoredEdit(*row) if row else None


def reversal_of(conn: Connection, edit: StoredEdit) -> Reversal:
    query = sa.select(edits.c.reversal).where(edits.c.number == edit.number)
    return msgspec.json.decode(conn.execute(query).scalar_one(), type=Reversal)


def record_reversal(conn: Connection, edit: StoredEdit, way_back: Reversal) -> None:
    values = {
        "undone_by": edit.undone_by,
        "undone_at": edit.undone_at,
        "reversal": to_json(way_back),
    }
    conn.execute(edits.update().where(edits.c.number == edit.number).values(**values))


def _past_edits(collection: int) -> sa.Select[*tuple[Any, ...]]:
    columns = (edits.c[name] for name in StoredEdit.__struct_fields__)
    return sa.select(*columns).where(edits.c.collection == collection)
