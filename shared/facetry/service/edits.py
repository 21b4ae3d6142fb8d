"""Editing the schema, and walking edits back. Each is one transaction."""

from facetry.domain.edits import Edit
from facetry.domain.errors import Conflict
from facetry.domain.people import Actor, Role
from facetry.domain.repair import Reversal, check_shape
from facetry.domain.schema import Schema
from facetry.service.runtime import Change, Runtime
from facetry.store import schemas
from facetry.store.schemas import PastEdit


def current_schema(runtime: Runtime, name: str) -> tuple[int, Schema]:
    """The schema and its version."""
    with runtime.view(name) as view:
        return view.collection.schema_version, view.schema


def apply_edit(
    runtime: Runtime, name: str, edit: Edit, actor: Actor, *, version: int | None = None
) -> None:
    """Apply the edit. With `version`, refuse it if the schema has changed since then."""
    actor.require(Role.EDITOR)
    with runtime.change(name, create=True) as change:
        if version not in (None, change.collection.schema_version):
            raise Conflict("The schema has changed since the preview. Look at the edit again.")
        commit_edit(change, edit.apply(change.schema), str(edit), actor)


def commit_edit(change: Change, schema: Schema, summary: str, actor: Actor) -> None:
    """Make `schema` the collection's schema, as one edit that can be undone."""
    reversal = Reversal.between(change.schema, schema)
    if reversal != Reversal():
        check_shape(schema)
        change.set_schema(schema)
        id = change.collection.id
        schemas.record_edit(change.conn, id, summary, actor.name, change.now, reversal)


def undo(runtime: Runtime, name: str, actor: Actor) -> PastEdit:
    """Take back the latest edit that still stands. Verdicts given since then are kept."""
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        edit = schemas.next_to_undo(change.conn, change.collection.id)
        if edit is None:
            raise Conflict("There is no edit to undo.")
        edit.undone_by, edit.undone_at = actor.name, change.now
        _reverse(change, edit)
    return edit


def redo(runtime: Runtime, name: str, actor: Actor) -> PastEdit:
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        edit = schemas.next_to_redo(change.conn, change.collection.id)
        if edit is None:
            raise Conflict("There is no undone edit to redo.")
        edit.undone_by = edit.undone_at = None
        _reverse(change, edit)
    return edit


def edit_history(runtime: Runtime, name: str, limit: int = 100) -> list[PastEdit]:
    with runtime.view(name) as view:
        return schemas.history(view.conn, view.collection.id, limit)


def _reverse(change: Change, edit: PastEdit) -> None:
    schema = schemas.reversal_of(change.conn, edit).apply(change.schema)
    check_shape(schema)
    schemas.record_reversal(change.conn, edit, Reversal.between(change.schema, schema))
    change.set_schema(schema)
