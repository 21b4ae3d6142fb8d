"""People, their roles and their tokens.

A role refers to a collection that exists, and a person gets nowhere without one. So only the
installation's admin and the queue can create a collection.
"""

import hmac
import secrets
from datetime import datetime
from hashlib import sha256

from msgspec import Struct

from facetry.domain.errors import BadInput, Forbidden, NotFound, Unauthenticated
from facetry.domain.paths import checked_name, fold
from facetry.domain.people import ADMIN, QUEUE, Actor, Role
from facetry.domain.times import to_datetime
from facetry.service.runtime import Runtime, View
from facetry.store import people
from facetry.store.people import StoredToken


class Member(Struct):
    name: str
    role: str


class Membership(Struct):
    collection: str
    role: str


class Identity(Struct):
    name: str
    installation_admin: bool
    collections: list[Membership]


class Token(Struct):
    number: int
    person: str
    everywhere: bool
    """Whether it holds in every collection where its owner has a role, or in this one alone."""
    note: str
    created_at: datetime
    revoked_at: datetime | None


class NewToken(Token):
    token: str
    """The secret. It is shown this once."""


def authenticate(runtime: Runtime, token: str, collection: str | None) -> Actor:
    """The token's owner, with their role in this collection. Outside any, a person is a guest."""
    if is_admin_token(runtime, token):
        return ADMIN
    return token_holder(runtime, digest_of(token), collection)


def is_admin_token(runtime: Runtime, token: str) -> bool:
    return hmac.compare_digest(digest_of(token), digest_of(runtime.admin_token))


def token_holder(runtime: Runtime, digest: str, collection: str | None) -> Actor:
    """As `authenticate`, for the digest of a person's token."""
    with runtime.database.read() as conn:
        if (found := people.live_token(conn, digest)) is None:
            raise Unauthenticated("The token is unknown, or has been revoked.")
        number, person = found
        if collection is None:
            return Actor(person, Role.GUEST, number)
        roles = people.roles_of_token(conn, number)
    for name, role in roles.items():
        if fold(name) == fold(collection):
            return Actor(person, Role(role), number)
    # The same words whether or not the collection exists.
    raise Forbidden(f"This token has no role in a collection {collection!r}. Ask an admin.")


def identity(runtime: Runtime, actor: Actor) -> Identity:
    """Who the caller is, and the collections that are open to them."""
    if actor.token is None:
        roles = {collection.name: actor.role.value for collection in runtime.all_collections()}
    else:
        with runtime.database.read() as conn:
            roles = people.roles_of_token(conn, actor.token)
    memberships = [Membership(name, Role(role).name.lower()) for name, role in roles.items()]
    return Identity(actor.name, actor.runs_installation, memberships)


def members(runtime: Runtime, name: str, actor: Actor) -> list[Member]:
    actor.require(Role.EDITOR)
    with runtime.view(name) as view:
        roles = people.members(view.conn, view.collection.id)
    return [Member(person, Role(role).name.lower()) for person, role in roles.items()]


def set_role(runtime: Runtime, name: str, person: str, role: str, actor: Actor) -> Member:
    """Add a person to the collection, or change their role."""
    actor.require(Role.ADMIN)
    person, known = checked_name(person), {r.name.lower(): r for r in Role if r > Role.GUEST}
    if fold(person) in (ADMIN.name, QUEUE.name):
        raise BadInput(f"The service itself goes by {fold(person)!r}. Choose another name.")
    if (granted := known.get(fold(role))) is None:
        raise BadInput(f"There is no role {role!r}. Choose {', '.join(known)}.")
    with runtime.change(name, create=actor.runs_installation) as change:
        people.set_role(change.conn, change.collection.id, person, granted.value)
        return Member(_member(change, person), fold(role))


def remove_person(runtime: Runtime, name: str, person: str, actor: Actor) -> None:
    """Take away the role, and revoke the tokens made for this collection. Verdicts stay."""
    actor.require(Role.ADMIN)
    with runtime.change(name) as change:
        person, id = _member(change, person), change.collection.id
        people.remove_role(change.conn, id, person)
        for token in people.tokens_in(change.conn, id):
            if token.person == person and token.collection is not None:
                people.revoke(change.conn, token.number, change.now)


def create_token(
    runtime: Runtime,
    name: str,
    person: str,
    actor: Actor,
    *,
    note: str = "",
    everywhere: bool = False,
) -> NewToken:
    """A token for this collection alone: its admin must not gain a person's rights elsewhere."""
    actor.require(Role.ADMIN)
    if everywhere and not actor.runs_installation:
        raise Forbidden("Only the installation's admin may make a token for every collection.")
    note, secret = note.strip() and checked_name(note), f"fct_{secrets.token_urlsafe(32)}"
    with runtime.change(name) as change:
        person, scope = _member(change, person), None if everywhere else change.collection.id
        number = people.add_token(change.conn, digest_of(secret), person, scope, note, change.now)
    return NewToken(number, person, everywhere, note, to_datetime(change.now), None, secret)


def list_tokens(runtime: Runtime, name: str, actor: Actor) -> list[Token]:
    """The tokens that the caller may revoke."""
    with runtime.view(name) as view:
        return [
            Token(
                token.number,
                token.person,
                token.collection is None,
                token.note,
                to_datetime(token.created_at),
                to_datetime(token.revoked_at) if token.revoked_at else None,
            )
            for token in _revocable(view, actor)
        ]


def revoke_token(runtime: Runtime, name: str, number: int, actor: Actor) -> None:
    with runtime.change(name) as change:
        if number not in (token.number for token in _revocable(change, actor)):
            raise NotFound(f"There is no token {number} that {actor.name} may revoke here.")
        people.revoke(change.conn, number, change.now)


def _revocable(view: View, actor: Actor) -> list[StoredToken]:
    def may_revoke(token: StoredToken) -> bool:
        if actor.runs_installation or token.number == actor.token:
            return True
        is_responsible = actor.role is Role.ADMIN or token.person == actor.name
        return token.collection is not None and is_responsible

    return list(filter(may_revoke, people.tokens_in(view.conn, view.collection.id)))


def _member(view: View, person: str) -> str:
    """The name as it was first spelled."""
    for name in people.members(view.conn, view.collection.id):
        if fold(name) == fold(person):
            return name
    raise NotFound(f"{person!r} has no role in {view.collection.name!r}. Give them one first.")


def digest_of(token: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return sha256(token.encode(errors="replace")).hexdigest()
