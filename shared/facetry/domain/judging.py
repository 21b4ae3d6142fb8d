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
    changes = dict.fromkeys(cleared, Label(None, "contradicted", stamp.who, stamp.at, 0))
    changes |= dict.fromkeys(direct, Label(value, "verdict", stamp.who, stamp.at, schema.last_id))
    replaced = {id: labels.get(id) for id in changes}
    labels.update(changes)
    return replaced


def withdraw(labelling: Labelling, at: int, replaced: Replaced) -> None:
    """Take back, in place, the verdict given at this time. What was decided since then stays."""
    for id, earlier in replaced.items():
        if (label := labelling.labels.get(id)) and label.at == at:
            if earlier:
                labelling.labels[id] = earlier
            else:
                del labelling.labels[id]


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
        if label.value is not None
        and (other := schema.current(id))
        and other != category
        and clashes(other, label.value)
    ]
