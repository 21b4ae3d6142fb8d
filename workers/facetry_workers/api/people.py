"""People, their roles and their tokens."""

from fastapi import APIRouter, Response
from msgspec import Struct

from facetry.domain.fields import convert
from facetry.service.collaboration import people
from facetry.service.collaboration.people import Identity, Member, NewToken, Token
from facetry_workers.api._common import Body, Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

router = APIRouter()
_within = collection_router("people")


class People(Struct):
    people: list[Member]


class Tokens(Struct):
    tokens: list[Token]


class TokenRequest(Struct, forbid_unknown_fields=True):
    person: str
    note: str = ""
    everywhere: bool = False


@router.get("/api/me", tags=["people"], **shapes(Identity))
def me(runtime: Service, caller: Caller) -> Response:
    """Who you are, and your role in each collection that is open to you."""
    return respond(people.identity(runtime, caller))


@_within.get("/people", **shapes(People))
def list_people(collection: str, runtime: Service, caller: Caller) -> Response:
    """The people and their roles."""
    return respond(People(people.members(runtime, collection, caller)))


@_within.post("/people", **shapes(Member, body=Member))
def set_role(collection: str, body: Body, runtime: Service, caller: Caller) -> Response:
    """Give a person a role (reader, contributor, editor or admin), or change it."""
    member = convert(body, Member)
    return respond(people.set_role(runtime, collection, member.name, member.role, caller))


@_within.delete("/people/{person:path}", status_code=204, **shapes())
def remove_person(collection: str, person: str, runtime: Service, caller: Caller) -> Response:
    """Take away a person's role, and revoke their tokens for this collection."""
    people.remove_person(runtime, collection, person, caller)
    return Response(status_code=204)


@_within.get("/tokens", **shapes(Tokens))
def list_tokens(collection: str, runtime: Service, caller: Caller) -> Response:
    """The tokens that you may revoke, without their secrets."""
    return respond(Tokens(people.list_tokens(runtime, collection, caller)))


@_within.post("/tokens", **shapes(NewToken, body=TokenRequest))
def create_token(collection: str, body: Body, runtime: Service, caller: Caller) -> Response:
    """Make a token. Its secret is in this answer alone."""
    asked = convert(body, TokenRequest)
    made = people.create_token(
        runtime, collection, asked.person, caller, note=asked.note, everywhere=asked.everywhere
    )
    response = respond(made)
    response.headers["Cache-Control"] = "no-store"
    return response


@_within.delete("/tokens/{number}", status_code=204, **shapes())
def revoke_token(collection: str, number: int, runtime: Service, caller: Caller) -> Response:
    """Revoke a token, with effect from the next request."""
    people.revoke_token(runtime, collection, number, caller)
    return Response(status_code=204)


router.include_router(_within)
