"""Asking before a change, and showing what it would do. Only a terminal is ever asked."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli._common import print_json, print_table, printable, show

if TYPE_CHECKING:
    from facetry.service.collaboration.previews import Preview

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
OnlyPreview = Annotated[bool, typer.Option("--preview", help="Show the effect, and stop.")]
IfVersion = Annotated[
    int | None, typer.Option(help="Refuse if the schema is no longer as a preview saw it.")
]


def confirm(question: Callable[[], str], yes: bool) -> None:
    """Exits if the answer is no. The question is worked out only if it will be asked."""
    if not yes and sys.stdin.isatty() and sys.stderr.isatty():
        with redirect_stdout(sys.stderr):
            typer.confirm(printable(question()), abort=True)


def confirmed_version(
    make_preview: Callable[[], "Preview"],
    only_preview: bool,
    yes: bool,
    version: int | None,
    as_json: bool,
) -> int | None:
    """The version of the schema that the person has agreed to change. Exits if they have not."""
    if only_preview:
        (print_json if as_json else _show_preview)(make_preview())
        raise typer.Exit

    def question() -> str:
        nonlocal version
        _show_preview(preview := make_preview())
        version = preview.version if version is None else version
        return "Go ahead?"

    confirm(question, yes)
    return version


def local_time(moment: datetime | None) -> str | None:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}" if moment else None


def _show_preview(preview: "Preview") -> None:
    show(f"Preview, on version {preview.version} of the schema: {preview.summary}")
    if preview.categories:
        rows = (
            (c.before, c.examples_before, c.after, c.examples_after) for c in preview.categories
        )
        print_table(("before", "examples", "after", "examples"), rows)
    if preview.more_categories:
        show(f"… and {preview.more_categories:,} more categories")
    about = "about " * preview.estimated
    show(f"Labels affected: {preview.labels_affected:,}")
    if preview.labels_removed:
        show(f"Labels that would disappear: {preview.labels_removed:,}")
    show(f"Documents whose suggestions change at once: {about}{preview.suggestions_changed:,}")
    if preview.documents_to_sort:
        show(f"Documents to sort among the new categories: {preview.documents_to_sort:,}")
    if preview.relearns:
        show("The model then learns again, which may change more.")
