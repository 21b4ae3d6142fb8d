"""Leases: the only coordination between processes."""

import sqlalchemy as sa

from facetry.store.database import Connection, metadata, run, upsert

table = sa.Table(
    "leases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("expires_at", sa.BigInteger, nullable=False),
)


def expiry(conn: Connection, name: str) -> int | None:
    """When the lease runs out, or ran out because its holder died. None if it was given back."""
    row = run(conn, "SELECT expires_at FROM leases WHERE name = ?", [name]).fetchone()
    return int(row[0]) if row else None


def take(conn: Connection, name: str, holder: str, now: int, until: int) -> bool:
    values = {"holder": holder, "expires_at": until}
    insert = upsert(conn, table).values(name=name, **values)
    insert = insert.on_conflict_do_update(
        index_elements=["name"], set_=values, where=table.c.expires_at < now
    )
    return conn.execute(insert.returning(table.c.name)).first() is not None


def renew(conn: Connection, name: str, holder: str, until: int) -> bool:
    """False once someone else has taken the lease."""
    update = table.update().where(table.c.name == name, table.c.holder == holder)
    return conn.execute(update.values(expires_at=until)).rowcount == 1


def release(conn: Connection, name: str, holder: str) -> None:
    conn.execute(table.delete().where(table.c.name == name, table.c.holder == holder))
