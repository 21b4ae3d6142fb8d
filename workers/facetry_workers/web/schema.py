"""Schema: the trees, edits with a preview, proposals, history, and reclassification."""

from typing import Annotated, Any, Literal, cast

from msgspec import Meta, json
from starlette.responses import Response

from facetry.domain.edits import Edit
from facetry.domain.errors import BadInput
from facetry.domain.fields import convert, decode_json
from facetry.domain.people import Role
from facetry.domain.vocabulary import Edition
from facetry.formats.vocabularies import read_uploaded_vocabulary
from facetry.service import reclassifying, schedule
from facetry.service.collaboration import edits, previews, proposals, tree
from facetry.service.collaboration.tree import SMALL_FACET
from facetry.service.exchange import vocabularies
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()

Direction = Literal["undo", "redo"]

_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("exclusive", "closed", "inherits", "grouping", "retired"), bool),
    **dict.fromkeys(("recall_weight", "precision_aim"), float),
    **dict.fromkeys(("description", "profile"), str),
}


@pages.get("schema")
def schema(visit: Visit) -> Response:
    path = visit.text("path")
    return visit.show(
        "schema.html",
        **_tree(visit, None),
        selected=tree.branch(*visit.at, path) if path else None,
        proposals=proposals.list_proposals(*visit.at, limit=50),
        history=edits.edit_history(*visit.at, 20),
        progress=schedule.reclassification(*visit.at),
    )


@pages.get("branches")
def branches(visit: Visit) -> Response:
    return visit.show("schema.html#branches", **_tree(visit, visit.text("below")))


@pages.post("preview", Role.CONTRIBUTOR)
def preview(visit: Visit) -> Response:
    edit = _edit_from_form(visit)
    confirmed = {"edit": json.encode(edit).decode()}
    return _confirmation(visit, previews.preview(*visit.at, edit), "edit", confirmed)


@pages.post("edit", Role.CONTRIBUTOR)
def apply_edit(visit: Visit) -> Response:
    edit: Edit = convert(decode_json(visit.text("edit"), "The edit"), cast(Any, Edit))
    outcome = edits.apply_edit(*visit.at, edit, visit.actor, version=visit.value("version", int))
    state = "Proposed" if outcome.proposal else "Done" if outcome.changed else "Nothing changed"
    back = visit.url("schema", path=tree.nearest(*visit.at, edit.path))
    return visit.go(back, f"{state}: {outcome.summary}.")


@pages.get("preview-reversal", Role.EDITOR)
def preview_reversal(visit: Visit) -> Response:
    direction = visit.required("direction", Direction)
    effect = previews.preview_reversal(*visit.at, undoing=direction == "undo")
    return _confirmation(visit, effect, "reverse", {"direction": direction})


@pages.post("reverse", Role.EDITOR)
def reverse(visit: Visit) -> Response:
    undoing = visit.required("direction", Direction) == "undo"
    step = edits.undo if undoing else edits.redo
    edit = step(*visit.at, visit.actor, version=visit.value("version", int))
    return visit.go(visit.url("schema"), f"{'Undone' if undoing else 'Redone'}: {edit.summary}.")


@pages.get("preview-proposal", Role.EDITOR)
def preview_proposal(visit: Visit) -> Response:
    number = visit.required("number", int)
    effect = previews.preview_proposal(*visit.at, number)
    return _confirmation(visit, effect, "accept", {"number": number})


@pages.post("accept", Role.EDITOR)
def accept(visit: Visit) -> Response:
    number, version = visit.required("number", int), visit.value("version", int)
    accepted = proposals.accept(*visit.at, number, visit.actor, version=version)
    return visit.go(visit.url("schema"), f"Accepted: {accepted.summary}.")


@pages.post("decline", Role.CONTRIBUTOR)
def decline(visit: Visit) -> Response:
    number = visit.required("number", int)
    declined = proposals.decline(*visit.at, number, visit.actor, visit.text("reason"))
    return visit.go(visit.url("schema"), f"Declined: {declined.summary}.")


@pages.post("vocabulary", Role.EDITOR)
def import_vocabulary(visit: Visit) -> Response:
    if len(files := visit.files()) != 1:
        raise BadInput("Choose one file.")
    concepts = read_uploaded_vocabulary(files[0].filename or "", files[0].file)
    edition = Edition(visit.text("facet"), concepts, visit.text("language").strip() or None)
    vocabularies.import_vocabulary(*visit.at, edition, visit.actor)
    return visit.go(visit.url("schema"), f"Done: {edition}.")


@pages.get("reclassification")
def reclassification(visit: Visit) -> Response:
    return visit.show("schema.html#progress", progress=schedule.reclassification(*visit.at))


@pages.post("reclassification", Role.EDITOR)
def reclassify(visit: Visit) -> Response:
    reclassifying.request(*visit.at, visit.actor)
    return reclassification(visit)


def _tree(visit: Visit, below: str | None) -> dict[str, Any]:
    start = visit.value("start", Annotated[int, Meta(ge=0)], 0)
    return {
        "below": below,
        "start": start,
        "level": lambda path, start=0: tree.level(*visit.at, path, start),
        "small": SMALL_FACET,
    }


def _edit_from_form(visit: Visit) -> Edit:
    kind, path = visit.text("edit"), visit.text("path")
    fields: dict[str, object] = {"edit": kind, "path": path}
    if kind == "add":
        fields["path"] = "/".join(filter(None, (path, visit.required("name", str))))
    elif kind == "split":
        fields["names"] = visit.lines("names")
    elif kind == "set":
        fields["settings"] = _changed_settings(visit, path)
    else:
        fields |= {key: visit.text(key) for key in ("name", "parent", "into") if visit.text(key)}
    edit: Edit = convert(fields, cast(Any, Edit))
    return edit


def _changed_settings(visit: Visit, path: str) -> dict[str, object]:
    node = tree.branch(*visit.at, path).node
    given = {key: visit.value(key, _SETTINGS[key]) for key in _SETTINGS if key in visit.values}
    if "other_names" in visit.values:
        given["other_names"] = tuple(visit.lines("other_names"))
    given["description"] = given.get("description") or ""
    if changed := {key: value for key, value in given.items() if value != getattr(node, key, None)}:
        return changed
    raise BadInput("No setting is changed.")


def _confirmation(
    visit: Visit, effect: previews.Preview, action: str, fields: dict[str, Any]
) -> Response:
    return visit.show("preview.html#preview", effect=effect, action=action, fields=fields)
