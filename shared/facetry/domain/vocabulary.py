"""Loading an edition of a vocabulary into a facet. Categories keep their ids and their labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct
from msgspec.structs import replace

from facetry.domain.concepts import Concept
from facetry.domain.drafts import Draft
from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_CATEGORIES
from facetry.domain.paths import checked_name, fold
from facetry.domain.repair import repaired
from facetry.domain.schema import Category, Facet, Place, Schema


class Edition(Struct, frozen=True):
    """An edit of the schema, like those in `edits`."""

    facet: str
    concepts: Sequence[Concept]
    language: str | None = None
    """Of the categories' names. By default the facet's present one, or else English."""
    closed: bool | None = None
    """By default the first edition closes the facet, and later ones leave it as it is."""
    keep_missing: bool = False

    def __str__(self) -> str:
        return f"import a vocabulary of {len(self.concepts):,} concepts into {self.facet}"

    def apply(self, schema: Schema, redone: Schema | None = None) -> Schema:
        """`redone` is what a redo would give. Its categories return with their ids and labels."""
        if not self.concepts:
            raise BadInput("The vocabulary holds no concepts.")
        undone = self._undone(schema, redone) if redone else []
        if undone and not schema.find_facet(self.facet):
            schema = schema.changed([Facet(undone[0].facet, checked_name(self.facet))])
        draft = Draft(schema)
        facet = draft.facet(self.facet)
        return repaired(_Plan(self, draft.schema(), facet, undone).schema())

    def _undone(self, schema: Schema, redone: Schema) -> list[Category]:
        """The categories that an undo took away, and that this edition may name again."""
        facet = schema.find_facet(self.facet) or redone.find_facet(self.facet)
        named = {key for c in self.concepts for key in (c.uri, *map(fold, c.names.values()))}
        return [
            c
            for c in redone.recorded.values()
            if facet and c.facet == facet.id and schema.recorded[c.id].deleted and not c.deleted
            if (c.uri or fold(c.name)) in named
        ]


class Changes(Struct):
    """How many categories an edition touches, by what happens to them."""

    categories: int
    added: int = 0
    renamed: int = 0
    moved: int = 0
    merged: int = 0
    retired: int = 0
    updated: int = 0

    @classmethod
    def between(cls, before: Schema, after: Schema, facet: str) -> "Changes":
        kinds: Counter[str] = Counter()
        for new in after.recorded.values():
            old = before.recorded.get(new.id)
            if old != new:
                kinds.update(_kinds(old, new))
        return cls(len(after.descendants(after.facet(facet).id)), **kinds)


def _kinds(old: Category | None, new: Category) -> list[str]:
    if new.merged_into:
        return ["updated" if old and old.merged_into else "merged"]
    if old is None or old.merged_into or old.deleted:
        return ["added", "retired"] if new.retired else ["added"]
    happened = {
        "renamed": old.name != new.name,
        "moved": (old.parent, old.further_parents) != (new.parent, new.further_parents),
        "retired": new.retired and not old.retired,
    }
    return [kind for kind in happened if happened[kind]] or ["updated"]


class _Plan:
    def __init__(
        self, edition: Edition, base: Schema, facet: Facet, undone: list[Category]
    ) -> None:
        self.edition, self.base, self.facet = edition, base, facet
        self.concepts = {concept.key: concept for concept in edition.concepts}
        self.old = {
            c.id: c for c in base.recorded.values() if c.facet == facet.id and not c.deleted
        }
        self.language = _language(edition, self.old.values())
        self.successors = {key: found for key in self.concepts if (found := self._successor(key))}
        self.ids: dict[str, int] = {}
        self.new: dict[int, Category] = {}
        self.last_id = base.last_id
        self.undone_ids = {c.uri or (c.parent, fold(c.name)): c.id for c in undone}
        self.by_uri = {c.uri: c for c in sorted(self.old.values(), key=_is_present) if c.uri}

    def schema(self) -> Schema:
        parents = self._parents()
        self._match_by_keys()
        for key in self._top_down(parents):
            self._place(self.concepts[key], [self.ids[parent] for parent in parents[key]])
        live_names = {fold(c.name) for c in self.new.values() if not c.retired}
        for key, successor in self.successors.items():
            self._merge(self.concepts[key], self.ids[successor], live_names)
        listed = set(self.new)
        if not self.edition.keep_missing and any(c.uri for c in self.concepts.values()):
            missing = [c for c in self.old.values() if c.uri and c.id not in listed]
            self.new |= {c.id: replace(c, retired=True) for c in missing if _is_present(c)}
        self._tell_namesakes_apart()
        closed = self.edition.closed
        if closed is None:
            closed = self.facet.closed or not self.by_uri
        schema = self.base.changed([*self.new.values(), replace(self.facet, closed=closed)])
        if len(schema.categories) > MAX_CATEGORIES:
            raise TooLarge(f"A collection holds at most {MAX_CATEGORIES:,} categories.")
        return schema

    def _successor(self, key: str) -> str | None:
        """The one living concept that replaces this. One that was split has none."""
        seen = {key}
        concept = self.concepts[key]
        while concept.deprecated:
            named = {other for other in concept.replaced_by if other in self.concepts}
            if len(named) != 1 or named <= seen:
                return None
            seen |= named
            concept = self.concepts[named.pop()]
        return None if concept.key == key else concept.key

    def _parents(self) -> dict[str, list[str]]:
        """A replaced concept hands its children to its own parents."""
        named = {
            key: [p for p in concept.broader or () if p in self.concepts and p != key]
            for key, concept in self.concepts.items()
        }
        parents: dict[str, list[str]] = {}
        for key in self._top_down(named):
            found = (parents[p] if p in self.successors else [p] for p in named[key])
            parents[key] = list(dict.fromkeys(parent for some in found for parent in some))
        return {key: above for key, above in parents.items() if key not in self.successors}

    def _top_down(self, parents: Mapping[str, list[str]]) -> list[str]:
        try:
            return list(TopologicalSorter(parents).static_order())
        except CycleError as error:
            names = " > ".join(repr(self._name(self.concepts[key])) for key in error.args[1][:10])
            raise BadInput(f"The hierarchy has a cycle: {names}. Remove one link.") from None

    def _match_by_keys(self) -> None:
        """By URI; then, where one side has none, by notation."""
        self.ids = {
            key: self.by_uri[c.uri].id for key, c in self.concepts.items() if c.uri in self.by_uri
        }
        self.claimed = set(self.ids.values())
        self.by_name = defaultdict(list)
        for category in filter(_is_present, self.old.values()):
            self.by_name[fold(category.name)].append(category)
        notations = {c.notation: c for c in self.old.values() if c.notation and _is_present(c)}
        for concept in self.concepts.values():
            if concept.key not in self.ids and concept.notation in notations:
                self._claim(concept, [notations[concept.notation]])
        self.name_counts = Counter(
            name for c in self.concepts.values() for name in set(map(fold, c.names.values()))
        )

    def _match_by_name(self, concept: Concept, parent: int | None) -> None:
        """A category that labels created gains its URI: found in place, or by a unique name."""
        names = list(dict.fromkeys(map(fold, [self._name(concept), *concept.names.values()])))
        namesakes = [category for name in names for category in self.by_name.get(name, ())]
        in_place = [category for category in namesakes if category.parent == parent]
        is_unique = len(namesakes) == 1 and self.name_counts[fold(namesakes[0].name)] == 1
        # An unrelated branch may well use the same name; only a flat list leaves the place open.
        is_loose = is_unique and (namesakes[0].parent is None or concept.broader is None)
        self._claim(concept, namesakes if is_loose else in_place)

    def _claim(self, concept: Concept, candidates: Iterable[Category]) -> None:
        for category in candidates:
            if category.id not in self.claimed and not (category.uri and concept.uri):
                self.ids[concept.key] = category.id
                self.claimed.add(category.id)
                return

    def _category(self, concept: Concept, parent: int | None) -> Category:
        """The category for a concept, in the edition's words. What people added is kept."""
        if concept.key not in self.ids:
            self._match_by_name(concept, parent)
        if concept.key not in self.ids:
            self.ids[concept.key] = self._free_id(concept, parent)
        id = self.ids[concept.key]
        old = self.old.get(id) or Category(id, self.facet.id, self._name(concept), parent)
        name = self._name(concept) if concept.names else old.name
        translations = dict(old.translations) | {k: v for k, v in concept.names.items() if k}
        preferred = set(map(fold, (name, *translations.values())))
        others = (*old.other_names, *concept.other_names)
        return replace(
            old,
            name=name,
            other_names=tuple(n for n in dict.fromkeys(others) if fold(n) not in preferred),
            translations=tuple(sorted(translations.items())),
            description=_in_language(concept.descriptions, self.language) or old.description,
            uri=concept.uri or old.uri,
            notation=concept.notation or old.notation,
            grouping=concept.grouping or old.grouping,
            retired=concept.deprecated,
        )

    def _free_id(self, concept: Concept, parent: int | None) -> int:
        for key in (concept.uri, (parent, fold(self._name(concept)))):
            if key and key in self.undone_ids:
                return self.undone_ids.pop(key)
        self.last_id += 1
        return self.last_id

    def _place(self, concept: Concept, parents: list[int]) -> None:
        category = self._category(concept, next(iter(parents), None))
        # Editions cut deprecated concepts loose, but their documents belong where they were.
        keeps_place = concept.broader is None or (concept.deprecated and not parents)
        if not (keeps_place and _is_present(category)):
            first = category.parent if category.parent in parents else next(iter(parents), None)
            further = tuple(parent for parent in parents if parent != first)
            if set(further) == set(category.further_parents):
                further = category.further_parents
            category = replace(category, parent=first, further_parents=further, merged_into=None)
        self.new[category.id] = category

    def _merge(self, concept: Concept, into: int, live_names: set[str]) -> None:
        category, target = self._category(concept, into), self.new[into]
        self.new[category.id] = replace(category, merged_into=into)
        known = set(map(fold, target.names))
        names = (n for n in category.names if fold(n) not in known and fold(n) not in live_names)
        if concept.names:
            self.new[into] = replace(target, other_names=(*target.other_names, *names))

    def _tell_namesakes_apart(self) -> None:
        """Two concepts of one name under one parent stay two. Old paths keep working."""
        taken: set[Place] = set()
        present = filter(_is_present, (self.old | self.new).values())
        for category in sorted(present, key=lambda c: (c.retired, c.id)):
            marks = (category.notation, _last_step(category.uri or ""), str(category.id))
            for name in (category.name, *(f"{category.name} ({mark})" for mark in marks if mark)):
                if (place := (category.place[0], fold(name))) not in taken:
                    break
            taken.add(place)
            old = self.old.get(category.id)
            former = category.former_places
            if old and old.place != (place[0], name) and old.place not in former:
                former = (*former, old.place)
            self.new[category.id] = replace(category, name=name, former_places=former)

    def _name(self, concept: Concept) -> str:
        name = _in_language(concept.names, self.language)
        return checked_name(name or concept.notation or _last_step(concept.uri or concept.key))


def _is_present(category: Category) -> bool:
    return category.merged_into is None


def _last_step(uri: str) -> str:
    return re.split(r"[/#:]", uri.rstrip("/#"))[-1]


def _language(edition: Edition, present: Iterable[Category]) -> str:
    offered = Counter(language for concept in edition.concepts for language in concept.names)
    if edition.language:
        language = edition.language.lower()
        if "" not in offered and _tag(offered, language) is None:
            known = ", ".join(sorted(offered))
            raise BadInput(f"The vocabulary has no names in {language!r}, only in {known}.")
        return language
    if offered[""] * 2 > len(edition.concepts):
        return ""
    languages = defaultdict(list)
    for concept in edition.concepts:
        # A concept with one name has it whichever language was chosen.
        for language, name in concept.names.items() if len(concept.names) > 1 else ():
            languages[fold(name)].append(language)
    in_use = Counter(language for c in present for language in languages.get(fold(c.name), ()))
    most = max(offered.values(), default=0)

    def merit(language: str) -> tuple[int, bool, int]:
        is_english = language.partition("-")[0] == "en" and offered[language] * 2 > most
        return in_use[language], is_english, offered[language]

    return max(sorted(offered), key=merit, default="")


def _tag(tags: Iterable[str], language: str) -> str | None:
    """`en` takes `en-gb` where there is no `en`."""
    kin = (tag for tag in sorted(tags) if tag.partition("-")[0] == language.partition("-")[0])
    return language if language in tags else next(kin, None)


def _in_language(texts: Mapping[str, str], language: str) -> str:
    tag = _tag(texts, language)
    if tag is None:
        tag = "" if "" in texts else _tag(texts, "en") or min(texts, default="")
    return texts.get(tag, "")
