"""When each Celery task was first seen, so that a second delivery counts from that time."""

import sqlalchemy as sa

from facetry.store.database import Connection, metadata, upsert

table = sa.Table(
    "receipts",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("first_seen_at", sa.BigInteger, nullable=False, index=True),
    sa.Column("deliveries", sa.Integer, nullable=False),
)


def sign(conn: Connection, task: str, now: int, deliveries: int) -> tuple[int, int]:
    """Add to the task's deliveries. Returns when it was first seen, and their number."""
    insert = upsert(conn, table).values(task=task, first_seen_at=now, deliveries=deliveries)
    again = {"deliveries": table.c.deliveries + deliveries}
    insert = insert.on_conflict_do_update(index_elements=["task"], set_=again)
    first_seen_at, deliveries = conn.execute(
        insert.returning(table.c.first_seen_at, table.c.deliveries)
    ).one()
    return first_seen_at, deliveries


def forgive(conn: Connection, task: str) -> None:
    conn.execute(table.update().where(table.c.task == task).values(deliveries=0))


def forget_before(conn: Connection, time: int) -> None:
    conn.execute(table.delete().where(table.c.first_seen_at < time))
