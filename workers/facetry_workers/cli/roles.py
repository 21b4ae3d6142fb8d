"""The commands that keep running."""

import gc
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli._common import AnyCollection, Collection

if TYPE_CHECKING:
    from facetry.service.settings import Settings

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


class Queue(StrEnum):
    intake = "intake"
    background = "background"


@app.command()
def demo(
    once: Annotated[bool, typer.Option("--once", help="Stop after the tour.")] = False,
    port: Port = 0,
    collection: Collection = "default",
) -> None:
    """Take a tour on a sample collection, in a temporary folder."""
    from facetry_workers import demo

    demo.run(collection, port, keep_serving=not once and sys.stdout.isatty())


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000, collection: AnyCollection = None) -> None:
    """Run every role on this machine."""
    from facetry_workers import roles

    roles.serve(_start(), host, port)


@app.command()
def api(host: Host = "127.0.0.1", port: Port = 8000, collection: AnyCollection = None) -> None:
    """Run the HTTP API alone."""
    from facetry_workers import roles

    roles.api(_start(), host, port)


@app.command()
def worker(
    queue: Annotated[Queue | None, typer.Option(help="Only this queue.")] = None,
    collection: AnyCollection = None,
) -> None:
    """Run the Celery workers: one for intake, and one that learns and reclassifies."""
    from facetry_workers import roles

    roles.worker(_start(), queue)


@app.command()
def stream(
    reserve: Annotated[
        bool, typer.Option("--reserve", help="Take only what other consumers leave waiting.")
    ] = False,
    collection: AnyCollection = None,
) -> None:
    """Run one consumer of the Redis streams."""
    from facetry_workers import roles

    roles.stream(_start(), reserve=reserve)


@app.command()
def beat(collection: AnyCollection = None) -> None:
    """Run the scheduler. A second one is harmless."""
    from facetry_workers import roles

    roles.beat(_start())


def _start() -> "Settings":
    from facetry.service.settings import Settings
    from facetry_workers import logs

    gc.set_threshold(20_000)  # above what one batch allocates, yet garbage cannot pile up
    logs.configure()
    return Settings.from_environment()
