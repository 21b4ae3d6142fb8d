"""Faceted browsing: pages of documents under a filter, and verdicts on all that pass one."""

import re
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from facetry.domain.errors import BadInput, Conflict, TooLarge
from facetry.domain.filters import Filter, Order, check_limit, field_values
from facetry.domain.limits import MAX_BATCH
from facetry.domain.paths import split_facet
from facetry.domain.people import Actor, Role
from facetry.domain.results import Suggestion
from facetry.domain.schema import Schema
from facetry.domain.verdicts import Kind, Verdict, parse_verdict
from facetry.insight.search import postings
from facetry.insight.search.excerpts import Excerpt, excerpt
from facetry.insight.search.filing import Mask, Positions, Selection
from facetry.service.reading import stored_record
from facetry.service.runtime import Runtime
from facetry.service.search.indexing import Index, open_index
from facetry.service.verdicts import Judged, judge_within
from facetry.store import indexes
from facetry.store.documents import Stored

_RANK_STEPS = 2**20
_POSITIONS = 2**32


class Hit(Struct):
    """A document as a list shows it."""

    id: str
    title: str
    excerpt: Excerpt
    labels: dict[str, list[str]]
    suggestions: list[Suggestion]
    metadata: dict[str, Any]


class CategoryCount(Struct, gc=False):
    """Documents in a category or below it. `total` has those that are hard and soft once."""

    category: str
    name: str
    parent: str | None
    hard: int
    soft: int
    total: int


class FacetCounts(Struct):
    facet: str
    hard: int
    soft: int
    total: int
    categories: list[CategoryCount]
    """Those with documents under the filter, each before its children."""


class Page(Struct):
    total: int
    documents: list[Hit]
    facets: list[FacetCounts]
    next: str | None
    """The cursor of the following page."""


def browse(
    runtime: Runtime,
    name: str,
    filter: Filter,
    actor: Actor,
    *,
    order: Order | None = None,
    limit: int = 20,
    cursor: str | None = None,
    counts: bool = True,
) -> Page:
    """A page as of this moment. The order is by relevance with a query, and else newest first."""
    actor.require(Role.READER)
    check_limit(limit)
    order = order or ("relevance" if filter.query.strip() else "newest")
    after = _read_cursor(cursor, order) if cursor else -1
    with open_index(runtime, name, search=filter.needs_search) as index:
        selection, relevance = select(index, filter)
        positions = np.flatnonzero(selection.documents)
        keys = _sort_keys(positions, order, selection, relevance)
        following = np.flatnonzero(keys > after)
        more = 0 < limit < len(following)
        if limit < len(following):
            following = following[np.argpartition(keys[following], limit)[:limit]]
        following = following[np.argsort(keys[following])]
        return Page(
            len(positions),
            hits(index, positions[following], filter.query),
            _facet_counts(index.view.schema, selection.counts()) if counts else [],
            f"{order}-{keys[following[-1]]:x}" if more else None,
        )


def judge_matching(
    runtime: Runtime,
    name: str,
    filter: Filter,
    path: str,
    kind: Kind,
    actor: Actor,
    *,
    expected: int | None = None,
) -> Judged:
    """Give one verdict on every document that passes the filter, or on none.

    With `expected`, the total that a page showed, refuse if it is another by now.
    """
    actor.require(Role.CONTRIBUTOR)
    verdict = verdict_at("any", path, kind)
    with open_index(runtime, name, search=filter.needs_search) as index:
        positions = np.flatnonzero(select(index, filter)[0].documents)
    if expected not in (None, len(positions)):
        raise Conflict(f"{len(positions):,} documents match now, not {expected:,}. Look again.")
    if len(positions) > MAX_BATCH:
        raise TooLarge(
            f"{len(positions):,} documents match, and one bulk verdict reaches at most "
            f"{MAX_BATCH:,}. Narrow the filter."
        )
    with runtime.change(name) as change:
        ids = indexes.ids_at(change.conn, (positions + change.collection.first_number).tolist())
        return judge_within(change, [replace(verdict, document=id) for id in ids], actor)


def verdict_at(document: str, path: str, kind: Kind) -> Verdict:
    facet, category = split_facet(path)
    if not category:
        raise BadInput(f"Name the facet and then the category, as in topic/{path}.")
    raw = {"document": document, "facet": facet, "category": category, "verdict": kind}
    return parse_verdict(raw)


def select(index: Index, filter: Filter) -> tuple[Selection, NDArray[np.float64]]:
    """The documents that pass the filter, and how well each answers its query, from 0 to 1."""
    size = len(index.filing.exists)
    found: Mask = np.ones(size, bool)
    relevance = np.zeros(size)
    if filter.query.strip():
        terms, present = postings.query_terms(filter.query), np.zeros(size, np.intp)
        for matches in index.find(terms):
            np.add.at(present, matches.positions, 1)
            np.add.at(relevance, matches.positions, matches.weights / len(terms))
        found &= present >= max(len(terms), 1)
    for field, values in filter.metadata.items():
        having = np.zeros(size, bool)
        for matches in index.find(postings.value_terms(field_values(values, field))):
            having[matches.positions] = True
        found &= having
    return Selection(index.filing, index.view.schema, filter, found), relevance


def hits(index: Index, positions: Positions, query: str = "") -> list[Hit]:
    found = {position: hit(index, row, query) for position, row in index.rows(positions)}
    return [found[position] for position in positions.tolist()]


def hit(index: Index, row: Stored, query: str = "") -> Hit:
    record = stored_record(index.view, row)
    shown = excerpt(index.text(replace(row.document(), title="")), query)
    metadata = record.get("metadata", {})
    return Hit(row.id, row.title, shown, record["labels"], record["suggestions"], metadata)


def _sort_keys(
    positions: Positions, order: Order, selection: Selection, relevance: NDArray[np.float64]
) -> NDArray[np.int64]:
    """A key owes nothing to other documents, so a cursor holds while they come and go."""
    rank: NDArray[Any]
    match order:
        case "oldest":
            return positions.astype(np.int64)
        case "newest":
            rank = np.zeros(len(positions))
        case "relevance":
            rank = 1 - relevance[positions]
        case "surest":
            rank = 1 - selection.confidence()[positions]
        case "doubtful":
            rank = selection.confidence()[positions]
        case _:
            raise BadInput("The order is one of newest, oldest, relevance, surest and doubtful.")
    return np.rint(rank * _RANK_STEPS).astype(np.int64) * _POSITIONS + _POSITIONS - 1 - positions


def _read_cursor(cursor: str, order: Order) -> int:
    if match := re.fullmatch(f"{re.escape(order)}-([0-9a-f]{{1,15}})", cursor):
        return int(match[1], 16)
    raise BadInput(f"The cursor is not that of a page in the order {order!r}. Start without one.")


def _facet_counts(schema: Schema, counts: dict[int, tuple[int, int, int]]) -> list[FacetCounts]:
    facets = {
        id: FacetCounts(facet.name, *counts.get(id, (0, 0, 0)), [])
        for id, facet in schema.facets.items()
    }
    paths = schema.paths
    used = sorted(counts.keys() - facets.keys(), key=lambda id: paths[id].casefold().split("/"))
    for category in map(schema.categories.__getitem__, used):
        parent = paths[category.parent] if category.parent else None
        count = CategoryCount(paths[category.id], category.name, parent, *counts[category.id])
        facets[category.facet].categories.append(count)
    return list(facets.values())
