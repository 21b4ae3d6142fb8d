"""Showing and editing the schema."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import typer

from facetry.domain import edits
from facetry.domain.edits import Edit
from facetry_workers.cli._asking import IfVersion, OnlyPreview, Yes, confirmed_version, local_time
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
from facetry_workers.cli._signatures import declare

app = typer.Typer()
group = typer.Typer(help="Show and edit the facets and their categories.", no_args_is_help=True)
app.add_typer(group, name="schema")

Path = Annotated[str, typer.Argument(metavar="PATH", help="Facet first: topic/sport/tennis.")]


class Profile(StrEnum):
    topic = "topic"
    style = "style"


class Policy(StrEnum):
    at_once = "at-once"
    scheduled = "scheduled"
    on_request = "on-request"


@group.command("show")
def show_schema(
    details: Annotated[bool, typer.Option("--details", help="With their settings.")] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """List the facets and their categories."""
    from facetry.domain.paths import join_path
    from facetry.service.collaboration.outline import outline

    found = outline(open_runtime(), collection, details=details)
    if as_json:
        print_json(found)
        return
    settings = found.settings or {}
    if found.options:
        show(_line("(collection)", found.options))
    for name, paths in found.facets.items():
        facet = join_path([name])
        lines = (_line(path, settings.get(f"{facet}/{path}")) for path in paths)
        show("\n  ".join([_line(name, settings.get(facet)), *lines]))


def _line(name: str, settings: dict[str, Any] | None) -> str:
    return "  ".join([name, *(f"{key}={value!r}" for key, value in (settings or {}).items())])


def _make(
    edit: Edit,
    preview: OnlyPreview = False,
    yes: Yes = False,
    if_version: IfVersion = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    from facetry.service.collaboration import previews
    from facetry.service.collaboration.edits import apply_edit

    runtime = open_runtime()
    version = confirmed_version(
        lambda: previews.preview(runtime, collection, edit), preview, yes, if_version, as_json
    )
    outcome = apply_edit(runtime, collection, edit, local_actor(), version=version)
    say(f"Done: {edit}." if outcome.changed else "That is how it already was.")
    if as_json:
        print_json(outcome)


def _edit_command(build: Callable[..., Edit]) -> None:
    """Make a command of a function that builds an edit, adding the options that all edits take."""
    own, shared = inspect.signature(build).parameters, inspect.signature(_make).parameters

    def command(**given: Any) -> None:
        _make(build(**{name: given.pop(name) for name in own}), **given)

    declare(command, [*own.values(), *list(shared.values())[1:]])
    group.command(build.__name__.strip("_"), help=build.__doc__)(command)


@_edit_command
def add(path: Path, description: Annotated[str, typer.Option(help="What it holds.")] = "") -> Edit:
    """Add a facet, or a category with any ancestors that are missing."""
    return edits.Add(path, description)


@_edit_command
def describe(path: Path, description: Annotated[str, typer.Argument(metavar="TEXT")]) -> Edit:
    """Say what a facet or category holds. The learner reads a category's description."""
    return edits.Describe(path, description)


@_edit_command
def rename(path: Path, name: Annotated[str, typer.Argument(metavar="NAME")]) -> Edit:
    """Rename a facet or category. The old name goes on working."""
    return edits.Rename(path, name)


@_edit_command
def move(
    path: Path,
    parent: Annotated[str, typer.Argument(metavar="PARENT", help="A category, or the facet.")],
) -> Edit:
    """Move a category, with all below it."""
    return edits.Move(path, parent)


@_edit_command
def merge(path: Path, into: Annotated[str, typer.Argument(metavar="INTO")]) -> Edit:
    """Merge a category into another, which takes its labels and its children."""
    return edits.Merge(path, into)


@_edit_command
def split(path: Path, names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> Edit:
    """Give a category new children, among which its documents get suggestions."""
    return edits.Split(path, tuple(names))


@_edit_command
def retire(path: Path) -> Edit:
    """Keep the labels of a facet or category, and stop suggesting it."""
    return edits.Retire(path)


@_edit_command
def delete(path: Path) -> Edit:
    """Delete a facet or category, with all below it and their labels. The documents stay."""
    return edits.Delete(path)


def _option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False)


@_edit_command
def set_(
    path: Annotated[str, typer.Argument(metavar="[PATH]", help="None for the collection.")] = "",
    description: Annotated[str | None, _option("Facet, category: what it holds.")] = None,
    retired: Annotated[bool | None, _option("Facet, category: never suggested.")] = None,
    recall_weight: Annotated[float | None, _option("Facet, category: F-beta's beta.")] = None,
    precision_aim: Annotated[float | None, _option("Facet, category: such as 0.95.")] = None,
    profile: Annotated[Profile | None, _option("Facet: what the learner looks at.")] = None,
    learner: Annotated[str | None, _option("Facet: linear, or a kernel such as rbf.")] = None,
    exclusive: Annotated[bool | None, _option("Facet: at most one category each.")] = None,
    closed: Annotated[bool | None, _option("Facet: labels cannot add categories.")] = None,
    inherits: Annotated[bool | None, _option("Facet: a yes implies the ancestors.")] = None,
    grouping: Annotated[bool | None, _option("Category: a mere heading.")] = None,
    other_names: Annotated[
        list[str] | None, _option("Category; repeat it.", "--other-name")
    ] = None,
    further_parents: Annotated[
        list[str] | None, _option("Category: a path; repeat it.", "--further-parent")
    ] = None,
    uri: Annotated[str | None, _option("Category: its URI in a vocabulary.")] = None,
    notation: Annotated[str | None, _option("Category: its code.")] = None,
    reclassify: Annotated[Policy | None, _option("Collection: when.")] = None,
    reclassify_days: Annotated[float | None, _option("Collection: only recent documents.")] = None,
    expire_days: Annotated[float | None, _option("Collection: delete unlabelled ones.")] = None,
    learn_from: Annotated[list[str] | None, _option("Collection: a metadata field.")] = None,
    encoder: Annotated[str | None, _option("Collection: a sentence encoder.")] = None,
    unset: Annotated[list[str] | None, _option("A setting to put back to its default.")] = None,
) -> Edit:
    """Change settings of a facet, a category or, without PATH, the whole collection."""
    given = {key: value for key, value in locals().items() if key not in ("path", "unset")}
    settings = {
        key: value.value if isinstance(value, StrEnum) else value
        for key, value in given.items()
        if value is not None
    }
    for option in unset or ():
        key = option.lstrip("-").replace("-", "_")
        if (key := f"{key}s" if f"{key}s" in given else key) in settings:
            raise typer.BadParameter(f"{option} cannot be both set and unset.")
        settings[key] = None
    if not settings:
        raise typer.BadParameter("Name a setting to change.")
    return edits.Set(path, settings)


def _reversal_command(name: str, help: str) -> None:
    @group.command(name, help=help)
    def command(
        preview: OnlyPreview = False,
        yes: Yes = False,
        if_version: IfVersion = None,
        collection: Collection = "default",
        as_json: AsJson = False,
    ) -> None:
        from facetry.service.collaboration.edits import redo, undo
        from facetry.service.collaboration.previews import preview_reversal

        runtime, undoing = open_runtime(), name == "undo"
        look = partial(preview_reversal, runtime, collection, undoing=undoing)
        version = confirmed_version(look, preview, yes, if_version, as_json)
        edit = (undo if undoing else redo)(runtime, collection, local_actor(), version=version)
        say(f"{'Undone' if undoing else 'Redone'}: {edit.summary}.")
        if as_json:
            print_json(edit)


_reversal_command("undo", "Take back the latest edit that stands. It asks before it hides labels.")
_reversal_command("redo", "Make again the edit that was undone last.")


@group.command()
def history(
    limit: Annotated[int, typer.Option(min=1, max=100_000)] = 100,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """List the edits, newest first, with who made them and when."""
    from facetry.service.collaboration.edits import edit_history

    past = edit_history(open_runtime(), collection, limit)
    if as_json:
        print_json({"edits": past})
        return
    rows = ((local_time(e.at), e.who, e.summary, e.undone_by) for e in past)
    print_table(("when", "who", "edit", "undone by"), rows)
