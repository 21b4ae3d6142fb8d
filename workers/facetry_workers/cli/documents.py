"""Documents in and out: import, suggest, export and delete."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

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
from facetry_workers.cli._reading import ReadOptions, progress, reading

if TYPE_CHECKING:
    from facetry.domain.documents import Document
    from facetry.domain.results import Result
    from facetry.formats.documents import Record

app = typer.Typer()


@app.command("import")
@reading
def import_(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, or -.")],
    options: ReadOptions,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Leave out bad records.")] = False,
    overrule: Annotated[bool, typer.Option("--overrule", help="Let labels beat verdicts.")] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Check the files, then store their documents."""
    from facetry.formats.documents import read_documents
    from facetry.service.importing import import_records

    records = progress(read_documents(files, options), "Reading")
    report = import_records(
        open_runtime(), collection, records, local_actor(), skip_bad=skip_bad, overrule=overrule
    )
    for problem in (*report.errors, *report.warnings):
        say(problem)
    say(f"Imported {report.documents:,} documents, and skipped {report.skipped:,}.")
    if as_json:
        print_json(report)


@app.command()
@reading
def suggest(
    options: ReadOptions,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text to classify.")] = None,
    top: Annotated[int, typer.Option(min=0, help="Also list the N likeliest per facet.")] = 0,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Suggest categories, and store nothing."""
    from itertools import chain

    from facetry.domain.documents import parse_document
    from facetry.formats.documents import read_documents
    from facetry.service import intake
    from facetry.service.importing import in_batches

    if not files and text is None:
        raise typer.BadParameter("Give a FILE, or --text.")
    runtime = open_runtime()
    typed = [parse_document({"text": one}) for one in text or ()]
    for batch in in_batches(chain(_documents(read_documents(files or [], options)), typed)):
        for result in intake.suggest(runtime, collection, batch, top):
            print_json(result) if as_json else show(describe(result))


@app.command()
def export(collection: Collection = "default", as_json: AsJson = True) -> None:
    """Print the stored documents as JSON Lines, which `import` reads back."""
    from facetry.service import reading

    for record in reading.export(open_runtime(), collection):
        print_json(record)


@app.command()
def delete(
    ids: Annotated[list[str], typer.Argument(metavar="DOCUMENT...")],
    collection: Collection = "default",
) -> None:
    """Delete documents, with their labels and suggestions."""
    from facetry.domain.errors import NotFound
    from facetry.domain.fields import checked_id
    from facetry.service import intake

    deleted = intake.delete(open_runtime(), collection, list(map(checked_id, ids)), local_actor())
    say(f"Deleted {len(deleted):,} documents.")
    if missing := sorted(set(ids) - set(deleted)):
        raise NotFound(f"There is no document {', '.join(map(repr, missing))}.")


def describe(result: "Result") -> str:
    lines = [result.id]
    lines += [f"  {s.confidence:4.0%}  {s.facet}/{s.category}" for s in result.suggestions]
    lines += [f"     –  {facet}: {reason}" for facet, reason in result.abstained.items()]
    lines += [f"  ({c.confidence:.0%} {c.facet}/{c.category})" for c in result.candidates or ()]
    return "\n".join(lines if len(lines) > 1 else [*lines, "     –  there is no facet yet"])


def _documents(records: Iterable["Record"]) -> Iterator["Document"]:
    for record in records:
        if record.error:
            raise record.error
        if record.document is not None:
            yield record.document
