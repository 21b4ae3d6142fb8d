"""`facetry similar`, `facetry duplicates` and `facetry propose`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
)
from facetry_workers.cli._filters import (
    HIT_HEADER,
    Categories,
    Metadata,
    Unfiled,
    filter_of,
    hit_cells,
)
from facetry_workers.cli._reports import Report, write_file

if TYPE_CHECKING:
    from facetry.service.search.discovery import Grouping
    from facetry.service.search.similarity import Neighbour, Subject

app = typer.Typer()

Document = Annotated[str | None, Argument(metavar="[DOCUMENT]", help="A stored document's id.")]
Text = Annotated[str | None, Option(help="A text that is not stored.")]


@app.command()
def similar(
    document: Document = None,
    text: Text = None,
    categories: Categories = None,
    unfiled: Unfiled = None,
    metadata: Metadata = None,
    limit: int = 10,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """List the documents that are most like a stored one, or like a text."""
    from facetry.service.search.similarity import similar

    subject, filter = _subject(document, text), filter_of(categories, unfiled, metadata)
    found = similar(open_runtime(), collection, subject, local_actor(), filter=filter, limit=limit)
    _print_neighbours(found, as_json)


@app.command()
def duplicates(
    document: Document = None,
    text: Text = None,
    threshold: Annotated[float, Option(help="The share of word pairs in common.")] = 0.8,
    categories: Categories = None,
    unfiled: Unfiled = None,
    metadata: Metadata = None,
    limit: int = 20,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """List the near-duplicates of a document or a text, or else all groups of them."""
    from facetry.insight.compare import listed
    from facetry.service.search.similarity import duplicate_groups, duplicates_of

    runtime, actor, filter = open_runtime(), local_actor(), filter_of(categories, unfiled, metadata)
    if document is not None or text is not None:
        subject = _subject(document, text)
        copies = duplicates_of(
            runtime, collection, subject, actor, filter=filter, limit=limit, threshold=threshold
        )
        _print_neighbours(copies, as_json)
        return
    found = duplicate_groups(
        runtime, collection, actor, filter=filter, limit=limit, threshold=threshold
    )
    if as_json:
        print_json(found)
        return
    if found.groups:
        rows = ([g.similarity, listed(g.ids), hit_cells(g.first)[-1]] for g in found.groups)
        print_table(["Similarity", "Documents", "Text"], rows)
    say(f"{len(found.groups):,} of {found.total:,} groups of near-duplicates.")


@app.command()
def propose(
    categories: Categories = None,
    unfiled: Unfiled = None,
    metadata: Metadata = None,
    groups: Annotated[int | None, Option(help="At most this many. Default: as found.")] = None,
    examples: Annotated[int, Option(help="Of each group.")] = 10,
    report: Report = None,
    accept: Annotated[str | None, Option(metavar="KEY", help="Make a category of a group.")] = None,
    path: Annotated[str | None, Option("--as", metavar="PATH", help="The new category.")] = None,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Propose categories: group all documents, a facet's unfiled ones, or one category's."""
    from facetry.service.search.discovery import accept_group, grouping_report, propose_groups

    if (accept is None) != (path is None):
        raise typer.BadParameter("--accept and --as go together.")
    runtime, actor, filter = open_runtime(), local_actor(), filter_of(categories, unfiled, metadata)
    grouping = propose_groups(runtime, collection, filter, actor, groups=groups, examples=examples)
    if report:
        write_file(report, grouping_report(grouping))
    if accept is not None and path is not None:
        ids = [example.id for example in grouping.group(accept).examples]
        accept_group(runtime, collection, path, ids, actor)
        say(f"Added {path}, with {len(ids)} examples.")
        if as_json:
            print_json({"path": path, "examples": ids})
    elif as_json:
        print_json(grouping)
    else:
        _print_groups(grouping)


def _subject(document: str | None, text: str | None) -> "Subject":
    from facetry.domain.documents import parse_document

    if (document is None) == (text is None):
        raise typer.BadParameter("Give either a document's id or --text.")
    return parse_document({"text": text}) if document is None else document


def _print_neighbours(found: list["Neighbour"], as_json: bool) -> None:
    if as_json:
        print_json({"neighbours": found})
    elif found:
        rows = ([neighbour.similarity, *hit_cells(neighbour.document)] for neighbour in found)
        print_table(["Similarity", *HIT_HEADER], rows)
    else:
        say("There are none.")


def _print_groups(grouping: "Grouping") -> None:
    if grouping.groups:
        rows = (
            [g.key, g.size, g.cohesion, ", ".join(g.terms), g.examples[0].id]
            for g in grouping.groups
        )
        print_table(["Key", "Size", "Cohesion", "Telling terms", "Most typical"], rows)
    say(f"Examined {grouping.examined:,} of {grouping.documents:,} documents.")
    if grouping.groups:
        say("Read the examples with --report FILE. Then add: --accept KEY --as FACET/NAME")
    else:
        say("They form no groups.")
