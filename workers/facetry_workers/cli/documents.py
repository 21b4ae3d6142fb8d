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
from facetry_workers.cli._reading import (
    DryRun,
    Output,
    ReadOptions,
    progress,
    reading,
    written_format,
)

if TYPE_CHECKING:
    from facetry.domain.results import Result
    from facetry.formats.documents import Record
    from facetry.service.exchange.importing import ImportReport

app = typer.Typer()

SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out bad records.")]


@app.command("import")
@reading
def import_(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, or -.")],
    options: ReadOptions,
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    overrule: Annotated[bool, typer.Option("--overrule", help="Let labels beat verdicts.")] = False,
    accept_suggestions: Annotated[
        bool,
        typer.Option("--accept-suggestions", help="Take suggestions where labels are missing."),
    ] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Check the files, then store their documents."""
    from msgspec.structs import replace

    from facetry.formats.documents import read_documents
    from facetry.service.exchange.importing import import_records, with_facets

    runtime = open_runtime()
    options = with_facets(
        runtime, collection, replace(options, accept_suggestions=accept_suggestions)
    )
    report = import_records(
        runtime,
        collection,
        progress(read_documents(files, options), "Reading"),
        local_actor(),
        skip_bad=skip_bad,
        overrule=overrule,
        dry_run=dry_run,
        track=lambda documents, total: progress(documents, "Storing", total),
    )
    if as_json:
        print_json(report)
    for line in _account(report, dry_run):
        show(line) if dry_run and not as_json else say(line)
    if report.skipped and not skip_bad:
        raise typer.Exit(1)


@app.command()
@reading
def suggest(
    options: ReadOptions,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...")] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text to classify.")] = None,
    top: Annotated[int, typer.Option(min=0, help="Also list the N likeliest per facet.")] = 0,
    output: Output = None,
    skip_bad: SkipBad = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Suggest categories, and store nothing. --output takes .xlsx, .csv, .tsv or .jsonl."""
    from itertools import chain

    from msgspec.structs import replace

    from facetry.formats.documents import read_documents, read_texts
    from facetry.formats.exports import EXPORT_FORMATS, output_file, write_results
    from facetry.service.exchange.importing import suggest_records

    if not files and text is None:
        raise typer.BadParameter("Give a FILE, or --text.")
    format = written_format(output, None, EXPORT_FORMATS)
    read = read_documents(files or [], replace(options, ignore_labels=True))
    records = chain(_without_bad(read) if skip_bad else read, read_texts(text or []))
    answered = suggest_records(open_runtime(), collection, records, top)
    if output or as_json:
        with output_file(output) as file:
            write_results(progress(answered, "Suggesting", beside_output=not output), file, format)
    else:
        for _, result in progress(answered, "Suggesting", beside_output=True):
            show(describe(result))


@app.command()
def export(
    output: Output = None,
    format: Annotated[str | None, typer.Option(help="jsonl, csv, tsv or xlsx.")] = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Write the stored documents, as JSON Lines or as a table. `import` reads both back."""
    from facetry.formats.exports import EXPORT_FORMATS, output_file, write_documents
    from facetry.service import reading

    format = written_format(output, "jsonl" if as_json else format, EXPORT_FORMATS)
    stored = reading.export(open_runtime(), collection)
    with output_file(output) as file:
        write_documents(progress(stored, "Exporting", beside_output=not output), file, format)


@app.command()
def delete(
    ids: Annotated[list[str], typer.Argument(metavar="DOCUMENT...")],
    collection: Collection = "default",
) -> None:
    """Delete documents, with their labels and suggestions."""
    from facetry.domain.errors import NotFound
    from facetry.domain.fields import checked_id
    from facetry.service import intake
    from facetry.service.search import indexing

    runtime = open_runtime()
    deleted = intake.delete(runtime, collection, list(map(checked_id, ids)), local_actor())
    indexing.purge(runtime, collection)  # there may be no server to do it
    say(f"Deleted {len(deleted):,} documents.")
    if missing := sorted(set(ids) - set(deleted)):
        raise NotFound(f"There is no document {', '.join(map(repr, missing))}.")


def describe(result: "Result") -> str:
    lines = [result.id]
    lines += [f"  {s.confidence:4.0%}  {s.facet}/{s.category}" for s in result.suggestions]
    lines += [f"     –  {facet}: {reason}" for facet, reason in result.abstained.items()]
    lines += [f"  ({c.confidence:.0%} {c.facet}/{c.category})" for c in result.candidates or ()]
    return "\n".join(lines if len(lines) > 1 else [*lines, "     –  there is no facet yet"])


def _without_bad(records: Iterable["Record"]) -> Iterator["Record"]:
    for record in records:
        if record.error:
            say(str(record.error))
        else:
            yield record


def _account(report: "ImportReport", dry_run: bool) -> Iterator[str]:
    for file in report.files:
        # Only in a table is there something that may have been taken for something else.
        if dry_run or file.read_as.keys() & {"text", "title"}:
            yield f"{file.name}: " + "; ".join(map(": ".join, file.read_as.items()))
        yield from (f"{file.name}: {note}" for note in file.notes)
    for document in report.sample:
        yield f"  id {document.id}: {' '.join(f'{document.title} {document.text}'.split())[:80]}"
        for facet, paths in (document.labels or {}).items():
            yield f"    {facet}: {'; '.join(paths) or '(none)'}"
    yield from (*report.errors, *report.duplicates, *report.warnings)
    counts = {
        "new categories": report.new_categories,
        "merged as duplicates": report.merged,
        "left out as empty": report.empty,
        "skipped as bad": report.skipped,
    }
    details = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    noun = "document" if report.documents == 1 else "documents"
    yield f"{'Would import' if dry_run else 'Imported'} {report.documents:,} {noun}{details}."
