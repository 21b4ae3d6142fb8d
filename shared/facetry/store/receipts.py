"""When each Celery task was first seen, so that a second delivery counts from that time."""

import sqlalchemy as sa

from facetry.store.database import Connection, metadata, run

table = sa.Table(
    "receipts",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("first_seen_at", sa.BigInteger, nullable=False, index=True),
    sa.Column("deliveries", sa.Integer, nullable=False),
)


def sign(conn: Connection, task: str, now: int, deliveries: int) -> tuple[int, int]:
    """Add to the task's deliveries. Returns when it was first seen, and their number."""
    sql = (
        "INSERT INTO receipts VALUES (?, ?, ?) ON CONFLICT (task) DO UPDATE "
        "SET deliveries = receipts.deliveries + excluded.deliveries "
        "RETURNING first_seen_at, deliveries"
    )
    ((first_seen_at, deliveries),) = run(conn, sql, (task, now, deliveries))
    return first_seen_at, deliveries


def forgive(conn: Connection, task: str) -> None:
    run(conn, "UPDATE receipts SET deliveries = 0 WHERE task = ?", [task])


def forget_before(conn: Connection, time: int) -> None:
    conn.execute(table.delete().where(table.c.first_seen_at < time))
