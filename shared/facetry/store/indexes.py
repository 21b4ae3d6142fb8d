"""What browsing and search keep beside the documents. All of it can be rebuilt from them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from facetry.store import collections, documents
from facetry.store.bulk import insert_many
from facetry.store.collections import Collection
from facetry.store.database import Connection, is_sqlite, metadata, one_of, run, upsert

filings = sa.Table(
    "filings",
    metadata,
    collections.reference(),
    sa.Column("clock", sa.BigInteger, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("collection"),
)

blocks = sa.Table(
    "search_blocks",
    metadata,
    collections.reference(),
    sa.Column("block", sa.BigInteger, nullable=False),
    sa.Column("clock", sa.BigInteger, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("recipe", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("collection", "block"),
)

buckets = sa.Table(
    "search_buckets",
    metadata,
    collections.reference(),
    sa.Column("block", sa.BigInteger, nullable=False),
    sa.Column("bucket", sa.Integer, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("collection", "block", "bucket"),
)

State = tuple[int, int, bool, str | None, str | None]
"""A document's number, `written`, whether it exists, and its labelling and answer as JSON."""


class Block(NamedTuple):
    """The first `size` documents of a stretch of the collection, indexed as of `clock`."""

    block: int
    clock: int
    size: int
    recipe: str


def states(
    conn: Connection, collection: Collection, since: int, also: Sequence[int] = ()
) -> Iterator[Sequence[State]]:
    """In batches: the documents that changed after this reading of the clock, and those named."""
    row = documents.table.c
    exists = row.text.is_not(None)
    query = sa.select(row.number, row.written, exists, row.labelling_json, row.answer_json)
    if since:
        conditions = [sa.and_(row.collection == collection.id, row.changed > since)]
    else:
        conditions = [row.number.between(collection.first_number, collection.next_number - 1)]
    conditions += [sa.and_(among, row.changed <= since) for among in _among(also)]
    for condition in conditions:
        with conn.execute(query.where(condition), execution_options={"yield_per": 8192}) as rows:
            yield from rows.partitions()


def rows_at(conn: Connection, numbers: Sequence[int]) -> Iterator[documents.Stored]:
    """Streams those of these documents that exist. The numbers must ascend."""
    for among in _among(numbers):
        yield from documents.scan(conn, among, documents.table.c.text.is_not(None))


def ids_at(conn: Connection, numbers: Sequence[int]) -> list[str]:
    """The ids of those of these documents that exist. The numbers must ascend."""
    row = documents.table.c
    query = sa.select(row.id).where(row.text.is_not(None)).order_by(row.number)
    return [id for among in _among(numbers) for id in conn.scalars(query.where(among))]


def load_filing(conn: Connection, collection: int) -> bytes | None:
    row = run(conn, "SELECT data FROM filings WHERE collection = ?", [collection]).fetchone()
    return bytes(row[0]) if row else None


def save_filing(conn: Connection, collection: int, clock: int, data: bytes) -> None:
    _put_unless_older(conn, filings, {"collection": collection, "clock": clock, "data": data})


def saved_blocks(conn: Connection, collection: int) -> list[Block]:
    sql = "SELECT block, clock, size, recipe FROM search_blocks WHERE collection = ? ORDER BY block"
    return [Block(*row) for row in run(conn, sql, [collection])]


def save_block(conn: Connection, collection: int, saved: Block, parts: Mapping[int, bytes]) -> None:
    block = saved.block
    if _put_unless_older(conn, blocks, saved._asdict() | {"collection": collection}):
        run(
            conn,
            "DELETE FROM search_buckets WHERE collection = ? AND block = ?",
            (collection, block),
        )
        rows = [(collection, block, bucket, data) for bucket, data in parts.items()]
        insert_many(conn, buckets, ("collection", "block", "bucket", "data"), rows)


def load_buckets(conn: Connection, collection: int, block: int, wanted: Sequence[int]) -> bytes:
    """These buckets of a block, one after the other in ascending order."""
    if is_sqlite(conn):
        condition, parameters = one_of(conn, "bucket", wanted)
        sql = f"SELECT data FROM search_buckets WHERE collection = ? AND block = ? AND {condition}"
        found = run(conn, f"{sql} ORDER BY bucket", (collection, block, *parameters))
    else:
        # As text, PostgreSQL would send the bytes in hexadecimal, which takes twice as long.
        cursor: Any = conn.connection.cursor()
        sql = "SELECT data FROM search_buckets WHERE (collection, block) = (%s, %s)"
        sql += " AND bucket = ANY(%s) ORDER BY bucket"
        found = cursor.execute(sql, (collection, block, list(wanted)), binary=True)
    return b"".join(data for (data,) in found)


def _among(numbers: Sequence[int]) -> Iterator[sa.ColumnElement[bool]]:
    for start in range(0, len(numbers), 1000):
        yield documents.table.c.number.in_(numbers[start : start + 1000])


def _put_unless_older(conn: Connection, table: sa.Table, values: dict[str, Any]) -> bool:
    """Two processes may catch up at once. The later reading of the clock wins."""
    insert = upsert(conn, table).values(values)
    put = insert.on_conflict_do_update(
        index_elements=list(table.primary_key),
        set_={name: insert.excluded[name] for name in values},
        where=table.c.clock <= insert.excluded.clock,
    )
    return conn.execute(put.returning(table.c.clock)).first() is not None
