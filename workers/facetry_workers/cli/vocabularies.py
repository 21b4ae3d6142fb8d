"""Vocabularies in and out: `schema import` and `schema export`."""

from typing import Annotated

import typer

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    say,
)
from facetry_workers.cli._reading import DryRun, Output, ReadOptions, reading_tables, written_format
from facetry_workers.cli.schema import group

app = typer.Typer()


@group.command("import")
@reading_tables
def import_vocabulary(
    file: Annotated[str, typer.Argument(metavar="FILE", help="SKOS or a table, or -.")],
    facet: Annotated[str, typer.Option(help="The facet to fill or to update.")],
    options: ReadOptions,
    language: Annotated[str | None, typer.Option(help="The language of the names.")] = None,
    closed: Annotated[
        bool | None, typer.Option("--closed/--open", help="Whether labels may add categories.")
    ] = None,
    keep_missing: Annotated[
        bool, typer.Option("--keep-missing", help="Do not retire concepts that the file lacks.")
    ] = False,
    dry_run: DryRun = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Load a vocabulary, or a newer edition of it. `schema undo` takes it back."""
    from msgspec.structs import asdict

    from facetry.domain.vocabulary import Edition
    from facetry.formats.vocabularies import read_vocabulary
    from facetry.service.exchange import vocabularies

    edition = Edition(facet, read_vocabulary(file, options), language, closed, keep_missing)
    changes = vocabularies.import_vocabulary(
        open_runtime(), collection, edition, local_actor(), dry_run=dry_run
    )
    counts = [f"{n:,} {what}" for what, n in asdict(changes).items() if n and what != "categories"]
    verb = "would have" if dry_run else "has"
    say(f"{facet} {verb} {changes.categories:,} categories: {', '.join(counts) or 'no change'}.")
    if as_json:
        print_json(changes)


@group.command("export")
def export_vocabulary(
    facet: Annotated[str | None, typer.Option(help="Needed if there are several.")] = None,
    output: Output = None,
    format: Annotated[
        str | None, typer.Option(help="ttl, rdf, nt or jsonld (all SKOS); csv, tsv or xlsx.")
    ] = None,
    base_uri: Annotated[str | None, typer.Option(help="For categories without a URI.")] = None,
    collection: Collection = "default",
) -> None:
    """Write a facet as SKOS or as a table."""
    from facetry.formats.exports import output_file
    from facetry.formats.vocabularies import VOCABULARY_FORMATS
    from facetry.service.collaboration.edits import current_schema
    from facetry.service.exchange import vocabularies

    format, runtime = written_format(output, format, VOCABULARY_FORMATS), open_runtime()
    if facet is None:
        names = [one.name for one in current_schema(runtime, collection)[1].facets.values()]
        if len(names) != 1:
            raise typer.BadParameter(f"Name a --facet: {', '.join(names) or 'there is none yet'}.")
        facet = names[0]
    with output_file(output) as file:
        vocabularies.export_vocabulary(runtime, collection, facet, file, format, base_uri)
