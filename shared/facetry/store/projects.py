"""How facets are offered as projects of Annif's API. A facet without a row has the defaults."""

import sqlalchemy as sa
from msgspec import Struct, json

from facetry.domain.errors import Conflict
from facetry.domain.paths import fold
from facetry.store import collections
from facetry.store.database import Connection, metadata, run, to_json, upsert

table = sa.Table(
    "projects",
    metadata,
    collections.reference(),
    sa.Column("facet", sa.Integer, nullable=False),
    sa.Column("key", sa.Text, unique=True),
    sa.Column("definition", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("collection", "facet"),
)


class Offer(Struct, frozen=True, omit_defaults=True):
    id: str | None = None
    open: bool = False
    origins: list[str] = []
    language: str | None = None


def offers(conn: Connection, collection: int) -> dict[int, Offer]:
    """By the id of the facet."""
    rows = run(conn, "SELECT facet, definition FROM projects WHERE collection = ?", [collection])
    return {facet: json.decode(definition, type=Offer) for facet, definition in rows}


def holder(conn: Connection, id: str) -> tuple[str, int] | None:
    """The name of the collection and the id of the facet that were given this project id."""
    sql = "SELECT name, facet FROM projects p JOIN collections c ON c.id = collection"
    row = run(conn, f"{sql} WHERE p.key = ?", [fold(id)]).fetchone()
    return (row[0], row[1]) if row else None


def save(conn: Connection, collection: int, facet: int, offer: Offer) -> None:
    values = {"key": offer.id and fold(offer.id), "definition": to_json(offer)}
    insert = upsert(conn, table).values(collection=collection, facet=facet, **values)
    try:
        conn.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=values))
    except sa.exc.IntegrityError:
        raise Conflict(f"Another project has the id {offer.id!r}. Choose another.") from None


def remove(conn: Connection, id: str) -> None:
    conn.execute(table.delete().where(table.c.key == fold(id)))
