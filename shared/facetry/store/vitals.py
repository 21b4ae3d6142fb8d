"""Questions that only an operator asks."""

import sqlalchemy as sa

from facetry.store import stale, verdicts
from facetry.store.database import Connection


def stale_since(conn: Connection, collection: int) -> int | None:
    """When the block that has waited longest for reclassification was queued."""
    block = stale.table.c
    query = sa.select(sa.func.min(block.queued_at)).where(block.collection == collection)
    since: int | None = conn.scalar(query)
    return since


def judged_suggestions(conn: Connection, collection: int, since: int) -> dict[str, int]:
    """How many suggestions got each kind of verdict."""
    given = verdicts.history.c
    query = sa.select(given.verdict, sa.func.count()).group_by(given.verdict)
    query = query.where(given.collection == collection, given.at >= since, given.suggested)
    return dict(conn.execute(query.where(given.withdrawn_at.is_(None))).all())


def waiting_verdicts(conn: Connection, collection: int) -> int:
    mine = verdicts.waiting.c.collection == collection
    return conn.scalar(sa.select(sa.func.count()).where(mine)) or 0


def postgres_setting(conn: Connection, name: str) -> str:
    return str(conn.scalar(sa.select(sa.func.current_setting(name))))


def postgres_seconds(conn: Connection) -> float:
    """The server's clock."""
    return float(conn.scalar(sa.select(sa.extract("epoch", sa.func.clock_timestamp()))) or 0)
