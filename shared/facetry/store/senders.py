"""Which contributor sent a document's text. Editors' documents have no row here."""

from collections.abc import Sequence

import sqlalchemy as sa

from facetry.store import collections
from facetry.store.collections import Collection
from facetry.store.database import Connection, metadata, upsert

table = sa.Table(
    "senders",
    metadata,
    collections.reference(),
    sa.Column("document", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("clock", sa.BigInteger, nullable=False),
    sa.PrimaryKeyConstraint("collection", "document"),
)


def last_sent(conn: Connection, collection: int, ids: Sequence[str], who: str) -> dict[str, int]:
    """The clock at this person's latest copy, for those of the documents that they sent."""
    query = sa.select(table.c.document, table.c.clock).where(table.c.collection == collection)
    query = query.where(table.c.document.in_(ids), table.c.who == who)
    return dict(conn.execute(query).all())


def record(conn: Connection, collection: Collection, ids: Sequence[str], who: str) -> None:
    sender = {"who": who, "clock": collection.clock}
    insert = upsert(conn, table).values(collection=collection.id, **sender)
    if ids:
        insert = insert.on_conflict_do_update(table.primary_key, set_=sender)
        conn.execute(insert, [{"document": id} for id in ids])
