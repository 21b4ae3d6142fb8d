"""Reading stored documents back."""

from collections.abc import Iterator
from typing import Any

from facetry.domain.errors import NotFound
from facetry.domain.fields import checked_id
from facetry.domain.records import NO_MODEL, WAITING, record_of, silence, still_valid
from facetry.domain.results import result_of
from facetry.service.live import live_in
from facetry.service.runtime import Runtime, View
from facetry.store import documents as document_store
from facetry.store.documents import Stored


def get_document(runtime: Runtime, name: str, id: str) -> dict[str, Any]:
    """The stored document, with the live model's answer."""
    with runtime.view(name) as view:
        row, schema = stored_row(view, id), view.schema
    live = live_in(runtime, view.collection)
    document, labelling = row.document(), row.labelling()
    (answer,) = live.score([document]).answers(schema, [labelling.decide(schema)])
    return record_of(document, labelling, schema, result_of(id, live.version, answer, schema))


def export(runtime: Runtime, name: str) -> Iterator[dict[str, Any]]:
    """Every stored document as of one moment, oldest first, with its stored suggestions."""
    with runtime.view(name) as view:
        for row in document_store.every(view.conn, view.collection):
            yield stored_record(view, row)


def stored_record(view: View, row: Stored) -> dict[str, Any]:
    schema, labelling = view.schema, row.labelling()
    if answer := row.answer():
        answer = still_valid(answer, schema, labelling.decide(schema))
    else:
        answer = silence(schema, WAITING if view.collection.model else NO_MODEL)
    result = result_of(row.id, row.model, answer, schema)
    return record_of(row.document(), labelling, schema, result)


def stored_row(view: View, id: str) -> Stored:
    row = document_store.by_ids(view.conn, view.collection.id, [checked_id(id)]).get(id)
    if row is None or row.text is None:
        raise NotFound(f"There is no document {id!r}.")
    return row
