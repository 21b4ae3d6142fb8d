"""Contributors' proposals."""

from functools import partial
from typing import Annotated, Literal

import typer

from facetry_workers.cli._asking import IfVersion, OnlyPreview, Yes, confirmed_version, local_time
from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
)

app = typer.Typer()
group = typer.Typer(help="Accept or decline what contributors propose.", no_args_is_help=True)
app.add_typer(group, name="proposals")

Number = Annotated[int, typer.Argument(metavar="NUMBER", help="From `proposals list`.")]


@group.command("list")
def list_proposals(
    state: Literal["open", "accepted", "declined"] = "open",
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """List proposals, newest first."""
    from facetry.service.collaboration import proposals

    found = proposals.list_proposals(open_runtime(), collection, state)
    if as_json:
        print_json({"proposals": found})
        return
    rows = ((p.number, local_time(p.at), p.who, p.summary, p.documents, p.reason) for p in found)
    print_table(("number", "when", "who", "edit", "documents waiting", "reason"), rows)


@group.command()
def accept(
    number: Number,
    preview: OnlyPreview = False,
    yes: Yes = False,
    if_version: IfVersion = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Make the proposed edit, and apply the labels that waited for it."""
    from facetry.service.collaboration import previews, proposals

    runtime = open_runtime()
    look = partial(previews.preview_proposal, runtime, collection, number)
    version = confirmed_version(look, preview, yes, if_version, as_json)
    proposal = proposals.accept(runtime, collection, number, local_actor(), version=version)
    say(f"Accepted: {proposal.summary}.")
    if as_json:
        print_json(proposal)


@group.command()
def decline(
    number: Number,
    reason: Annotated[str, typer.Option(help="For whoever proposed it.")] = "",
    collection: Collection = "default",
) -> None:
    """Drop a proposal, and the labels that waited for it."""
    from facetry.service.collaboration import proposals

    proposal = proposals.decline(open_runtime(), collection, number, local_actor(), reason)
    say(f"Declined: {proposal.summary}.")
