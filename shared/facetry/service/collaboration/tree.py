"""The schema one level at a time, so that thousands of categories need never be listed at once."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from msgspec import Struct

from facetry.domain.errors import BadInput, NotFound
from facetry.domain.paths import join_path, split_path
from facetry.domain.schema import Node, Schema
from facetry.service.collaboration.edits import current_schema
from facetry.service.runtime import Runtime
from facetry.service.search.browsing import CategoryCount, FacetCounts

FIRST_FACET = "topic"
"""Proposed to whoever has no facet yet."""
SMALL_FACET = 40
"""Up to so many categories, a facet is shown whole."""
SHOWN, MOST_SHOWN = 12, 300
_NEW_PATHS = 4


class Branch(Struct):
    path: str
    """With the facet first."""
    node: Node
    below: int
    """How many categories there are below it, at any depth."""


class Level(Struct):
    branches: list[Branch]
    left_out: int


class Counted(Struct):
    """A facet or category under a filter, with the children that are worth showing."""

    path: str
    count: FacetCounts | CategoryCount
    children: list["Counted"]
    left_out: int


def branch(runtime: Runtime, name: str, path: str) -> Branch:
    _, schema = current_schema(runtime, name)
    return _branch(schema, schema.node(path).id)


def nearest(runtime: Runtime, name: str, path: str) -> str | None:
    """Where a path leads today or, if that is gone, the closest one above it."""
    _, schema = current_schema(runtime, name)
    with suppress(BadInput):  # it is empty, or a URI
        for each in reversed(list(lineage(path))):
            with suppress(NotFound):
                return schema.full_path(schema.node(each).id)
    return None


def level(runtime: Runtime, name: str, path: str | None = None, start: int = 0) -> Level:
    """What hangs right below a facet or category, the retired last. Without a path, facets."""
    _, schema = current_schema(runtime, name)
    ids = list(schema.facets)
    if path:
        children = (schema.nodes[id] for id in schema.children(schema.node(path).id))
        ids = [c.id for c in sorted(children, key=lambda c: (c.retired, c.name.casefold()))]
    stop = start + MOST_SHOWN
    return Level([_branch(schema, id) for id in ids[start:stop]], len(ids[stop:]))


def counted(facet: FacetCounts, chosen: Collection[str], widened: str | None = None) -> Counted:
    """A large facet opens only towards the chosen paths, and shows the largest of each level."""
    root = join_path([facet.facet])
    children: dict[str, list[CategoryCount]] = defaultdict(list)
    for category in facet.categories:
        children[f"{root}/{category.parent}" if category.parent else root].append(category)
    opened = {root, *(above for path in chosen for above in lineage(path))}
    is_small = len(facet.categories) <= SMALL_FACET

    def grown(path: str, count: FacetCounts | CategoryCount) -> Counted:
        below = children[path] if is_small or path in opened else []
        shown = below
        if not is_small:
            ranked = sorted(below, key=lambda c: (f"{root}/{c.category}" not in opened, -c.total))
            shown = ranked[: MOST_SHOWN if path == widened else SHOWN]
        nested = [grown(f"{root}/{category.category}", category) for category in shown]
        return Counted(path, count, nested, len(below) - len(shown))

    return grown(root, facet)


def lineage(path: str) -> Iterator[str]:
    """From the facet down to the path itself."""
    names = split_path(path)
    return (join_path(names[: depth + 1]) for depth in range(len(names)))


def new_paths(runtime: Runtime, name: str, typed: str, facet: str | None = None) -> list[str]:
    """What someone may mean to create by typing this: a category, or a facet with a category."""
    _, schema = current_schema(runtime, name)
    try:
        names = split_path(typed)
    except BadInput:
        return []  # still being typed
    facets = [schema.facet(facet)] if facet else list(schema.facets.values())
    named = schema.find_facet(names[0]) if names[1:] else None
    if named in facets and named:
        facets, names = [named], names[1:]
    paths = [
        join_path([each.name, *names])
        for each in facets
        if not (each.closed or each.retired or schema.find(each, join_path(names)))
    ][:_NEW_PATHS]
    if not (facet or named):
        if names[1:]:
            paths.append(join_path(names))
        elif not facets:
            paths.append(join_path([FIRST_FACET, *names]))
    return paths


def _branch(schema: Schema, id: int) -> Branch:
    return Branch(schema.full_path(id), schema.nodes[id], len(schema.descendants(id)))
