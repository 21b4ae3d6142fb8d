"""The first steps: a collection, its first categories, and how far it has come."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from facetry.domain.drafts import Draft
from facetry.domain.errors import BadInput, Conflict, TooLarge
from facetry.domain.limits import MAX_BATCH
from facetry.domain.people import Actor, Role
from facetry.domain.verdicts import parse_verdict
from facetry.service.collaboration.edits import commit_edit
from facetry.service.runtime import Runtime
from facetry.service.verdicts import judge_within
from facetry.store.documents import count_labelled

_EXAMPLES_EACH, _MOST_EXAMPLES = 3, 30


class Progress(Struct):
    documents: int
    categories: int
    labelled: int
    wanted: int
    """About how many labelled documents make the first suggestions worth a look."""
    model: int | None


def progress(runtime: Runtime, name: str) -> Progress:
    with runtime.view(name) as view:
        documents, categories = view.collection.documents, len(view.schema.categories)
        wanted = max(min(_EXAMPLES_EACH * categories, _MOST_EXAMPLES, documents // 2), 1)
        done = count_labelled(view.conn, view.collection)
    return Progress(documents, categories, done, wanted, view.collection.model)


def create_collection(runtime: Runtime, name: str, actor: Actor) -> str:
    """Returns the name as it was first spelled."""
    actor.require_installation()
    with runtime.change(name, create=True) as change:
        return change.collection.name


def add_categories(
    runtime: Runtime,
    name: str,
    facet: str,
    examples: Mapping[str, Sequence[str]],
    actor: Actor,
    *,
    exclusive: bool | None = None,
) -> None:
    """Add the paths as one edit, and harden each on its documents, of which it may have none."""
    actor.require(Role.EDITOR)
    if not examples:
        raise BadInput("Name at least one category, or tick a proposed one.")
    if sum(map(len, examples.values())) > MAX_BATCH:
        raise TooLarge(f"Categories are added with at most {MAX_BATCH:,} examples.")
    verdicts = [
        parse_verdict({"document": id, "facet": facet, "category": path, "verdict": "harden"})
        for path, ids in examples.items()
        for id in ids
    ]
    with runtime.change(name, create=True) as change:
        draft = Draft(change.schema)
        node = draft.facet(facet)
        if node.closed:
            raise Conflict(f"The facet {node.name!r} is closed. Open it, or name another facet.")
        for path in examples:
            draft.category(node, path)
        schema = draft.schema()
        if exclusive is not None:
            schema = schema.changed([replace(node, exclusive=exclusive)])
        added = next(iter(examples)) if len(examples) == 1 else f"{len(examples):,} categories"
        commit_edit(change, schema, f"add {added} to {node.name}", actor)
        judge_within(change, verdicts, actor)
