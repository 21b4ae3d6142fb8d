"""Keeping a schema whole after an edit, and taking an edit back."""

from collections.abc import Container, Iterator
from itertools import count
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from facetry.domain.errors import Conflict, TooLarge
from facetry.domain.limits import MAX_DEPTH
from facetry.domain.paths import fold
from facetry.domain.schema import Category, Facet, Node, Options, Place, Schema

Effect = Literal["none", "thresholds", "learning"]
"""What a change of the schema asks of the learner."""

_WORDING = {"name", "former_names", "former_places", "uri", "notation", "closed"}
_WORDING |= {"reclassify", "reclassify_days", "expire_days"}
_TUNING = {"recall_weight", "precision_aim", "retired"}


class Reversal(Struct, omit_defaults=True):
    """All that is needed to take one change of the schema back."""

    facets: list[Facet] = []
    categories: list[Category] = []
    added: list[int] = []
    options: Options | None = None

    @classmethod
    def between(cls, before: Schema, after: Schema) -> "Reversal":
        changed = [node.id for node in changed_nodes(before, after)]
        old = [before.nodes[id] for id in changed if id in before.nodes]
        return cls(
            [node for node in old if isinstance(node, Facet)],
            [node for node in old if isinstance(node, Category)],
            [id for id in changed if id not in before.nodes],
            before.options if before.options != after.options else None,
        )

    def apply(self, schema: Schema) -> Schema:
        withdrawn = (_withdrawn(schema.nodes[id], schema) for id in self.added)
        nodes = [*schema.nodes.values(), *self.facets, *self.categories, *withdrawn]
        restored = _with_distinct_facets(Schema(nodes, self.options or schema.options))
        return repaired(restored, {c.id for c in self.categories if schema.nodes[c.id].deleted})


def changed_nodes(before: Schema, after: Schema) -> list[Node]:
    return [node for id, node in after.nodes.items() if before.nodes.get(id) != node]


def effect(before: Schema, after: Schema) -> Effect:
    fields = _changed_fields(before.options, after.options)
    for node in changed_nodes(before, after):
        if node.id not in before.nodes:
            return "learning"
        changed = _changed_fields(before.nodes[node.id], node)
        # A rename moves the old name among the other names, and must change no score by itself.
        fields |= changed - {"other_names"} if "name" in changed else changed
    if fields <= _WORDING:
        return "none"
    return "thresholds" if fields <= _WORDING | _TUNING else "learning"


def repaired(schema: Schema, revived: Container[int] = ()) -> Schema:
    """Rehang the children of merged and deleted categories, and merge namesakes that meet."""
    while fixes := list(_rehung(schema)) or list(_namesakes(schema, revived)):
        schema = schema.changed(fixes)
    return schema


def check_shape(schema: Schema) -> None:
    """Refuse cycles, depth past the limit, and two facets of one name."""
    names = [fold(facet.name) for facet in schema.facets.values()]
    if twice := [name for name in names if names.count(name) > 1]:
        raise Conflict(f"There would be two facets named {twice[0]!r}. Rename one first.")
    for category in schema.categories.values():
        if category.id in schema.ancestors(category.id):
            raise Conflict(f"{category.name!r} would be below itself: that is a cycle.")
        depth, parent = 1, category.parent
        while parent and depth <= MAX_DEPTH:
            depth, parent = depth + 1, schema.recorded[parent].parent
        if depth > MAX_DEPTH:
            raise TooLarge(f"{category.name!r} would be over {MAX_DEPTH} levels deep.")


def _withdrawn(node: Node, schema: Schema) -> Node:
    """A withdrawn category frees its path, and hands each yes to the parent that it implied."""
    if isinstance(node, Category) and node.id in schema.categories and schema.implied_yes(node.id):
        return replace(node, deleted=True, merged_into=node.parent)
    return replace(node, deleted=True)


def _with_distinct_facets(schema: Schema) -> Schema:
    """Labels may have made a facet anew while its namesake was deleted. The newer gets a number."""
    taken, renamed = set(), []
    for facet in schema.facets.values():
        numbered = (f"{facet.name} ({number})" for number in count(2))
        if fold(facet.name) in taken:
            renamed.append(
                replace(facet, name=next(n for n in numbered if not schema.find_facet(n)))
            )
        taken.add(fold(facet.name))
    return schema.changed(renamed) if renamed else schema


def _rehung(schema: Schema) -> Iterator[Category]:
    for category in schema.categories.values():
        if category.parent and category.parent not in schema.categories:
            if parents := schema.parents(category.id):
                yield replace(category, parent=parents[0], further_parents=tuple(parents[1:]))
            elif schema.current(category.parent):
                raise Conflict(f"{category.name!r} would be below itself: that is a cycle.")
            else:
                yield replace(category, deleted=True)


def _namesakes(schema: Schema, revived: Container[int]) -> Iterator[Category]:
    oldest: dict[Place, int] = {}
    for category in schema.categories.values():
        first = oldest.setdefault((category.place[0], fold(category.name)), category.id)
        if first == category.id:
            continue
        if first in revived:
            # Labels made it anew. As a peer, it would turn every earlier no into an unknown.
            yield replace(category, merged_into=first, further_parents=(first,), deleted=True)
        else:
            yield replace(category, merged_into=first)


def _changed_fields(old: Struct, new: Struct) -> set[str]:
    return {name for name in old.__struct_fields__ if getattr(old, name) != getattr(new, name)}
