"""Showing and editing the schema."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    say,
    show,
)

if TYPE_CHECKING:
    from facetry.domain.edits import Edit

app = typer.Typer()
group = typer.Typer(help="Show and edit the facets and their categories.", no_args_is_help=True)
app.add_typer(group, name="schema")

Path = Annotated[str, typer.Argument(metavar="PATH", help="Facet first: topic/sport/tennis.")]


class Profile(StrEnum):
    topic = "topic"
    style = "style"


@group.command("show")
def show_schema(collection: Collection = "default", as_json: AsJson = False) -> None:
    """List the facets and their categories."""
    from facetry.service.edits import current_schema

    _, schema = current_schema(open_runtime(), collection)
    facets = {
        facet.name: sorted(schema.paths[id] for id in schema.descendants(facet.id))
        for facet in schema.facets.values()
    }
    if as_json:
        print_json({"facets": facets})
        return
    for name, paths in facets.items():
        show("\n  ".join([name, *paths]))


@group.command("set")
def set_settings(
    path: Path,
    profile: Annotated[Profile | None, typer.Option(help="What the learner looks at.")] = None,
    exclusive: Annotated[bool | None, typer.Option(help="At most one category each.")] = None,
    closed: Annotated[bool | None, typer.Option(help="Labels cannot add categories.")] = None,
    recall_weight: Annotated[float | None, typer.Option(help="The beta of F-beta.")] = None,
    precision_aim: Annotated[float | None, typer.Option(help="Such as 0.95.")] = None,
    collection: Collection = "default",
) -> None:
    """Change the settings of a facet or a category."""
    from facetry.domain.edits import Set

    given: dict[str, Any] = {
        "profile": profile and profile.value,
        "exclusive": exclusive,
        "closed": closed,
        "recall_weight": recall_weight,
        "precision_aim": precision_aim,
    }
    if not (settings := {key: value for key, value in given.items() if value is not None}):
        raise typer.BadParameter("Name a setting to change.")
    _apply(Set(path, settings), collection)


def _apply(edit: "Edit", collection: str) -> None:
    from facetry.service.edits import apply_edit

    apply_edit(open_runtime(), collection, edit, local_actor())
    say(f"Done: {edit}.")
