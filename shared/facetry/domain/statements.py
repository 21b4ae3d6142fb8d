"""What a copy of a document says about each facet, and how that changes its labels."""

from collections.abc import Iterable
from hashlib import sha256

from msgspec import Struct

from facetry.domain.documents import Document, Paths
from facetry.domain.drafts import Draft
from facetry.domain.judging import Stamp, contradicted
from facetry.domain.labels import Completion, Label, Labelling
from facetry.domain.paths import fold, split_path
from facetry.domain.schema import Facet, Schema


class Statement(Struct, frozen=True, cache_hash=True):
    facet: str
    complete: bool
    yes: tuple[str, ...]
    no: tuple[str, ...]
    unknown: tuple[str, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        return self.yes + self.no + self.unknown

    def digest(self) -> str:
        """Taken from the words and not from ids, so that it outlives every schema edit."""
        groups = [sorted(set(map(_spelling, paths))) for paths in (self.yes, self.no, self.unknown)]
        return sha256(ascii((self.complete, groups)).encode()).hexdigest()[:16]

    def without(self, paths: set[str]) -> "Statement":
        groups = (self.yes, self.no, self.unknown)
        yes, no, unknown = (tuple(p for p in group if p not in paths) for group in groups)
        return Statement(self.facet, self.complete, yes, no, unknown)


def statements_of(document: Document) -> list[Statement]:
    groups = [_by_facet(paths) for paths in (document.labels, document.rejected, document.unknown)]
    partial = set(map(fold, document.partial or ()))
    names: dict[str, str] = {}
    for name in (*(document.labels or ()), *(document.rejected or ())):
        names.setdefault(fold(name), name)
    return [
        Statement(name, key in groups[0] and key not in partial, *(g.get(key, ()) for g in groups))
        for key, name in names.items()
    ]


def is_news(statement: Statement, labelling: Labelling) -> bool:
    return labelling.said.get(fold(statement.facet)) != statement.digest()


def declare(draft: Draft, statement: Statement) -> None:
    """Create what the statement names, where its facet allows that."""
    facet = draft.facet(statement.facet)
    if not facet.closed:
        for path in statement.paths:
            if "://" not in path:
                draft.category(facet, path)


def missing_paths(statement: Statement, schema: Schema) -> list[str]:
    facet = schema.find_facet(statement.facet)
    return [path for path in statement.paths if not (facet and schema.find(facet, path))]


def breaks_exclusivity(statement: Statement, schema: Schema, facet: Facet) -> bool:
    if not facet.exclusive:
        return False
    listed = set(_ids(schema, facet, statement.yes))
    return len(listed.difference(*map(schema.ancestors, listed))) > 1


def rejected_in_vain(statement: Statement, schema: Schema, facet: Facet) -> list[str]:
    if not statement.no:
        return []
    listed = _ids(schema, facet, statement.yes)
    affirmed = set(listed).union(*map(schema.implied_yes, listed))
    return [path for path in statement.no if schema.category(facet, path).id in affirmed]


def apply(
    labelling: Labelling, statement: Statement, schema: Schema, stamp: Stamp, overrule: bool
) -> None:
    """Apply, in place, a statement whose categories all exist. Verdicts stand, unless overruled."""
    facet, labels = schema.facet(statement.facet), labelling.labels
    yes, no = _ids(schema, facet, statement.yes), _ids(schema, facet, statement.no)
    affirmed = set(yes).union(*map(schema.implied_yes, yes))

    def stands(id: int) -> bool:
        if (label := labels.get(id)) is None or label.source != "verdict":
            return False
        if schema.recorded[id].deleted and not label.value:
            return False
        return not overrule or label.value is (schema.current(id) in affirmed)

    if statement.complete:
        for id, label in list(labels.items()):
            in_facet = schema.recorded[id].facet == facet.id and schema.current(id)
            if in_facet and not stands(id) and (overrule or label.source == "document"):
                del labels[id]
    for value, categories in ((False, no), (True, yes)):
        for category in categories:
            clashes = contradicted(labelling, schema, category, value)
            clashes = [id for id in clashes if not (value and id in yes and labels[id].value)]
            members = schema.members(category)
            if any(map(stands, (*members, *clashes))):
                continue
            for id in clashes:
                del labels[id]
            label = Label(value, "document", stamp.who, stamp.at, schema.last_id)
            labels.update(dict.fromkeys((category,) if value else members, label))
    if facet.exclusive:
        # Its yes would otherwise be a no for these too.
        unknown = Label(None, "document", stamp.who, stamp.at, 0)
        for category in _ids(schema, facet, statement.unknown):
            for id in schema.members(category):
                if id not in labels or labels[id].source == "contradicted":
                    labels[id] = unknown
    if statement.complete:
        left_open = _left_open(labelling, schema, facet, yes, statement.unknown)
        labelling.complete[facet.id] = Completion(schema.last_id, left_open, stamp.who, stamp.at)
    labelling.said[fold(statement.facet)] = statement.digest()


def _left_open(
    labelling: Labelling, schema: Schema, facet: Facet, listed: list[int], unknown: Iterable[str]
) -> frozenset[int]:
    held = {
        (current, label.value)
        for id, label in labelling.labels.items()
        if (current := schema.current(id)) and schema.categories[current].facet == facet.id
    }
    chosen = [*listed, *(category for category, value in held if value)]
    undecided = _ids(schema, facet, unknown)
    cleared = [category for category, value in held if value is None]
    # Should the verdict that kept it out be withdrawn, a listed category must not become a no.
    kept_out = (category for category in listed if (category, True) not in held)
    return frozenset(undecided).union(
        kept_out,
        *map(schema.descendants, chosen),
        *map(schema.ancestors, chosen),
        *map(schema.implied_yes, (*undecided, *cleared)),
    )


def _ids(schema: Schema, facet: Facet, paths: Iterable[str]) -> list[int]:
    return [schema.category(facet, path).id for path in paths]


def _by_facet(paths: Paths | None) -> dict[str, tuple[str, ...]]:
    merged: dict[str, tuple[str, ...]] = {}
    for facet, listed in (paths or {}).items():
        merged[fold(facet)] = merged.get(fold(facet), ()) + tuple(listed)
    return merged


def _spelling(path: str) -> tuple[str, ...]:
    return (path.strip(),) if "://" in path else tuple(map(fold, split_path(path)))
