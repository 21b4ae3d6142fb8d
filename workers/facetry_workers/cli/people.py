"""People, their roles and their tokens."""

from typing import Annotated, Literal

import typer

from facetry_workers.cli._asking import local_time
from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
    show,
)

app = typer.Typer()
people_group = typer.Typer(help="Who has which role in a collection.", no_args_is_help=True)
tokens_group = typer.Typer(help="Make and revoke people's tokens.", no_args_is_help=True)
app.add_typer(people_group, name="people")
app.add_typer(tokens_group, name="tokens")

Person = Annotated[str, typer.Argument(metavar="PERSON")]


@people_group.command("add")
def add_person(
    person: Person,
    role: Annotated[Literal["reader", "contributor", "editor", "admin"], typer.Option()],
    collection: Collection = "default",
) -> None:
    """Give a person a role, or change it. They also need a token: see `tokens create`."""
    from facetry.service.collaboration import people

    member = people.set_role(open_runtime(), collection, person, role, local_actor())
    say(f"{member.name} now has the {member.role} role.")


@people_group.command("remove")
def remove_person(person: Person, collection: Collection = "default") -> None:
    """Take away a person's role. Their verdicts stay: see `verdict withdraw`."""
    from facetry.service.collaboration import people

    people.remove_person(open_runtime(), collection, person, local_actor())


@people_group.command("list")
def list_people(collection: Collection = "default", as_json: AsJson = False) -> None:
    """List the people and their roles."""
    from facetry.service.collaboration import people

    members = people.members(open_runtime(), collection, local_actor())
    if as_json:
        print_json({"people": members})
    else:
        print_table(("name", "role"), ((member.name, member.role) for member in members))


@tokens_group.command("create")
def create_token(
    person: Person,
    note: Annotated[str, typer.Option(help="What it is for.")] = "",
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Valid wherever the person has a role.")
    ] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Print a new token. It is stored hashed, and cannot be shown again."""
    from facetry.service.collaboration import people

    made = people.create_token(
        open_runtime(), collection, person, local_actor(), note=note, everywhere=everywhere
    )
    if as_json:
        print_json(made)
    else:
        show(made.token)


@tokens_group.command("list")
def list_tokens(collection: Collection = "default", as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    from facetry.service.collaboration import people

    tokens = people.list_tokens(open_runtime(), collection, local_actor())
    if as_json:
        print_json({"tokens": tokens})
        return
    rows = (
        (
            t.number,
            t.person,
            "everywhere" if t.everywhere else "here",
            t.note,
            *map(local_time, (t.created_at, t.revoked_at)),
        )
        for t in tokens
    )
    print_table(("number", "person", "valid", "note", "created", "revoked"), rows)


@tokens_group.command("revoke")
def revoke_token(
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="From `tokens list`.")],
    collection: Collection = "default",
) -> None:
    """Revoke a token, with effect from the next request."""
    from facetry.service.collaboration import people

    people.revoke_token(open_runtime(), collection, number, local_actor())
