"""Editing the schema, and walking edits back. Each is one transaction."""

from datetime import datetime

from msgspec import Struct

from facetry.domain.edits import Edit
from facetry.domain.errors import Conflict
from facetry.domain.people import Actor, Role
from facetry.domain.repair import Reversal, check_shape
from facetry.domain.schema import Schema
from facetry.domain.times import to_datetime
from facetry.service import reclassifying
from facetry.service.collaboration.proposing import propose
from facetry.service.encoding import require_say, with_checked_encoder
from facetry.service.runtime import Change, Runtime, View
from facetry.store import documents, schemas
from facetry.store.schemas import StoredEdit


class Outcome(Struct):
    summary: str
    version: int
    """Of the schema, afterwards."""
    changed: bool
    proposal: int | None = None
    """Set where the edit was not made, and waits for an editor."""


class PastEdit(Struct):
    number: int
    summary: str
    who: str
    at: datetime
    undone_by: str | None
    undone_at: datetime | None


def current_schema(runtime: Runtime, name: str) -> tuple[int, Schema]:
    """The schema and its version."""
    with runtime.view(name) as view:
        return view.collection.schema_version, view.schema


def apply_edit(
    runtime: Runtime, name: str, edit: Edit, actor: Actor, *, version: int | None = None
) -> Outcome:
    """Make the edit, or propose it on behalf of a contributor.

    With `version`, refuse it if the schema has changed since then.
    """
    actor.require(Role.CONTRIBUTOR)
    edit = with_checked_encoder(edit, actor)
    with runtime.change(name, create=True) as change:
        require_version(change, version)
        before, after, proposal = change.schema, edited(change.schema, edit), None
        if actor.role >= Role.EDITOR:
            commit_edit(change, after, str(edit), actor)
        elif Reversal.between(before, after) != Reversal():
            proposal = propose(change, edit, actor)
    changed = change.schema is not before
    return Outcome(str(edit), change.collection.schema_version, changed, proposal)


def edited(schema: Schema, edit: Edit) -> Schema:
    """The schema that the edit leads to, if that is a sound one."""
    check_shape(after := edit.apply(schema))
    return after


def require_version(view: View, version: int | None) -> None:
    if version not in (None, view.collection.schema_version):
        raise Conflict("The schema has changed since the preview. Look at the edit again.")


def commit_edit(change: Change, schema: Schema, summary: str, actor: Actor) -> None:
    """Make `schema` the collection's schema, as one edit that can be undone."""
    reversal = Reversal.between(change.schema, schema)
    if reversal != Reversal():
        check_shape(schema)
        _install(change, schema, actor)
        id = change.collection.id
        schemas.record_edit(change.conn, id, summary, actor.name, change.now, reversal)


def undo(runtime: Runtime, name: str, actor: Actor, *, version: int | None = None) -> PastEdit:
    """Take back the latest edit that still stands. Verdicts given since then are kept.

    If that hides labels, it takes the `version` of a preview, which has told of them.
    """
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        require_version(change, version)
        edit, schema = next_reversal(change, undoing=True)
        if version is None and (hidden := _hidden_labels(change, schema)):
            seen = change.collection.schema_version
            raise Conflict(
                f"Undoing {edit.summary!r} {hiding(hidden)}. "
                f"To go ahead, pass --if-version {seen} or ?version={seen}."
            )
        edit.undone_by, edit.undone_at = actor.name, change.now
        return _reverse(change, edit, schema, actor)


def redo(runtime: Runtime, name: str, actor: Actor, *, version: int | None = None) -> PastEdit:
    """Make again the edit that was undone last."""
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        require_version(change, version)
        edit, schema = next_reversal(change, undoing=False)
        edit.undone_by = edit.undone_at = None
        return _reverse(change, edit, schema, actor)


def next_reversal(view: View, *, undoing: bool) -> tuple[StoredEdit, Schema]:
    """The edit that an undo or a redo would take, and the schema that it would lead to."""
    find = schemas.next_to_undo if undoing else schemas.next_to_redo
    if (edit := find(view.conn, view.collection.id)) is None:
        raise Conflict(f"There is no edit to {'undo' if undoing else 'redo'}.")
    check_shape(schema := schemas.reversal_of(view.conn, edit).apply(view.schema))
    return edit, schema


def hiding(labels: int) -> str:
    counted = f"{labels:,} label{'s' * (labels != 1)}"
    return f"hides {counted}, which a redo can bring back only until the next edit"


def edit_history(runtime: Runtime, name: str, limit: int = 100) -> list[PastEdit]:
    """Newest first."""
    with runtime.view(name) as view:
        return list(map(_shown, schemas.history(view.conn, view.collection.id, limit)))


def _hidden_labels(view: View, after: Schema) -> int:
    """How many yes labels count today, and would not under the other schema."""
    before = view.schema
    gone = {id for id in before.recorded if before.current(id) and not after.current(id)}
    labellings = documents.labellings(view.conn, view.collection) if gone else ()
    return sum(
        id in gone for _, each in labellings for id, label in each.labels.items() if label.value
    )


def _reverse(change: Change, edit: StoredEdit, schema: Schema, actor: Actor) -> PastEdit:
    schemas.record_reversal(change.conn, edit, Reversal.between(change.schema, schema))
    _install(change, schema, actor)
    return _shown(edit)


def _install(change: Change, schema: Schema, actor: Actor) -> None:
    require_say(change.schema.options, schema.options, actor)
    change.set_schema(schema)
    behind = change.collection.reclassified != change.collection.model
    if behind and schema.options.reclassify == "at-once":
        reclassifying.mark_stale(change)


def _shown(edit: StoredEdit) -> PastEdit:
    undone_at = to_datetime(edit.undone_at) if edit.undone_at else None
    at = to_datetime(edit.at)
    return PastEdit(edit.number, edit.summary, edit.who, at, edit.undone_by, undone_at)
