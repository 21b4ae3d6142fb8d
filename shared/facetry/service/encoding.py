"""Choosing a collection's sentence encoder, and storing its vectors."""

from collections.abc import Iterable, Iterator
from itertools import islice

from facetry.domain.edits import Edit, Set
from facetry.domain.errors import Forbidden
from facetry.domain.people import Actor
from facetry.domain.schema import Options, Schema
from facetry.service.runtime import Runtime, View
from facetry.store import vectors
from facetry.store.documents import Stored

_BATCH = 256


def with_checked_encoder(edit: Edit, actor: Actor) -> Edit:
    """Loads any encoder that the edit sets. That may be a download, so hold no transaction."""
    if not (isinstance(edit, Set) and not edit.path and "encoder" in edit.settings):
        return edit
    chosen = edit.apply(Schema()).options
    require_say(Options(), chosen, actor)
    if chosen.encoder is None:
        return edit
    from facetry.text.encoder import checked_encoder

    return Set(edit.path, edit.settings | {"encoder": checked_encoder(chosen.encoder)})


def require_say(before: Options, after: Options, actor: Actor) -> None:
    if after.encoder not in (None, before.encoder) and not actor.runs_installation:
        raise Forbidden(
            "An encoder is a folder or a download on the server, so setting one needs the "
            "installation's admin token, or `facetry schema set --encoder` on the server."
        )


def encoded(runtime: Runtime, view: View, rows: Iterable[Stored]) -> Iterator[Stored]:
    """The rows, with the vectors of the collection's encoder if it has one.

    New ones are stored a batch at a time, so work that is cut short is not done again. Never call
    this within a write transaction.
    """
    options, rows = view.schema.options, iter(rows)
    if not options.encoder:
        yield from rows
        return
    from facetry.text.encoder import load_encoder

    encoder = load_encoder(options.encoder)
    while batch := list(islice(rows, _BATCH)):
        alive = [row for row in batch if row.text is not None]
        documents, fresh = [row.document() for row in alive], []
        encoder.vectors(documents, options.learn_from)
        for row, document in zip(alive, documents, strict=True):
            if row.vector != document.vector:
                row.vector = document.vector
                fresh.append(row)
        if fresh:
            with runtime.change(view.collection.name) as change:
                vectors.save(change.conn, fresh)
        yield from batch
