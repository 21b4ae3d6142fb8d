"""Proposed categories: groups among the documents that pass a filter, and accepting one."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
from msgspec import Struct, json

from facetry.domain.edits import Add
from facetry.domain.errors import BadInput, NotFound, TooLarge
from facetry.domain.fields import checked_id
from facetry.domain.filters import Filter
from facetry.domain.limits import MAX_BATCH
from facetry.domain.people import Actor, Role
from facetry.insight.reports import legible, render
from facetry.insight.search.filing import Mask, Positions
from facetry.service.collaboration.edits import commit_edit
from facetry.service.runtime import Runtime
from facetry.service.search.browsing import Hit, hits, select, verdict_at
from facetry.service.search.indexing import Index, open_index
from facetry.service.verdicts import Judged, judge_within

MAX_GROUPS = 100
MAX_EXAMPLES = 100
SAMPLE = 5000
_BACKGROUND = 3000
_READ_CHARACTERS = 4000
_NAME_TERMS = 3


class Group(Struct):
    key: str
    """Stands for these very examples."""
    name: str
    terms: list[str]
    size: int
    """Among the documents that were examined."""
    cohesion: float
    examples: list[Hit]
    """The most typical documents."""
    ids: list[str]
    """All of its documents, the most typical first."""


class Grouping(Struct):
    documents: int
    """How many pass the filter."""
    examined: int
    groups: list[Group]

    def group(self, key: str) -> Group:
        for group in self.groups:
            if group.key == key.strip().lower():
                return group
        raise NotFound(
            f"There is no group {key!r}. Give the options with which it was proposed; "
            "if the documents have changed since, look at the groups again."
        )


def propose_groups(
    runtime: Runtime,
    name: str,
    filter: Filter,
    actor: Actor,
    *,
    groups: int | None = None,
    examples: int = 10,
) -> Grouping:
    """Stores nothing, and gives the same groups for the same documents."""
    # scikit-learn takes most of a second to import.
    from facetry.insight.search.groups import clusters

    actor.require(Role.READER)
    if not (1 <= examples <= MAX_EXAMPLES and (groups is None or 1 <= groups <= MAX_GROUPS)):
        raise BadInput(f"Ask for 1 to {MAX_GROUPS} groups, with 1 to {MAX_EXAMPLES} examples.")
    with open_index(runtime, name, search=filter.needs_search) as index:
        chosen = select(index, filter)[0].documents
        positions = _sample(chosen, SAMPLE)
        ids, texts = index.ids(positions), _openings(index, positions)
        background = _openings(index, _sample(index.filing.exists & ~chosen, _BACKGROUND))
        found = []
        for cluster in clusters(texts, background, groups):
            members = [ids[member] for member in cluster.members]
            # The fringe of a group is no example of it.
            best = cluster.members[: min(examples, max(3, len(members) // 2))]
            group = Group(
                key=sha256(json.encode(sorted(members[: len(best)]))).hexdigest()[:6],
                name=", ".join(cluster.terms[:_NAME_TERMS]),
                terms=cluster.terms,
                size=len(members),
                cohesion=round(cluster.cohesion, 3),
                examples=hits(index, positions[best], " ".join(cluster.terms)),
                ids=members,
            )
            found.append(group)
    return Grouping(int(chosen.sum()), len(positions), found)


def accept_group(
    runtime: Runtime, name: str, path: str, examples: Sequence[str], actor: Actor
) -> Judged:
    """Add the category as an edit that can be undone, and harden it on the examples."""
    actor.require(Role.EDITOR)
    if not examples:
        raise BadInput("Name the documents that are examples of the new category.")
    if len(examples) > MAX_BATCH:
        raise TooLarge(f"A group is accepted with at most {MAX_BATCH:,} examples.")
    verdicts = [verdict_at(checked_id(id), path, "harden") for id in dict.fromkeys(examples)]
    with runtime.change(name) as change:
        edit = Add(path)
        commit_edit(change, edit.apply(change.schema), str(edit), actor)
        return judge_within(change, verdicts, actor)


def grouping_report(grouping: Grouping) -> str:
    """As one HTML file."""
    return render("groups.html", grouping=grouping, legible=legible)


def _sample(among: Mask, size: int) -> Positions:
    positions = np.flatnonzero(among)
    return np.sort(np.random.default_rng(0).permutation(positions)[:size])


def _openings(index: Index, positions: Positions) -> list[str]:
    return [text[:_READ_CHARACTERS] for text in index.texts(positions)]
