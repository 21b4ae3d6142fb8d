"""The projects of Annif's API."""

from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from facetry.service.exchange.projects import ProjectSettings

app = typer.Typer()
group = typer.Typer(help="Offer facets as projects of Annif's API.", no_args_is_help=True)
app.add_typer(group, name="annif")


@group.command("list")
def list_projects(collection: Collection = "default", as_json: AsJson = False) -> None:
    """Show each facet's project id, and who may call it."""
    from facetry.service.exchange import projects

    listed = projects.settings(open_runtime(), collection)
    print_json(listed) if as_json else _show(listed)


@group.command("set")
def set_project(
    facet: Annotated[str, typer.Argument(metavar="FACET")],
    id: Annotated[str | None, typer.Option(help="Another project id. '' takes it back.")] = None,
    is_open: Annotated[
        bool | None, typer.Option("--open/--no-open", help="Let anyone suggest, without a token.")
    ] = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(help="An origin whose pages may call. Repeat it for several; '' for none."),
    ] = None,
    language: Annotated[str | None, typer.Option(help="The default language of labels.")] = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Change how a facet is offered. What is not named stays."""
    from facetry.domain.fields import convert
    from facetry.service.exchange import projects

    origins = list(filter(None, origin)) if origin else None
    given = {"id": id, "open": is_open, "origins": origins, "language": language}
    wanted = convert({k: v for k, v in given.items() if v is not None}, projects.ProjectChange)
    changed = projects.change_settings(open_runtime(), collection, facet, wanted, local_actor())
    print_json(changed) if as_json else _show([changed])


def _show(listed: "list[ProjectSettings]") -> None:
    rows = (
        (p.facet, p.id, p.language, "anyone" if p.open else "with a token", " ".join(p.origins))
        for p in listed
    )
    print_table(("facet", "project", "language", "suggest", "origins"), rows)
