"""An operator's commands. They concern the whole installation."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli._asking import Yes, confirm, local_time
from facetry_workers.cli._common import (
    AnyCollection,
    AsJson,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
    show,
)

if TYPE_CHECKING:
    from facetry.service.running.backups import Copied

app = typer.Typer()
group = typer.Typer(help="Entries and tasks that could not be processed.", no_args_is_help=True)
app.add_typer(group, name="dead")

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `dead list` shows.")]
Every = Annotated[bool, typer.Option("--all", help="Every dead letter.")]


@app.command()
def doctor(as_json: AsJson = False, collection: AnyCollection = None) -> None:
    """Name each wrong setting and its remedy. Exits 1 on a failure, but not on a warning."""
    from facetry.service.running.doctor import examine

    findings = examine(os.environ)
    if as_json:
        print_json(findings)
    else:
        show("\n".join(f"{f.level:8}{f.subject}: {f.message}" for f in findings))
    raise typer.Exit(any(finding.level == "failure" for finding in findings))


@app.command()
def overview(as_json: AsJson = False, collection: AnyCollection = None) -> None:
    """Show backlogs, roles, throughput and the last learning cycles."""
    from facetry.service.running import operations

    seen = operations.overview(open_runtime(), local_actor())
    if as_json:
        print_json(seen)
        return
    rows = (
        (
            a.status.collection,
            a.status.documents,
            a.documents_last_minute,
            a.status.pending + a.status.stale,
            a.status.model,
            local_time(a.last_cycle.at if a.last_cycle else None),
            a.status.failure,
        )
        for a in seen.collections
    )
    header = "collection", "documents", "last minute", "to classify", "model", "learned", "failure"
    print_table(header, rows)
    for backlog in seen.backlogs:
        age = f", the oldest for {backlog.oldest_seconds:.0f} s" if backlog.oldest_seconds else ""
        show(f"{backlog.queue}: {backlog.waiting:,} waiting{age}")
    for state in seen.roles:
        show(f"{state.role}: {'at work' if state.at_work else 'not running'}")
    show("\n".join(seen.outages) or f"Dead letters: {seen.dead_letters:,}")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.")],
    replace: Annotated[bool, typer.Option("--replace", help="Even if FILE exists.")] = False,
    as_json: AsJson = False,
    collection: AnyCollection = None,
) -> None:
    """Write every collection, with its history, people and models, to one file."""
    from facetry.service.running.backups import back_up

    _report("Backed up", back_up(open_runtime(), file, local_actor(), replace=replace), as_json)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `backup` wrote.")],
    as_json: AsJson = False,
    collection: AnyCollection = None,
) -> None:
    """Fill an empty installation from a backup, whichever database that came from."""
    from facetry.service.running import backups

    _report("Restored", backups.restore(open_runtime(), file, local_actor()), as_json)


@group.command("list")
def list_letters(
    after: Annotated[str | None, typer.Option(metavar="ID", help="Go on after this one.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="At most so many.")] = 50,
    as_json: AsJson = False,
    collection: AnyCollection = None,
) -> None:
    """List dead letters, oldest first."""
    from facetry.service.running import dead_letters

    page = dead_letters.listed(open_runtime(), local_actor(), after=after, limit=limit)
    if as_json:
        print_json(page)
        return
    if page.letters:
        rows = ((d.id, local_time(d.at), d.stream, d.error) for d in page.letters)
        print_table(("id", "time", "from", "error"), rows)
    say(f"Dead letters: {page.total:,}." + (f" For more: --after {page.next}" if page.next else ""))


@group.command("show")
def show_letter(
    id: Annotated[str, typer.Argument(metavar="ID")],
    as_json: Annotated[bool, typer.Option("--json", help="No effect.")] = True,
    collection: AnyCollection = None,
) -> None:
    """Print one dead letter whole, as JSON."""
    from facetry.service.running import dead_letters

    print_json(dead_letters.get(open_runtime(), id, local_actor()))


@group.command()
def retry(ids: Ids = None, every: Every = False, collection: AnyCollection = None) -> None:
    """Queue dead letters again. Each counts from when it was first sent."""
    from facetry.service.running import dead_letters

    chosen = _chosen(ids, every)
    say(f"Queued again: {dead_letters.retry(open_runtime(), chosen, local_actor()):,}")


@group.command()
def drop(
    ids: Ids = None, every: Every = False, yes: Yes = False, collection: AnyCollection = None
) -> None:
    """Delete dead letters for good."""
    from facetry.service.running import dead_letters

    chosen, runtime = _chosen(ids, every), open_runtime()
    confirm(lambda: f"Drop all {dead_letters.count(runtime):,} dead letters?", yes or not every)
    say(f"Dropped: {dead_letters.drop(runtime, chosen, local_actor()):,}")


def _chosen(ids: list[str] | None, every: bool) -> list[str] | None:
    if bool(ids) == every:
        raise typer.BadParameter("Give either ids or --all.")
    return ids or None


def _report(done: str, copied: "Copied", as_json: bool) -> None:
    if as_json:
        print_json(copied)
    else:
        say(f"{done}. Collections: {copied.collections:,}. Documents: {copied.documents:,}.")
