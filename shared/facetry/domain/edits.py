"""Edits of the schema. Each is plain data, and gives a new schema or refuses."""

from textwrap import shorten
from typing import Annotated, Any, get_args

from msgspec import Meta, Struct, json, to_builtins
from msgspec.structs import replace

from facetry.domain.drafts import Draft
from facetry.domain.errors import BadInput, Conflict, TooLarge
from facetry.domain.fields import checked_text, convert
from facetry.domain.paths import checked_name, fold, join_path, split_path
from facetry.domain.profiles import LearnerName
from facetry.domain.repair import repaired
from facetry.domain.schema import Category, Facet, Node, Options, Schema

FACET_SETTINGS = frozenset(Facet.__struct_fields__) - {"id", "name", "deleted", "former_names"}
CATEGORY_SETTINGS = frozenset(
    {"description", "other_names", "further_parents", "uri", "notation", "grouping", "retired"}
    | {"recall_weight", "precision_aim"}
)
COLLECTION_SETTINGS = frozenset(Options.__struct_fields__)
MAX_DESCRIPTION_LENGTH = 20_000
MAX_LISTED = 1000
_Paths = Annotated[list[str], Meta(max_length=MAX_LISTED)]


class _Edit(Struct, frozen=True, tag_field="edit", tag=str.lower, forbid_unknown_fields=True):
    """Paths begin with the facet."""


class Add(_Edit, frozen=True):
    path: str
    description: str = ""

    def __str__(self) -> str:
        return f"add {self.path}"

    def apply(self, schema: Schema) -> Schema:
        name, *names = split_path(self.path)
        draft = Draft(schema)
        if names:
            facet = draft.facet(name)
            parent = draft.category(facet, join_path(names[:-1])) if names[:-1] else facet.id
            _refuse_duplicate(schema, parent, names[-1])
            added: Node = draft.add_category(facet, parent, names[-1])
        else:
            _refuse_duplicate_facet(schema, name)
            added = draft.add_facet(name)
        return draft.schema().changed([replace(added, description=_prose(self.description))])


class Describe(_Edit, frozen=True):
    path: str
    description: str

    def __str__(self) -> str:
        return f"describe {self.path}"

    def apply(self, schema: Schema) -> Schema:
        node = schema.node(self.path)
        return schema.changed([replace(node, description=_prose(self.description))])


class Rename(_Edit, frozen=True):
    path: str
    name: str

    def __str__(self) -> str:
        return f"rename {self.path} to {self.name}"

    def apply(self, schema: Schema) -> Schema:
        node, name = schema.node(self.path), _single_name(self.name)
        if name == node.name:
            return schema
        if isinstance(node, Facet):
            if fold(name) != fold(node.name):
                _refuse_duplicate_facet(schema, name)
            former = (*node.former_names, node.name)
            return schema.changed([replace(node, name=name, former_names=former)])
        for parent in (node.place[0], *schema.parents(node.id)):
            _refuse_duplicate(schema, parent, name, node.id)
        others = tuple(n for n in (*node.other_names, node.name) if fold(n) != fold(name))
        places = (*node.former_places, node.place)
        return schema.changed([replace(node, name=name, other_names=others, former_places=places)])


class Move(_Edit, frozen=True):
    path: str
    parent: str
    """A category, or the facet itself for its top level."""

    def __str__(self) -> str:
        return f"move {self.path} to {self.parent}"

    def apply(self, schema: Schema) -> Schema:
        category, parent = schema.category_at(self.path), schema.node(self.parent)
        _refuse_as_target(schema, category, parent, "move")
        if parent.id == category.place[0]:
            return schema
        _refuse_duplicate(schema, parent.id, category.name, category.id)
        moved = replace(
            category,
            parent=parent.id if isinstance(parent, Category) else None,
            further_parents=tuple(id for id in category.further_parents if id != parent.id),
            former_places=(*category.former_places, category.place),
        )
        return repaired(schema.changed([moved]))


class Merge(_Edit, frozen=True):
    path: str
    into: str

    def __str__(self) -> str:
        return f"merge {self.path} into {self.into}"

    def apply(self, schema: Schema) -> Schema:
        category, target = schema.category_at(self.path), schema.category_at(self.into)
        _refuse_as_target(schema, category, target, "merge")
        brought = (name for name in category.names if fold(name) != fold(target.name))
        names = tuple(dict.fromkeys((*target.other_names, *brought)))
        merged = [replace(category, merged_into=target.id), replace(target, other_names=names)]
        return repaired(schema.changed(merged))


class Split(_Edit, frozen=True):
    """The parts become children. Documents stay filed under the parent until someone sorts them."""

    path: str
    names: tuple[str, ...]

    def __str__(self) -> str:
        return f"split {self.path} into {', '.join(self.names)}"

    def apply(self, schema: Schema) -> Schema:
        if not self.names:
            raise BadInput("Name the parts to split the category into.")
        parent = schema.category_at(self.path)
        draft, names = Draft(schema), [_single_name(name) for name in self.names]
        if len(set(map(fold, names))) < len(names):
            raise Conflict("Two of the parts have the same name.")
        for name in names:
            _refuse_duplicate(schema, parent.id, name)
            draft.add_category(schema.facet_of(parent.id), parent.id, name)
        return draft.schema()


class Retire(_Edit, frozen=True):
    """Keeps the labels, and stops suggesting it. The categories below it stay in use."""

    path: str

    def __str__(self) -> str:
        return f"retire {self.path}"

    def apply(self, schema: Schema) -> Schema:
        return schema.changed([replace(schema.node(self.path), retired=True)])


class Delete(_Edit, frozen=True):
    """Takes along the categories below, unless they have another parent."""

    path: str

    def __str__(self) -> str:
        return f"delete {self.path}"

    def apply(self, schema: Schema) -> Schema:
        return repaired(schema.changed([replace(schema.node(self.path), deleted=True)]))


class Set(_Edit, frozen=True):
    """Changes settings of a facet or category, or of the whole collection if the path is empty.

    None puts a setting back to its default.
    """

    path: str
    settings: dict[str, Any]

    def __str__(self) -> str:
        values = ", ".join(f"{key} to {_shown(value)}" for key, value in self.settings.items())
        return f"set {values} for {self.path or 'the collection'}"

    def apply(self, schema: Schema) -> Schema:
        if not self.path:
            options = self._updated(schema.options, self.settings, COLLECTION_SETTINGS)
            return Schema(schema.nodes.values(), options)
        node, settings = schema.node(self.path), dict(self.settings)
        if isinstance(node, Facet):
            return schema.changed([self._updated(node, settings, FACET_SETTINGS)])
        if settings.get("further_parents") is not None:
            paths = convert(settings["further_parents"], _Paths)
            parents = [schema.category_at(path) for path in paths]
            for parent in parents:
                _refuse_as_target(schema, node, parent, "hang")
                _refuse_duplicate(schema, parent.id, node.name, node.id)
            settings["further_parents"] = list({p.id: p for p in parents if p.id != node.parent})
        updated = self._updated(node, settings, CATEGORY_SETTINGS)
        for key in ("uri", "notation"):
            value = getattr(updated, key)
            for other in schema.categories.values() if value else ():
                if (
                    other.id != node.id
                    and other.facet == node.facet
                    and getattr(other, key) == value
                ):
                    raise Conflict(f"{schema.full_path(other.id)} already has the {key} {value}.")
        return schema.changed([updated])

    def _updated(self, old: Any, settings: dict[str, Any], allowed: frozenset[str]) -> Any:
        if unknown := settings.keys() - allowed:
            raise BadInput(
                f"{self.path or 'A collection'} has no setting {min(unknown)!r}. "
                f"It has: {', '.join(sorted(allowed))}."
            )
        kept = {key: value for key, value in to_builtins(old).items() if key not in settings}
        given = {key: _checked(key, value) for key, value in settings.items() if value is not None}
        return convert(kept | given, type(old))


Edit = Add | Describe | Rename | Move | Merge | Split | Retire | Delete | Set


def _checked(setting: str, value: object) -> object:
    """Texts, checked as names are. A value of the wrong type is left for `convert` to refuse."""
    if setting == "learner" and value not in (learners := get_args(LearnerName)):
        raise BadInput(f"There is no learner {_shown(value)}. Choose {', '.join(learners)}.")
    if isinstance(value, list | tuple):
        if len(value) > MAX_LISTED:
            raise TooLarge(f"`{setting}` lists more than {MAX_LISTED:,} items.")
        return [checked_name(item) if isinstance(item, str) else item for item in value]
    if isinstance(value, str):
        return _prose(value) if setting == "description" else checked_name(value)
    return value


def _prose(description: str) -> str:
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise TooLarge(f"The description is over {MAX_DESCRIPTION_LENGTH:,} characters long.")
    return checked_text(description, "description").strip()


def _shown(value: object) -> str:
    return "its default" if value is None else shorten(json.encode(value).decode(), 200)


def _single_name(name: str) -> str:
    """A slash in a new name needs no escape, but may have one."""
    return checked_name(name.replace(r"\/", "/"))


def _refuse_duplicate(schema: Schema, parent: int, name: str, itself: int = 0) -> None:
    for child in schema.children(parent):
        if child != itself and fold(schema.categories[child].name) == fold(name):
            raise Conflict(f"{schema.full_path(child)} already exists. Merge, or use another name.")


def _refuse_duplicate_facet(schema: Schema, name: str) -> None:
    if any(fold(facet.name) == fold(name) for facet in schema.facets.values()):
        raise Conflict(f"The facet {name!r} already exists.")


def _refuse_as_target(schema: Schema, category: Category, target: Node, verb: str) -> None:
    source, destination = schema.full_path(category.id), schema.full_path(target.id)
    if (target.facet if isinstance(target, Category) else target.id) != category.facet:
        raise Conflict(f"Cannot {verb} {source} across facets, to {destination}.")
    if target.id == category.id or target.id in schema.descendants(category.id):
        raise Conflict(f"Cannot {verb} {source} within itself, at {destination}: that is a cycle.")
