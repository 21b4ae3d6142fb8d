"""Recording what a contributor would like to change. `proposals` has the editor's side."""

from hashlib import sha256

from msgspec import json

from facetry.domain.edits import Add, Edit
from facetry.domain.errors import Conflict, TooLarge
from facetry.domain.paths import fold, join_path, split_path
from facetry.domain.people import Actor
from facetry.domain.schema import Schema
from facetry.service.runtime import Change
from facetry.store import proposals

MAX_OPEN_PROPOSALS = 1000


def propose(change: Change, edit: Edit, actor: Actor, *, again: bool = True) -> int:
    """The number of the open proposal of this edit. Without `again`, a refusal holds."""
    conn, collection, key = change.conn, change.collection.id, _key(edit)
    number, state = proposals.latest(conn, collection, key) or (0, None)
    if state == "open":
        return number
    if state == "declined" and not again:
        raise Conflict(f"Proposal {number}, to {edit}, was declined.")
    if proposals.count_open(conn, collection) >= MAX_OPEN_PROPOSALS:
        raise TooLarge(f"{MAX_OPEN_PROPOSALS:,} proposals are open, which is the limit.")
    return proposals.add(conn, collection, key, edit, actor.name, change.now)


def addition(schema: Schema, facet_name: str, path: str = "") -> Add | None:
    """The edit that a label on this path needs first, if a label may bring it about."""
    facet = schema.find_facet(facet_name)
    if "://" in path or (facet and (facet.closed or not path or schema.find(facet, path))):
        return None
    names = split_path(path) if path else ()
    return Add(join_path([facet.name if facet else facet_name.strip(), *names]))


def _key(edit: Edit) -> str:
    if isinstance(edit, Add):
        edit = Add(join_path(map(fold, split_path(edit.path))), edit.description)
    return sha256(json.encode(edit)).hexdigest()
