"""Training, reclassification and the status."""

from typing import Annotated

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
from facetry_workers.cli._reading import progress

app = typer.Typer()


@app.command()
def train(
    full: Annotated[bool, typer.Option("--full", help="Start from nothing.")] = False,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Learn what has changed, publish a model, and reclassify."""
    from facetry.service import schedule
    from facetry.service.status import status

    runtime = open_runtime()
    for _ in progress(schedule.train(runtime, collection, full=full), "Training"):
        pass
    now = status(runtime, collection)
    say(f"Model {now.model} is live." if now.model else "No model: label some documents first.")
    if as_json:
        print_json(now)


@app.command()
def reclassify(
    days: Annotated[float | None, typer.Option(min=0, help="Only the last N days.")] = None,
    collection: Collection = "default",
) -> None:
    """Bring the stored suggestions up to the live model, whatever the collection's setting."""
    from facetry.service import reclassifying

    reclassifying.request(open_runtime(), collection, local_actor(), days)
    train(collection=collection)


@app.command()
def status(collection: Collection = "default", as_json: AsJson = False) -> None:
    """Show how many documents there are, and what is left to do."""
    from msgspec.structs import asdict

    from facetry.service.status import status

    now = status(open_runtime(), collection)
    if as_json:
        print_json(now)
        return
    for key, value in asdict(now).items():
        if key != "facets":
            show(f"{key.replace('_', ' '):20}{'–' if value is None else value}")
    for name, facet in now.facets.items():
        kind = "exclusive" if facet.exclusive else "multi-label"
        source = " (inferred)" if facet.inferred else ""
        show(f"{'facet':20}{name}: {facet.categories:,} categories, {kind}{source}")
