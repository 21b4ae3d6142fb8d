"""Growing a schema by the facets and paths that labels name."""

from collections.abc import Iterable

from facetry.domain.errors import TooLarge
from facetry.domain.limits import MAX_CATEGORIES, MAX_FACETS
from facetry.domain.paths import checked_name, fold, split_path
from facetry.domain.schema import Category, Facet, Node, Place, Schema


class Draft:
    """Collects new facets and categories, so that a whole batch builds one new schema."""

    def __init__(self, base: Schema) -> None:
        self.base = base
        self.added: list[Node] = []
        self._facets: dict[str, Facet] = {}
        self._places: dict[Place, int] = {}

    def facet(self, name: str) -> Facet:
        """The facet of this name, created if need be."""
        return self.base.find_facet(name) or self._facets.get(fold(name)) or self.add_facet(name)

    def category(self, facet: Facet, path: str) -> int:
        """The id of the category at this path, created with its ancestors if need be."""
        if known := self.base.find(facet, path):
            return known.id
        node = facet.id
        for name in split_path(path):
            known_child = self.base.find_child(node, name) or self._places.get((node, fold(name)))
            node = known_child or self.add_category(facet, node, name).id
        return node

    def declare(self, facet_name: str, references: Iterable[str]) -> None:
        """Create what a label names. A closed facet does not grow, and a URI is no path."""
        facet = self.facet(facet_name)
        for reference in () if facet.closed else references:
            if "://" not in reference:
                self.category(facet, reference)

    def schema(self) -> Schema:
        return self.base.changed(self.added) if self.added else self.base

    def add_facet(self, name: str) -> Facet:
        if len(self.base.facets) + len(self._facets) >= MAX_FACETS:
            raise TooLarge(f"A collection holds at most {MAX_FACETS} facets.")
        facet = self._facets[fold(name)] = Facet(self._next_id(), checked_name(name))
        self.added.append(facet)
        return facet

    def add_category(self, facet: Facet, above: int, name: str) -> Category:
        if len(self.base.categories) + len(self._places) >= MAX_CATEGORIES:
            raise TooLarge(f"A collection holds at most {MAX_CATEGORIES:,} categories.")
        category = Category(self._next_id(), facet.id, name, None if above == facet.id else above)
        self._places[above, fold(name)] = category.id
        self.added.append(category)
        return category

    def _next_id(self) -> int:
        return self.base.last_id + len(self.added) + 1
