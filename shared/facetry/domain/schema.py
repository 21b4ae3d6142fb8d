"""Facets and their hierarchies of categories."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from facetry.domain.errors import NotFound
from facetry.domain.paths import fold, join_path, split_facet, split_path
from facetry.domain.profiles import LearnerName

Profile = Literal["topic", "style"]
RecallWeight = Annotated[float, Meta(gt=0, le=100)]
PrecisionAim = Annotated[float, Meta(gt=0, lt=1)]
Days = Annotated[float, Meta(gt=0, le=36_500)]
Place = tuple[int, str]
"""Where a name hangs: the id of the parent (the facet's, at the top), and the name."""


class Facet(Struct, frozen=True, omit_defaults=True):
    id: int
    name: str
    description: str = ""
    exclusive: bool | None = None
    """None leaves it to be inferred from the labels."""
    closed: bool = False
    inherits: bool = True
    """Whether a yes implies the ancestors, and a no the descendants."""
    profile: Profile = "topic"
    learner: LearnerName = "linear"
    recall_weight: RecallWeight = 1.0
    precision_aim: PrecisionAim | None = None
    retired: bool = False
    deleted: bool = False
    former_names: tuple[str, ...] = ()


class Category(Struct, frozen=True, omit_defaults=True):
    id: int
    facet: int
    name: str
    parent: int | None = None
    further_parents: tuple[int, ...] = ()
    description: str = ""
    other_names: tuple[str, ...] = ()
    translations: tuple[tuple[str, str], ...] = ()
    """The preferred name in each language, as (language, name)."""
    uri: str | None = None
    notation: str | None = None
    grouping: bool = False
    recall_weight: RecallWeight | None = None
    precision_aim: PrecisionAim | None = None
    retired: bool = False
    deleted: bool = False
    merged_into: int | None = None
    """Who holds its labels now. Unless it is also deleted, its path leads there too."""
    former_places: tuple[Place, ...] = ()

    @property
    def place(self) -> Place:
        return self.parent or self.facet, self.name

    @property
    def names(self) -> tuple[str, ...]:
        """Every name that the category goes by, in any language."""
        translated = (name for _, name in self.translations)
        return tuple(dict.fromkeys((self.name, *self.other_names, *translated)))


class Options(Struct, frozen=True, omit_defaults=True):
    """The settings of a whole collection."""

    reclassify: Literal["at-once", "scheduled", "on-request"] = "at-once"
    reclassify_days: Days | None = None
    """Reclassify only the documents that arrived within so many days."""
    expire_days: Days | None = None
    learn_from: tuple[str, ...] = ()
    """Metadata fields that count as text."""
    encoder: str | None = None


Node = Facet | Category


class Schema:
    """An immutable view of a collection's facets and categories.

    Facets and categories share one sequence of ids, which only grows. Merged and deleted ones stay
    in `nodes`, so that no edit has to rewrite a label and every edit can be undone.
    """

    def __init__(self, nodes: Iterable[Node] = (), options: Options | None = None) -> None:
        self.options = options or Options()
        self.nodes: Mapping[int, Node] = dict(sorted({n.id: n for n in nodes}.items()))
        self.last_id = max(self.nodes, default=0)
        self.facets = {n.id: n for n in self.nodes.values() if type(n) is Facet and not n.deleted}
        self.recorded = {n.id: n for n in self.nodes.values() if type(n) is Category}
        self.categories = {
            c.id: c
            for c in self.recorded.values()
            if c.facet in self.facets and not c.deleted and c.merged_into is None
        }
        self._ancestors: dict[int, frozenset[int]] = {}
        self._descendants: dict[int, frozenset[int]] = {}
        self._grown: dict[tuple[int, int], dict[int, frozenset[int]]] = {}

    def changed(self, nodes: Iterable[Node]) -> "Schema":
        return Schema([*self.nodes.values(), *nodes], self.options)

    def current(self, category: int) -> int | None:
        """The category that stands for this one today: itself, or what it was merged into."""
        while successor := self.recorded[category].merged_into:
            category = successor
        return category if category in self.categories else None

    def members(self, category: int) -> tuple[int, ...]:
        """The category, and all that were merged into it."""
        return (category, *self.merged.get(category, ()))

    @cached_property
    def merged(self) -> Mapping[int, list[int]]:
        merged = defaultdict(list)
        for category in self.recorded.values():
            if category.merged_into and (successor := self.current(category.id)):
                merged[successor].append(category.id)
        return dict(merged)

    def parents(self, category: int) -> list[int]:
        """The first parent and the further ones."""
        found = self.recorded[category]
        named = (self.current(p) for p in (found.parent, *found.further_parents) if p)
        return [parent for parent in dict.fromkeys(named) if parent and parent != category]

    def children(self, node: int) -> list[int]:
        """The categories right below a category, or at the top of a facet."""
        return self._children.get(node, [])

    def ancestors(self, category: int) -> frozenset[int]:
        return _reach(category, self.parents, self._ancestors)

    def descendants(self, node: int) -> frozenset[int]:
        """Everything below a category, or within a facet."""
        return _reach(node, self.children, self._descendants)

    def added_after(self, facet: int, horizon: int) -> list[int]:
        ids = self._by_facet.get(facet, [])
        return ids[bisect_right(ids, horizon) :]

    def grown_after(self, facet: int, horizon: int) -> Mapping[int, frozenset[int]]:
        """The older categories that took in newer ones, each with the newer that its no covers."""
        if (facet, horizon) not in self._grown:
            self._grown[facet, horizon] = {
                id: frozenset(below for below in self.implied_no(id) if below > horizon)
                for id, newest in self._newest_within.get(facet, ())
                if id <= horizon < newest
            }
        return self._grown[facet, horizon]

    def implied_yes(self, category: int) -> frozenset[int]:
        """What else a yes on this category decides."""
        return self.ancestors(category) if self.facet_of(category).inherits else frozenset()

    def implied_no(self, category: int) -> frozenset[int]:
        """What else a no on this category decides."""
        return self.descendants(category) if self.facet_of(category).inherits else frozenset()

    def facet_of(self, category: int) -> Facet:
        return self.facets[self.recorded[category].facet]

    @cached_property
    def suggestible(self) -> frozenset[int]:
        return frozenset(
            c.id
            for c in self.categories.values()
            if not (c.grouping or c.retired or self.facets[c.facet].retired)
        )

    @cached_property
    def paths(self) -> Mapping[int, str]:
        def names(category: Category) -> list[str]:
            above = names(self.recorded[category.parent]) if category.parent else []
            return [*above, category.name]

        return {category.id: join_path(names(category)) for category in self.categories.values()}

    def full_path(self, node: int) -> str:
        """The path with the facet first, as the command line takes it."""
        if node in self.facets:
            return join_path([self.facets[node].name])
        return f"{self.full_path(self.categories[node].facet)}/{self.paths[node]}"

    def find_facet(self, name: str) -> Facet | None:
        return self._facets_by_name.get(fold(name))

    def find_child(self, parent: int, name: str) -> int | None:
        """The category that hangs, or once hung, under this name below a category or facet."""
        return self._places.get((parent, fold(name)))

    def find(self, facet: Facet, reference: str) -> Category | None:
        """The category with this URI, path, former path or notation, or the only one so named."""
        found = self._keys.get((facet.id, reference.strip()))
        if found is None and "://" not in reference:
            names = split_path(reference)
            found = self._walk(facet, names)
            if found is None and len(names) == 1:
                found = self._unique_names.get((facet.id, fold(names[0])))
        return self.categories[found] if found else None

    def facet(self, name: str) -> Facet:
        if facet := self.find_facet(name):
            return facet
        known = [facet.name for facet in self.facets.values()]
        raise NotFound(f"There is no facet {name!r}.{_near(name, known)}")

    def category(self, facet: Facet, reference: str) -> Category:
        if category := self.find(facet, reference):
            return category
        known = [self.paths[category] for category in self.descendants(facet.id)]
        lacks = "is closed, and has no" if facet.closed else "has no"
        raise NotFound(f"{facet.name!r} {lacks} category {reference!r}.{_near(reference, known)}")

    def node(self, full_path: str) -> Node:
        """The facet or category at a path that begins with the facet."""
        name, path = split_facet(full_path)
        facet = self.facet(name)
        return self.category(facet, path) if path else facet

    def category_at(self, full_path: str) -> Category:
        node = self.node(full_path)
        if isinstance(node, Facet):
            raise NotFound(f"{full_path!r} is a facet. Name a category, as in {node.name}/NAME.")
        return node

    def _walk(self, facet: Facet, names: Iterable[str]) -> int | None:
        found: int | None = facet.id
        for name in names:
            found = found and self.find_child(found, name)
        return found

    @cached_property
    def _by_facet(self) -> Mapping[int, list[int]]:
        ids = defaultdict(list)
        for category in self.categories.values():
            ids[category.facet].append(category.id)
        return dict(ids)

    @cached_property
    def _newest_within(self) -> Mapping[int, list[tuple[int, int]]]:
        """By facet: each category that has a newer one below it or merged in, and the newest."""
        pairs = defaultdict(list)
        for id, category in self.categories.items():
            if (newest := max((*self.members(id), *self.implied_no(id)))) > id:
                pairs[category.facet].append((id, newest))
        return dict(pairs)

    @cached_property
    def _children(self) -> Mapping[int, list[int]]:
        children = defaultdict(list)
        for category in self.categories.values():
            for parent in self.parents(category.id):
                children[parent].append(category.id)
            if category.parent is None:
                children[category.facet].append(category.id)
        return dict(children)

    @cached_property
    def _facets_by_name(self) -> Mapping[str, Facet]:
        former = {fold(name): f for f in self.facets.values() for name in f.former_names}
        return former | {fold(facet.name): facet for facet in self.facets.values()}

    @cached_property
    def _places(self) -> Mapping[Place, int]:
        places = {}
        for category in (c for c in self.recorded.values() if not c.deleted):
            further = [(parent, category.name) for parent in category.further_parents]
            for parent, name in (*category.former_places, *further, category.place):
                above = self.current(parent) if parent in self.recorded else parent
                if above and (current := self.current(category.id)):
                    places[above, fold(name)] = current
        # Present places come last, so that they win over former ones.
        return places | {(c.place[0], fold(c.name)): c.id for c in self.categories.values()}

    @cached_property
    def _keys(self) -> Mapping[Place, int]:
        """URIs and notations. A notation yields to a category that has it as its path."""
        return {
            (category.facet, key): current
            for category in self.recorded.values()
            if not category.deleted and (current := self.current(category.id))
            for key in (category.notation, category.uri)
            if key and not self.find_child(category.facet, key)
        }

    @cached_property
    def _unique_names(self) -> Mapping[Place, int]:
        """Only closed facets match by name alone: in an open one, a new path is a new category."""
        holders, preferring = defaultdict(set), defaultdict(set)
        for category in self.categories.values():
            if self.facets[category.facet].closed:
                preferring[category.facet, fold(category.name)].add(category.id)
                for name in category.names:
                    holders[category.facet, fold(name)].add(category.id)
        return {key: ids.pop() for key, ids in (holders | preferring).items() if len(ids) == 1}


def _reach(start: int, step: Callable[[int], list[int]], known: dict[int, Any]) -> frozenset[int]:
    if start not in known:
        reached: set[int] = set()
        frontier = {start}
        while frontier := {after for node in frontier for after in step(node)} - reached:
            reached |= frontier
        known[start] = frozenset(reached)
    found: frozenset[int] = known[start]
    return found


def _near(wanted: str, known: Iterable[str]) -> str:
    by_fold = {fold(name): name for name in known}
    ending = [name for name in by_fold if name.endswith("/" + fold(wanted))]
    matches = ending[:3] or get_close_matches(fold(wanted), by_fold)
    return f" Did you mean {' or '.join(repr(by_fold[m]) for m in matches)}?" if matches else ""
