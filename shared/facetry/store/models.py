"""Models: immutable, numbered bundles of parts. A part is stored once, under its checksum."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from facetry.domain.errors import DamagedModel
from facetry.store import collections
from facetry.store.database import Connection, metadata, run, run_many, to_json

Manifest = dict[str, str]
"""The checksum of each part, by its name."""

KEPT_VERSIONS = 10
KEPT_FULL_FITS = 5

versions = sa.Table(
    "models",
    metadata,
    collections.reference(),
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("full_fit", sa.Boolean, nullable=False),
    sa.Column("seconds", sa.Float, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("manifest", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("collection", "version"),
)

parts = sa.Table(
    "model_parts",
    metadata,
    collections.reference(),
    sa.Column("checksum", sa.Text, nullable=False),
    sa.Column("body", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("collection", "checksum"),
)


class Version(Struct):
    version: int
    created_at: int
    full_fit: bool
    seconds: float
    summary: dict[str, Any]


def manifest_of(bodies: Mapping[str, bytes]) -> Manifest:
    return {name: sha256(body).hexdigest() for name, body in bodies.items()}


def add(
    conn: Connection,
    collection: int,
    version: Version,
    manifest: Manifest,
    bodies: Mapping[str, bytes],
) -> None:
    present = _checksums(conn, collection)
    new = {checksum: bodies[name] for name, checksum in manifest.items() if checksum not in present}
    if new:
        rows = [{"checksum": checksum, "body": body} for checksum, body in new.items()]
        conn.execute(parts.insert().values(collection=collection), rows)
    values = msgspec.structs.asdict(version)
    values |= {"summary": to_json(version.summary), "manifest": to_json(manifest)}
    conn.execute(versions.insert().values(collection=collection, **values))


def listed(conn: Connection, collection: int) -> list[Version]:
    """Newest first."""
    columns = (versions.c[name] for name in Version.__struct_fields__)
    query = sa.select(*columns).where(versions.c.collection == collection)
    rows = conn.execute(query.order_by(versions.c.version.desc()))
    return [Version(r[0], r[1], r[2], r[3], msgspec.json.decode(r.summary)) for r in rows]


def manifest(conn: Connection, collection: int, version: int) -> Manifest:
    sql = "SELECT manifest FROM models WHERE collection = ? AND version = ?"
    row = run(conn, sql, (collection, version)).fetchone()
    try:
        return msgspec.json.decode(row[0] if row else "", type=Manifest)
    except msgspec.DecodeError:
        raise DamagedModel(f"Model {version} has lost its list of parts.") from None


def part(conn: Connection, collection: int, checksum: str) -> bytes:
    sql = "SELECT body FROM model_parts WHERE collection = ? AND checksum = ?"
    row = run(conn, sql, (collection, checksum)).fetchone()
    if not row or not isinstance(row[0], bytes) or sha256(row[0]).hexdigest() != checksum:
        raise DamagedModel(f"The model part {checksum[:12]} is missing or fails its checksum.")
    return row[0]


def drop_damaged(conn: Connection, collection: int, unreadable: int) -> list[int]:
    """Remove each part that fails its checksum, each version that lacks a part, and this one."""
    whole = set()
    for checksum in _checksums(conn, collection):
        with suppress(DamagedModel):
            part(conn, collection, checksum)
            whole.add(checksum)
    good = []
    for version in listed(conn, collection):
        with suppress(DamagedModel):
            if whole.issuperset(manifest(conn, collection, version.version).values()):
                good.append(version.version)
    good = [version for version in good if version != unreadable]
    _keep_only(conn, collection, good)
    return good


def prune(conn: Connection, collection: int, live: int | None) -> None:
    """Keep the live version, the newest ones, and the newest full fits."""
    known = listed(conn, collection)
    full_fits = [version for version in known if version.full_fit]
    kept = {v.version for v in known[:KEPT_VERSIONS] + full_fits[:KEPT_FULL_FITS]} | {live or 0}
    if any(version.version not in kept for version in known):
        _keep_only(conn, collection, [v.version for v in known if v.version in kept])


def _keep_only(conn: Connection, collection: int, kept: list[int]) -> None:
    used: set[str] = set()
    for version in kept:
        with suppress(DamagedModel):
            used.update(manifest(conn, collection, version).values())
    mine = versions.c.collection == collection
    conn.execute(versions.delete().where(mine, versions.c.version.not_in(kept)))
    unused = [(collection, checksum) for checksum in _checksums(conn, collection) - used]
    run_many(conn, "DELETE FROM model_parts WHERE collection = ? AND checksum = ?", unused)


def _checksums(conn: Connection, collection: int) -> set[str]:
    return set(conn.scalars(sa.select(parts.c.checksum).where(parts.c.collection == collection)))
