"""The schema as people read it: by paths, with the settings that depart from their defaults."""

from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict

from facetry.domain.edits import CATEGORY_SETTINGS, FACET_SETTINGS
from facetry.domain.schema import Facet, Node, Schema
from facetry.service.collaboration.edits import current_schema
from facetry.service.runtime import Runtime


class Outline(Struct, omit_defaults=True):
    facets: dict[str, list[str]]
    version: int | None = None
    options: dict[str, Any] | None = None
    """The settings of the whole collection."""
    settings: dict[str, dict[str, Any]] | None = None
    """By path, with the facet first. What is at its default is left out."""


def outline(runtime: Runtime, name: str, *, details: bool = False) -> Outline:
    version, schema = current_schema(runtime, name)
    facets = {
        facet.name: sorted(schema.paths[id] for id in schema.descendants(facet.id))
        for facet in schema.facets.values()
    }
    if not details:
        return Outline(facets)
    nodes: list[Node] = [*schema.facets.values(), *schema.categories.values()]
    settings = {schema.full_path(n.id): found for n in nodes if (found := _settings(schema, n))}
    return Outline(facets, version, asdict(schema.options), settings)


def _settings(schema: Schema, node: Node) -> dict[str, Any]:
    """In the form that the `set` edit takes."""
    values, allowed = to_builtins(node), FACET_SETTINGS
    if not isinstance(node, Facet):
        allowed, further = CATEGORY_SETTINGS, set(schema.parents(node.id)) - {node.parent}
        values["further_parents"] = sorted(map(schema.full_path, further))
    return {key: value for key, value in values.items() if key in allowed and value not in ([], ())}
