"""Verdicts from the command line."""

from typing import Annotated

import typer

from facetry.domain.errors import BadInput
from facetry_workers.cli._common import Collection, local_actor, open_runtime, say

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


def _give(kind: str, document: str, path: str, collection: str) -> None:
    from facetry.domain.paths import split_facet
    from facetry.domain.verdicts import parse_verdict
    from facetry.service.verdicts import judge

    facet, category = split_facet(path)
    if not category:
        raise typer.BadParameter(f"Name the facet and then the category, as in topic/{path}.")
    raw = {"document": document, "facet": facet, "category": category, "verdict": kind}
    judge(open_runtime(), collection, [parse_verdict(raw)], local_actor())
