"""Operations: backlog, throughput, learning, dead letters, people and tokens."""

from starlette.responses import Response

from facetry.domain.people import Role
from facetry.service.collaboration import people
from facetry.service.running import dead_letters, operations
from facetry_workers.web._rendering import counted
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()


@pages.get("operations")
def page(visit: Visit) -> Response:
    members = people.members(*visit.at, visit.actor) if visit.may("editor") else None
    return visit.show(
        "operations.html",
        activity=operations.activity(*visit.at),
        members=members,
        tokens=people.list_tokens(*visit.at, visit.actor),
    )


@pages.get("activity")
def activity(visit: Visit) -> Response:
    return visit.show("operations.html#activity", activity=operations.activity(*visit.at))


@pages.get("queues", Role.ADMIN)
def queues(visit: Visit) -> Response:
    overview = operations.overview(visit.runtime, visit.actor)
    return visit.show("operations.html#queues", overview=overview)


@pages.get("dead-letters", Role.ADMIN)
def list_letters(visit: Visit) -> Response:
    found = dead_letters.listed(visit.runtime, visit.actor, after=visit.text("after") or None)
    return visit.show("operations.html#letters", found=found)


@pages.post("retry-letters", Role.ADMIN)
def retry_letters(visit: Visit) -> Response:
    ids = None if visit.text("all") else visit.texts("id")
    retried = dead_letters.retry(visit.runtime, ids, visit.actor)
    return visit.go(visit.url("operations"), f"Queued {counted(retried, 'dead letter')} again.")


@pages.post("drop-letters", Role.ADMIN)
def drop_letters(visit: Visit) -> Response:
    dropped = dead_letters.drop(visit.runtime, visit.texts("id"), visit.actor)
    return visit.go(visit.url("operations"), f"Dropped {counted(dropped, 'dead letter')}.")


@pages.post("set-role", Role.ADMIN)
def set_role(visit: Visit) -> Response:
    member = people.set_role(*visit.at, visit.text("person"), visit.text("role"), visit.actor)
    return visit.go(visit.url("operations"), f"{member.name} has the {member.role} role.")


@pages.post("remove-person", Role.ADMIN)
def remove_person(visit: Visit) -> Response:
    people.remove_person(*visit.at, visit.text("person"), visit.actor)
    return visit.go(visit.url("operations"), f"{visit.text('person')} has no role here now.")


@pages.post("create-token", Role.ADMIN)
def create_token(visit: Visit) -> Response:
    person, note, everywhere = visit.text("person"), visit.text("note"), visit.text("everywhere")
    made = people.create_token(
        *visit.at, person, visit.actor, note=note, everywhere=bool(everywhere)
    )
    return visit.show("operations.html#new_token", made=made)


@pages.get("tokens")
def tokens(visit: Visit) -> Response:
    return visit.show("operations.html#tokens", tokens=people.list_tokens(*visit.at, visit.actor))


@pages.post("revoke-token", Role.READER)
def revoke_token(visit: Visit) -> Response:
    people.revoke_token(*visit.at, visit.required("number", int), visit.actor)
    return visit.go(visit.url("operations"), "The token is revoked, and its sessions have ended.")
