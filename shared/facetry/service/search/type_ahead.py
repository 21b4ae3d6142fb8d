"""Finding a category among thousands by the beginnings of its words."""

from functools import lru_cache
from heapq import nsmallest
from typing import NamedTuple

from msgspec import Struct

from facetry.domain.filters import Filter, check_limit
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Category, Schema
from facetry.insight.search.accents import bare
from facetry.service.runtime import Runtime
from facetry.text.tokens import words


class CategoryMatch(Struct):
    facet: str
    category: str
    path: str
    """With the facet first, as filters and commands take it."""
    matched: str
    """The name that fits best: the category's own, another name, a translation or its notation."""
    description: str


class _Entry(NamedTuple):
    category: Category
    name: str
    name_words: str
    all_words: str
    """With those of the whole path."""


def find_categories(
    runtime: Runtime,
    name: str,
    typed: str,
    actor: Actor,
    *,
    facet: str | None = None,
    limit: int = 10,
) -> list[CategoryMatch]:
    """Each typed word begins a word of a name or of the path. The closest names come first."""
    actor.require(Role.READER)
    check_limit(limit)
    wanted = _spelled(Filter(query=typed).query)
    with runtime.view(name) as view:
        schema = view.schema
    entries = _entries(schema)
    if facet:
        facet_id = schema.facet(facet).id
        entries = [entry for entry in entries if entry.category.facet == facet_id]
    starts = [f" {word}" for word in dict.fromkeys(wanted.split())]
    for start in starts:
        entries = [entry for entry in entries if start in entry.all_words]

    def distance(entry: _Entry) -> tuple[bool, int, int, bool]:
        missing = sum(start not in entry.name_words for start in starts)
        is_other_name = entry.name != entry.category.name
        return not entry.name_words.startswith(wanted), missing, len(entry.name), is_other_name

    closest = {entry.category.id: entry for entry in sorted(entries, key=distance, reverse=True)}
    return [_match(schema, entry) for entry in nsmallest(limit, closest.values(), key=distance)]


def _match(schema: Schema, entry: _Entry) -> CategoryMatch:
    id, description = entry.category.id, entry.category.description
    facet = schema.facet_of(id).name
    return CategoryMatch(facet, schema.paths[id], schema.full_path(id), entry.name, description)


@lru_cache(maxsize=8)
def _entries(schema: Schema) -> list[_Entry]:
    entries = []
    for category in schema.categories.values():
        path = _spelled(schema.full_path(category.id))
        for name in filter(None, (*category.names, category.notation)):
            spelled = _spelled(name)
            entries.append(_Entry(category, name, spelled, spelled + path))
    return entries


def _spelled(text: str) -> str:
    """Each word after a space, so that a plain search for a substring finds its beginning."""
    return "".join(f" {word}" for word in words(text if text.isascii() else bare(text)))
