"""People, their roles in each collection, and their tokens, of which only a digest is kept."""

import sqlalchemy as sa
from msgspec import Struct

from facetry.domain.paths import fold
from facetry.store import collections
from facetry.store.database import Connection, Serial, metadata, run, upsert

people = sa.Table(
    "people",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
)

roles = sa.Table(
    "roles",
    metadata,
    sa.Column("person", sa.Text, sa.ForeignKey(people.c.key), nullable=False),
    collections.reference(),
    sa.Column("role", sa.Integer, nullable=False),
    sa.PrimaryKeyConstraint("person", "collection"),
)

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("person", sa.Text, sa.ForeignKey(people.c.key), nullable=False),
    sa.Column("collection", sa.BigInteger, sa.ForeignKey(collections.table.c.id)),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("revoked_at", sa.BigInteger),
)


class StoredToken(Struct):
    number: int
    person: str
    collection: int | None
    """None for a token that holds wherever its owner has a role."""
    note: str
    created_at: int
    revoked_at: int | None


def set_role(conn: Connection, collection: int, person: str, role: int) -> None:
    key = fold(person)
    conn.execute(upsert(conn, people).values(key=key, name=person).on_conflict_do_nothing())
    insert = upsert(conn, roles).values(person=key, collection=collection, role=role)
    conn.execute(insert.on_conflict_do_update(roles.primary_key, set_={"role": role}))


def remove_role(conn: Connection, collection: int, person: str) -> None:
    conn.execute(
        roles.delete().where(roles.c.person == fold(person), roles.c.collection == collection)
    )


def members(conn: Connection, collection: int) -> dict[str, int]:
    """Each person's role, by name."""
    query = sa.select(people.c.name, roles.c.role).join_from(roles, people)
    query = query.where(roles.c.collection == collection).order_by(people.c.key)
    return dict(conn.execute(query).all())


def roles_of_token(conn: Connection, number: int) -> dict[str, int]:
    """The roles that a token opens, by the name of the collection."""
    sql = """
        SELECT collections.name, roles.role FROM tokens
        JOIN roles ON roles.person = tokens.person
        JOIN collections ON collections.id = roles.collection
        WHERE tokens.number = ? AND coalesce(tokens.collection, collections.id) = collections.id
        ORDER BY collections.key
    """
    return dict(run(conn, sql, [number]).fetchall())


def add_token(
    conn: Connection, digest: str, person: str, collection: int | None, note: str, now: int
) -> int:
    values = {"person": fold(person), "collection": collection, "note": note, "created_at": now}
    insert = tokens.insert().values(digest=digest, **values).returning(tokens.c.number)
    number: int = conn.execute(insert).scalar_one()
    return number


def live_token(conn: Connection, digest: str) -> tuple[int, str] | None:
    """Its number and its owner, unless it is unknown or revoked."""
    sql = """
        SELECT tokens.number, people.name FROM tokens JOIN people ON people.key = tokens.person
        WHERE tokens.digest = ? AND tokens.revoked_at IS NULL
    """
    found: tuple[int, str] | None = run(conn, sql, [digest]).fetchone()
    return found


def tokens_in(conn: Connection, collection: int) -> list[StoredToken]:
    """Those made for this collection, and those that hold everywhere."""
    fields = StoredToken.__struct_fields__
    columns = (people.c.name if name == "person" else tokens.c[name] for name in fields)
    query = sa.select(*columns).join_from(tokens, people).order_by(tokens.c.number)
    query = query.where(sa.func.coalesce(tokens.c.collection, collection) == collection)
    return [StoredToken(*row) for row in conn.execute(query)]


def revoke(conn: Connection, number: int, now: int) -> None:
    live = sa.and_(tokens.c.number == number, tokens.c.revoked_at.is_(None))
    conn.execute(tokens.update().where(live).values(revoked_at=now))
