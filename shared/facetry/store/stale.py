"""What reclassification has still to visit: a queue of blocks of neighbouring documents.

A new model raises the version that a waiting block needs and leaves its place in the queue alone,
so a trickle of verdicts cannot starve any block. Workers claim blocks, and so share the work.
"""

import sqlalchemy as sa
from msgspec import Struct

from facetry.store import collections
from facetry.store.database import Connection, metadata, upsert

BLOCK_SIZE = 1024

table = sa.Table(
    "stale_blocks",
    metadata,
    sa.Column("block", sa.BigInteger, primary_key=True, autoincrement=False),
    collections.reference(),
    sa.Column("start", sa.BigInteger, nullable=False),
    sa.Column("stop", sa.BigInteger, nullable=False),
    sa.Column("marked_at", sa.BigInteger, nullable=False),
    sa.Column("queued_at", sa.BigInteger, nullable=False),
    sa.Column("claimed_until", sa.BigInteger, nullable=False, default=0),
)


class Block(Struct):
    block: int
    start: int
    stop: int
    marked_at: int


def mark(conn: Connection, collection: int, numbers: range, now: int) -> None:
    blocks = range(numbers.start // BLOCK_SIZE, -(-numbers.stop // BLOCK_SIZE)) if numbers else ()
    rows = [
        {
            "block": block,
            "start": max(numbers.start, block * BLOCK_SIZE),
            "stop": min(numbers.stop, (block + 1) * BLOCK_SIZE),
        }
        for block in blocks
    ]
    insert = upsert(conn, table).values(collection=collection, marked_at=now, queued_at=now)
    new = insert.excluded
    start = sa.case((new.start < table.c.start, new.start), else_=table.c.start)
    widened = {"start": start, "stop": new.stop, "marked_at": new.marked_at}
    if rows:
        conn.execute(insert.on_conflict_do_update(index_elements=["block"], set_=widened), rows)


def claim(conn: Connection, collection: int, now: int, until: int) -> Block | None:
    query = sa.select(*(table.c[name] for name in Block.__struct_fields__))
    query = query.where(table.c.collection == collection, table.c.claimed_until < now)
    query = query.order_by(table.c.queued_at, table.c.block).limit(1)
    if row := conn.execute(query.with_for_update(skip_locked=True)).first():
        conn.execute(table.update().where(table.c.block == row.block).values(claimed_until=until))
    return Block(*row) if row else None


def finish(conn: Connection, block: Block, now: int) -> None:
    """Done with, unless it was marked again meanwhile: then it goes to the back of the queue."""
    this = table.c.block == block.block
    if not conn.execute(table.delete().where(this, table.c.marked_at == block.marked_at)).rowcount:
        conn.execute(table.update().where(this).values(queued_at=now, claimed_until=0))


def count(conn: Connection, collection: int) -> int:
    size = sa.func.sum(table.c.stop - table.c.start)
    return int(conn.scalar(sa.select(size).where(table.c.collection == collection)) or 0)
