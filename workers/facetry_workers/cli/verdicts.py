"""Verdicts from the command line."""

from datetime import datetime
from typing import Annotated

import typer

from facetry.domain.errors import BadInput
from facetry_workers.cli._asking import Yes, confirm, local_time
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
group = typer.Typer(help="Harden, reject or clear categories of documents.", no_args_is_help=True)
app.add_typer(group, name="verdict")

Document = Annotated[str, typer.Argument(metavar="DOCUMENT", help="The document's id.")]
Path = Annotated[str, typer.Argument(metavar="PATH", help="Facet first: topic/sport/tennis.")]


@group.command()
def harden(document: Document, path: Path, collection: Collection = "default") -> None:
    """Say yes. A category that does not exist is created."""
    _give("harden", document, path, collection)


@group.command()
def reject(document: Document, path: Path, collection: Collection = "default") -> None:
    """Say no."""
    _give("reject", document, path, collection)


@group.command()
def clear(document: Document, path: Path, collection: Collection = "default") -> None:
    """Make it unknown again."""
    _give("clear", document, path, collection)


@group.command()
def apply(
    file: Annotated[str, typer.Argument(metavar="FILE", help="JSON Lines of verdicts, or -.")],
    collection: Collection = "default",
) -> None:
    """Apply a file of verdicts, in order: all of them, or none."""
    from facetry.domain.verdicts import parse_verdict
    from facetry.formats.jsonl import read_objects
    from facetry.service.verdicts import judge

    verdicts = []
    for where, raw in read_objects(file):
        try:
            verdicts.append(parse_verdict(raw))
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
    judge(open_runtime(), collection, verdicts, local_actor())
    say(f"Applied {len(verdicts):,} verdicts.")


@group.command("file")
def file_document(
    document: Document,
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH...", help="To harden.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Harden its suggestions.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Reject its suggestions.")] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Approve a document's suggestions, or file it elsewhere, in one step."""
    from facetry.service.collaboration import contributing

    if not (paths or approve or reject):
        raise typer.BadParameter("Give a PATH, --approve or --reject.")
    labels: dict[str, list[str]] = {}
    for facet, category in map(_split, paths or ()):
        labels.setdefault(facet, []).append(category)
    filing = contributing.Filing(document, approve, reject, {**labels})
    filed = contributing.file_document(open_runtime(), collection, filing, local_actor())
    say(f"Applied {len(filed.verdicts):,} verdicts.")
    if as_json:
        print_json(filed)


@group.command()
def history(
    document: Document, collection: Collection = "default", as_json: AsJson = False
) -> None:
    """Show who said what about a document."""
    from facetry.service.collaboration.history import label_history

    entries = label_history(open_runtime(), collection, document)
    if as_json:
        print_json({"history": entries})
        return
    rows = (
        (e.id, local_time(e.at), e.who, e.verdict, e.facet, e.category, local_time(e.withdrawn_at))
        for e in entries
    )
    print_table(("id", "when", "who", "verdict", "facet", "category", "withdrawn"), rows)


@group.command()
def disputes(collection: Collection = "default", as_json: AsJson = False) -> None:
    """List the labels on which people disagree."""
    from facetry.service.collaboration.history import disputes

    found = disputes(open_runtime(), collection, limit=2**62).disputes
    if as_json:
        print_json({"disputes": found})
        return
    words = {True: "yes", False: "no", None: "unknown"}
    rows = (
        (d.document, d.facet, d.category, words[d.stands], ", ".join(d.yes), ", ".join(d.no))
        for d in found
    )
    print_table(("document", "facet", "category", "stands", "said yes", "said no"), rows)


@group.command()
def undo(
    document: Document,
    id: Annotated[str | None, typer.Option(help="From `history`. Default: your latest.")] = None,
    collection: Collection = "default",
) -> None:
    """Take back one verdict. What it replaced comes back."""
    from facetry.service.collaboration.history import withdraw_verdict

    withdraw_verdict(open_runtime(), collection, document, local_actor(), id)


@group.command()
def withdraw(
    person: Annotated[str, typer.Argument(metavar="PERSON")],
    since: Annotated[
        datetime,
        typer.Option(
            parser=datetime.fromisoformat,
            metavar="TIME",
            help="Such as 2026-03-01 or 2026-03-01T14:30. Local time, unless it names a zone.",
        ),
    ],
    yes: Yes = False,
    collection: Collection = "default",
) -> None:
    """Take back all of one person's verdicts since a time."""
    from facetry.service.collaboration.history import withdraw_since

    runtime = open_runtime()

    def run(dry_run: bool) -> int:
        start = since.astimezone() if 1970 < since.year < 9999 else since
        return withdraw_since(runtime, collection, person, start, local_actor(), dry_run=dry_run)

    confirm(lambda: f"Withdraw {run(dry_run=True):,} verdicts?", yes)
    say(f"Withdrew {run(dry_run=False):,} verdicts.")


def _split(path: str) -> tuple[str, str]:
    from facetry.domain.paths import split_facet

    facet, category = split_facet(path)
    if not category:
        raise typer.BadParameter(f"Name the facet and then the category, as in topic/{path}.")
    return facet, category


def _give(kind: str, document: str, path: str, collection: str) -> None:
    from facetry.domain.verdicts import parse_verdict
    from facetry.service.verdicts import judge

    facet, category = _split(path)
    raw = {"document": document, "facet": facet, "category": category, "verdict": kind}
    judge(open_runtime(), collection, [parse_verdict(raw)], local_actor())
