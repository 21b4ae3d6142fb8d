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
    facet = schema.facet_of(category)

    def clashes(other: int, held: bool) -> bool:
        if not held:
            return value is not False and other in schema.implied_yes(category)
        if not value:
            return other in schema.implied_no(category)
        in_facet = schema.categories[other].facet == facet.id
        return bool(facet.exclusive) and in_facet and other not in schema.descendants(category)

    return [
        id
        for id, label in labelling.labels.items()
        # A no on what was merged away decides nothing alone, and is kept for an undo.
        if (label.value or (label.value is False and id in schema.categories))
        and (other := schema.current(id))
        and other != category
        and clashes(other, label.value)
    ]
