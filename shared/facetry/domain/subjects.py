"""Categories as the subjects of a vocabulary: each with a URI, and a label in each language."""

from collections import Counter
from functools import lru_cache
from urllib.parse import quote

from facetry.domain.paths import fold, join_path
from facetry.domain.schema import Category, Facet, Schema


def own_scheme(collection: str, facet: Facet) -> str:
    """A category without a URI gets this one followed by its id, which no edit changes."""
    return f"https://facetry.invalid/{quote(fold(collection), safe='')}/{facet.id}/"


def with_uri(schema: Schema, facet: Facet, scheme: str, uri: str) -> Category | None:
    """The category that has this URI, or that the one which had it was merged into."""
    number = uri.removeprefix(scheme)
    if number != uri and number.isdecimal() and len(number) < 20:
        recorded = schema.recorded.get(int(number))
        if recorded and recorded.facet == facet.id and (current := schema.current(recorded.id)):
            return schema.categories[current]
    return schema.find(facet, uri) if uri.strip() in _uris(schema, facet.id) else None


def path_in(language: str | None, schema: Schema, category: Category) -> str:
    """The path, with each name in this language where it has been translated."""
    line = [category]
    while line[-1].parent:
        line.append(schema.recorded[line[-1].parent])
    return join_path(dict(c.translations).get(language or "", c.name) for c in reversed(line))


@lru_cache(maxsize=32)
def languages(schema: Schema, facet: int) -> list[str]:
    """The languages of the facet's translations. The one that its own names are in comes first."""
    votes: Counter[str] = Counter()
    for id in schema.descendants(facet):
        for language, name in schema.categories[id].translations:
            votes[language] += name == schema.categories[id].name
    return sorted(filter(None, votes), key=lambda language: (-votes[language], language))


@lru_cache(maxsize=32)
def _uris(schema: Schema, facet: int) -> frozenset[str]:
    return frozenset(c.uri for c in schema.recorded.values() if c.facet == facet and c.uri)
