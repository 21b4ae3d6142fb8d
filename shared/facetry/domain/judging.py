"""How a verdict changes the labels of a document."""

from msgspec import Struct

from facetry.domain.labels import Label, Labelling
from facetry.domain.schema import Schema
from facetry.domain.verdicts import Kind

VALUES: dict[Kind, bool | None] = {"harden": True, "reject": False, "clear": None}
KINDS = {value: kind for kind, value in VALUES.items()}

Replaced = dict[int, Label | None]
"""The labels that a verdict overwrote, with None where there was none."""


class Stamp(Struct, frozen=True):
    who: str
    at: int


class Given(Struct):
    """A verdict in the history."""

    document: int
    at: int
    category: int
    verdict: Kind
    who: str
    suggested: bool
    """Whether the model was suggesting the category at the time."""
    replaced: Replaced
    withdrawn_at: int | None = None


def judge(
    labelling: Labelling, schema: Schema, category: int, kind: Kind, stamp: Stamp
) -> Replaced:
    """Apply a verdict in place, unless it would overturn one that is as new or newer."""
    value, labels = VALUES[kind], labelling.labels
    # A no must reach all that was merged into the category; a yes stands on its own.
    direct = (category,) if value else schema.members(category)
    cleared = contradicted(labelling, schema, category, value)
    touched = [labels[id] for id in (*schema.members(category), *cleared) if id in labels]
    if any(label.source != "document" and label.at >= stamp.at for label in touched):
        return {}
    if value is not False and (ancestors := schema.implied_yes(category)):
        if any(labelling.may_deny(schema, id) for id in ancestors):
            decisions = labelling.decide(schema)
            cleared += [id for id in ancestors if decisions.of(schema.categories[id]) is False]
        if value is None:
            # A withdrawal may bring back an older yes, whose implied no must not reach this one.
            cleared += [id for id in ancestors if id not in labels or _is_mark(labels[id])]
    changes = dict.fromkeys(cleared, Label(None, "contradicted", stamp.who, stamp.at, 0))
    changes |= dict.fromkeys(direct, Label(value, "verdict", stamp.who, stamp.at, schema.last_id))
    replaced = {id: labels.get(id) for id in changes}
    labels.update(changes)
    return replaced


def _is_mark(label: Label) -> bool:
    return label.source == "contradicted"


def contradicted(
    labelling: Labelling, schema: Schema, category: int, value: bool | None
) -> list[int]:
    """The stored labels on other categories that cannot stand beside this value."""
    labels, facet = labelling.labels, schema.facet_of(category)
    # A no on what was merged away decides nothing alone, and is kept for an undo.
    above = () if value is False else schema.implied_yes(category)
    noes = [id for id in above if id in labels and labels[id].value is False]
    if not value:
        rivals = [id for below in schema.implied_no(category) for id in schema.members(below)]
    elif facet.exclusive:
        rivals = [
            id
            for id in labels
            if schema.recorded[id].facet == facet.id
            and (other := schema.current(id)) not in (None, category)
            and other not in schema.descendants(category)
        ]
    else:
        rivals = []
    return noes + [id for id in rivals if id in labels and labels[id].value]
