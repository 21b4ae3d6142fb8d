"""The documents that review has handed out, and the look-ups behind it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from facetry.domain.judging import VALUES, Replaced
from facetry.domain.labels import Labelling
from facetry.store import collections, documents, verdicts
from facetry.store.collections import Collection
from facetry.store.database import Connection, metadata, upsert

table = sa.Table(
    "review_items",
    metadata,
    collections.reference(),
    sa.Column("document", sa.BigInteger, nullable=False),
    sa.Column("audit", sa.Boolean, nullable=False),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.PrimaryKeyConstraint("collection", "document"),
)

_read_labelling = msgspec.json.Decoder(Labelling).decode
_stored = documents.table.c


class Drawn(Struct, gc=False):
    audit: bool
    """Whether chance drew the document. Otherwise the ranking picked it."""
    at: int


def record(conn: Connection, collection: int, audits: Mapping[int, bool], now: int) -> None:
    """By document number. A picked document may later be drawn as an audit, and then stays one."""
    insert = upsert(conn, table).values(collection=collection, at=now)
    either = {"audit": sa.or_(table.c.audit, insert.excluded.audit)}
    if rows := [{"document": number, "audit": audit} for number, audit in audits.items()]:
        conn.execute(
            insert.on_conflict_do_update(index_elements=table.primary_key, set_=either), rows
        )


def drawn(conn: Connection, collection: int) -> dict[int, Drawn]:
    query = sa.select(table.c.document, table.c.audit, table.c.at)
    rows = conn.execute(query.where(table.c.collection == collection))
    return {number: Drawn(audit, at) for number, audit, at in rows}


def numbers_of(conn: Connection, collection: int, ids: Sequence[str]) -> list[int]:
    """In the order of the ids, less those that do not exist."""
    query = sa.select(_stored.id, _stored.number).where(_stored.collection == collection)
    found = {row.id: row.number for row in conn.execute(query.where(_stored.id.in_(ids)))}
    return [found[id] for id in ids if id in found]


def labellings_since(
    conn: Connection, collection: Collection, clock: int
) -> Iterator[tuple[int, Labelling | None]]:
    """The labels that changed after this reading of the clock. None where none are left."""
    query = sa.select(_stored.number, _stored.labelling_json).where(
        _stored.collection == collection.id, _stored.taught.is_not(None), _stored.taught > clock
    )
    for number, text in conn.execute(query):
        yield number, _read_labelling(text) if text else None


def suggesting(
    conn: Connection, collection: Collection, categories: Iterable[int], limit: int
) -> list[int]:
    """The newest documents whose stored answer suggests one of these categories."""
    within = _stored.number.between(collection.first_number, collection.next_number - 1)
    named = sa.or_(*(_stored.answer_json.like(f"%[{id},%") for id in categories))
    query = sa.select(_stored.number).where(within, named).order_by(_stored.number.desc())
    return list(conn.scalars(query.limit(limit)))


def confirmed(conn: Connection, numbers: Sequence[int]) -> set[tuple[int, int]]:
    """The documents and categories on which a verdict repeated the label that was there."""
    history = verdicts.history.c
    query = sa.select(history.document, history.category, history.verdict, history.replaced)
    found = set()
    for number, category, kind, replaced in conn.execute(
        query.where(history.document.in_(numbers), history.withdrawn_at.is_(None))
    ):
        earlier = msgspec.json.decode(replaced, type=Replaced).get(category)
        # A no that came from a complete facet had no label of its own.
        if kind != "clear" and (earlier.value if earlier else False) is VALUES[kind]:
            found.add((number, category))
    return found
