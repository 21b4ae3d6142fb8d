"""The entries of a vocabulary, as files give and take them."""

from collections.abc import Iterator

from msgspec import Struct

from facetry.domain.schema import Facet, Schema


class Concept(Struct):
    key: str
    """What other concepts of the same file call it: its URI, if it has one."""
    uri: str | None = None
    names: dict[str, str] = {}
    """The preferred name by language. The language "" is none in particular."""
    other_names: list[str] = []
    descriptions: dict[str, str] = {}
    notation: str | None = None
    broader: list[str] | None = None
    """None where the file says nothing of a hierarchy."""
    deprecated: bool = False
    replaced_by: list[str] = []
    grouping: bool = False


def concepts_of(schema: Schema, facet: Facet) -> Iterator[Concept]:
    """A facet's categories in the order of their paths, and then the URIs that were replaced."""
    present = sorted(schema.descendants(facet.id), key=schema.paths.__getitem__)
    for category in map(schema.categories.__getitem__, present):
        yield Concept(
            str(category.id),
            category.uri,
            {"": category.name, **dict(category.translations)},
            list(category.other_names),
            {"": category.description} if category.description else {},
            category.notation,
            [str(parent) for parent in schema.parents(category.id)],
            category.retired,
            grouping=category.grouping,
        )
    taken = {schema.categories[id].uri for id in present}
    for id in present:
        for old in map(schema.recorded.__getitem__, schema.merged.get(id, ())):
            if old.uri and old.uri not in taken:
                taken.add(old.uri)
                names = {"": old.name, **dict(old.translations)}
                yield Concept(
                    str(old.id),
                    old.uri,
                    names,
                    notation=old.notation,
                    deprecated=True,
                    replaced_by=[str(id)],
                )
