"""Runs `facetry` with the given arguments again and again. The text "poison" kills it."""

import os
import signal

from facetry.learn import model
from facetry.service import intake
from facetry_workers import cli
from facetry_workers.stream import streams


def submit_or_die(runtime, name, documents, *more, submit=intake.submit, **options):
    if any(document.text == "poison" for document in documents):
        os.kill(os.getpid(), signal.SIGKILL)
    return submit(runtime, name, documents, *more, **options)


if __name__ == "__main__":
    intake.submit, streams.ABANDONED_MS = submit_or_die, 300
    cli.build_app()
    model.warm_up()
    while child := os.fork():  # quicker than a new interpreter
        os.waitpid(child, 0)
    cli.main()
