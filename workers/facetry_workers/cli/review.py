"""What to label next, and which labels to look at again."""

from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
)
from facetry_workers.cli.evaluation import show_aims

if TYPE_CHECKING:
    from facetry.domain.results import Suggestion

app = typer.Typer()

Within = Annotated[
    str | None, typer.Argument(metavar="[PATH]", help="A facet, or a category: topic/sport.")
]

_TEXT_WIDTH = 120


@app.command()
def review(
    path: Within = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=500, help="How many.")] = 20,
    skip: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave this out.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Only those not shown before.")] = False,
    audit_share: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Drawn at random. Default: 0.1, or 0.5 for an unmet aim."),
    ] = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """List the documents to label next: those that would teach the most, and random audits."""
    from facetry.domain.fields import convert
    from facetry.service.quality.review import Request, next_to_label

    asked = {"path": path, "limit": limit, "skip": skip or (), "fresh": fresh}
    request = convert(asked | {"audit_share": audit_share}, Request)
    found = next_to_label(open_runtime(), collection, request, local_actor())
    if as_json:
        print_json(found)
        return
    rows = [
        (
            item.id,
            "audit" if item.audit else item.doubt,
            "\n".join(map(_scored, item.candidates[:3])),
            _opening(item.title, item.excerpt),
        )
        for item in found.items
    ]
    if rows:
        print_table(("document", "doubt", "likeliest", "text"), rows)
    else:
        say("No document is waiting for a label.")
    show_aims(found.aims)


@app.command()
def mistakes(
    path: Within = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many.")] = 20,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """List the labels that are probably mistakes. Harden a right one to take it off the list."""
    from facetry.service.quality.mistakes import probable_mistakes

    found = probable_mistakes(open_runtime(), collection, path, limit)
    if as_json:
        print_json(found)
        return
    rows = [
        (m.id, m.doubt, _scored(m.doubted), _scored(m.missing), _opening(m.title, m.excerpt))
        for m in found.mistakes
    ]
    if rows:
        print_table(
            ("document", "doubt", "labelled, but unlikely", "likely, but not", "text"), rows
        )
    else:
        say("The model disputes no label.")


def _scored(each: "Suggestion | None") -> str:
    return f"{each.facet}/{each.category} {each.confidence:.2f}" if each else ""


def _opening(title: str, excerpt: str) -> str:
    text = f"{title}: {excerpt}" if title else excerpt
    return text if len(text) <= _TEXT_WIDTH else f"{text[: _TEXT_WIDTH - 1]}…"
