"""What to label next: the documents that would teach the most, and some random audits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.fields import checked_id
from facetry.domain.people import Actor, Role
from facetry.domain.results import Scored, Suggestion, named
from facetry.domain.schema import Category, Schema
from facetry.insight.quality.evaluation import is_decided
from facetry.insight.quality.worth import SHORTLIST, doubt, varied
from facetry.service.live import Live, live_model
from facetry.service.quality import aims
from facetry.service.quality.labelled import Labelled, labelled, opening
from facetry.service.runtime import Runtime, View
from facetry.store import documents, review
from facetry.store.documents import Stored

MAX_ITEMS = 500
AUDIT_SHARE, AUDIT_SHARE_FOR_AN_AIM = 0.1, 0.5

_POOL = 4000
"""So many open documents are scored, however large the collection is."""
_COMPARED_SEEN = 300
_READ_CHARACTERS = 10_000
_CANDIDATES = 5
_CHUNK = 200


class Request(Struct, frozen=True, forbid_unknown_fields=True):
    path: str | None = None
    """A facet, or a category with its facet first. None stands for every facet."""
    limit: Annotated[int, Meta(ge=1, le=MAX_ITEMS)] = 20
    skip: Annotated[tuple[str, ...], Meta(max_length=10_000)] = ()
    """Ids to leave out."""
    fresh: bool = False
    """Leave out what review has handed out before."""
    audit_share: Annotated[float, Meta(ge=0, le=1)] | None = None


class ReviewItem(Struct):
    id: str
    title: str
    excerpt: str
    audit: bool
    """Drawn at random. The precision aims rest on these, so none should be passed over."""
    doubt: float | None
    """From 0 to 1. None before the first model."""
    candidates: list[Suggestion]


class Review(Struct):
    model: int | None
    items: list[ReviewItem]
    aims: list[aims.Standing]


def next_to_label(runtime: Runtime, name: str, request: Request, actor: Actor) -> Review:
    """Records what it hands out, since a precision aim must know how each label came about."""
    actor.require(Role.CONTRIBUTOR)
    live = live_model(runtime, name)
    with runtime.view(name) as view:
        known = labelled(runtime, view)
        scope = _Scope(view.schema, live, request.path, known)
        draw = _Draw(view, scope, known, request)
        audits = draw.audits()
        picks = draw.picks(request.limit - len(audits), audits)
    rows = _interleaved(picks, audits)
    is_audit = {row.number: False for row in picks} | dict.fromkeys(draw.audited, True)
    if is_audit:
        with runtime.change(name) as change:
            review.record(change.conn, change.collection.id, is_audit, change.now)
    candidates = scope.candidates([row.document() for row in rows], draw.decisions(rows))
    items = [
        ReviewItem(
            row.id,
            row.title,
            opening(row),
            is_audit[row.number],
            round(scope.doubt(scored), 4) if live.model else None,
            named(scored, view.schema),
        )
        for row, scored in zip(rows, candidates, strict=True)
    ]
    return Review(live.version, items, aims.described(live, view.schema))


class _Scope:
    """The facets, or the one category, that the review is about."""

    def __init__(
        self, schema: Schema, live: Live, path: str | None, known: Mapping[int, Labelled]
    ) -> None:
        self.schema, self.live = schema, live
        self.filed_shares = _filed_shares(known, schema)
        node = schema.node(path) if path else None
        self.category = node if isinstance(node, Category) else None
        self.facets = {facet.id for facet in schema.facets.values() if not facet.retired}
        self.members = frozenset(schema.categories)
        if node:
            self.facets = {self.category.facet if self.category else node.id}
            self.members = schema.descendants(node.id) | {node.id}
        self.exclusive = live.model.exclusive if live.model else {}
        own = aims.of_live(live, schema)
        self.aims = [aim for id, aim in own.items() if aims.facet_of(id, schema) in self.facets]

    def is_open(self, decisions: Decisions) -> bool:
        """Whether a person has something left to decide."""
        schema, category = self.schema, self.category
        if category is None:
            done = {schema.categories[id].facet for id in decisions.filed}
            return not decisions or not self.facets <= done.union(dict(decisions.horizons))
        if (truth := decisions.of(category)) is None:
            filed = decisions.filed & schema.descendants(category.facet)
            rivals = filed - schema.ancestors(category.id)
            return not (rivals and self.exclusive.get(category.facet))
        # What is filed under a parent has still to be sorted into its children.
        below = {decisions.of(schema.categories[id]) for id in schema.children(category.id)}
        return truth and None in below and True not in below

    def awaits_audit(self, decisions: Decisions) -> bool:
        if self.category:
            return self.is_open(decisions)
        decided = {facet for facet in self.facets if is_decided(decisions, facet, self.schema)}
        aimed = {aims.facet_of(aim.node, self.schema) for aim in self.aims}
        return bool(aimed - decided) or not decided

    def candidates(
        self, contents: Sequence[Content], decisions: Sequence[Decisions]
    ) -> list[list[Scored]]:
        top = _CANDIDATES * (4 if self.category else 1)
        answers = self.live.score(contents).answers(self.schema, decisions, top)
        return [[c for c in each.candidates or () if c[0] in self.members] for each in answers]

    def doubt(self, candidates: Sequence[Scored]) -> float:
        """Without candidates, for want of a model or of a known word, anything would be news."""
        if self.category:
            return 2 * min(doubt([c for _, c in candidates], exclusive=False), 0.5)
        by_facet = defaultdict(list)
        for id, confidence in candidates:
            by_facet[self.schema.categories[id].facet].append(confidence)
        doubts = [
            doubt(own, exclusive=self.exclusive.get(f, False), filed_share=self.filed_shares[f])
            for f, own in by_facet.items()
        ]
        return sum(doubts) / len(doubts) if doubts else 0.5


class _Draw:
    def __init__(
        self, view: View, scope: _Scope, known: Mapping[int, Labelled], request: Request
    ) -> None:
        self.view, self.scope, self.known, self.request = view, scope, known, request
        self.chance = np.random.default_rng(view.collection.clock)
        self.drawn = review.drawn(view.conn, view.collection.id)
        skipped_ids = list(map(checked_id, request.skip))
        self.skipped = review.numbers_of(view.conn, view.collection.id, skipped_ids)
        self.audited: list[int] = []
        """Drawn as audits for the first time or again, with those that are labelled already."""

    def decisions(self, rows: Iterable[Stored]) -> list[Decisions]:
        return [self._decisions(row.number) for row in rows]

    def audits(self) -> list[Stored]:
        """The next open documents in one fixed random order of the whole collection.

        The labelled ones on the way count as audits too. Otherwise the sample would lack the hard
        documents that the ranking has already taken, and flatter the model.
        """
        collection, share = self.view.collection, self.request.audit_share
        if share is None:
            is_wanted = any(aim.threshold is None for aim in self.scope.aims)
            share = AUDIT_SHARE_FOR_AN_AIM if is_wanted else AUDIT_SHARE
        count = int(share * self.request.limit + self.chance.random())
        lots = np.random.default_rng(collection.id).random(collection.size)
        order = (collection.first_number + lots.argsort()).tolist()
        earlier = {number for number, each in self.drawn.items() if each.audit}
        passed = set(self.skipped) | (earlier if self.request.fresh else set())
        waiting = (n for n in order if n not in passed and self._awaits_audit(n))
        if rows := list(islice(self._rows(waiting), count)):
            way = order[: order.index(rows[-1].number)]
            self.audited = [n for n in way if n not in earlier and not self._awaits_audit(n)]
            self.audited += [row.number for row in rows]
        return rows

    def picks(self, count: int, audits: Sequence[Stored]) -> list[Stored]:
        if not count:
            return []
        shown = [row.number for row in audits] + self.skipped[::-1]
        shown += sorted(self.drawn, key=lambda n: -self.drawn[n].at) if self.request.fresh else []
        pool = [(row.number, _shortened(row)) for row in islice(self._pool(set(shown)), _POOL)]
        contents, decisions = [c for _, c in pool], [self._decisions(n) for n, _ in pool]
        doubts = np.array(list(map(self.scope.doubt, self.scope.candidates(contents, decisions))))
        short = np.argsort(-doubts, kind="stable")[: max(SHORTLIST, 2 * count)].tolist()
        if self.scope.live.model is None:
            shown += self.known
        seen = [_shortened(row) for row in self._rows(shown[:_COMPARED_SEEN])]
        chosen = varied([contents[at] for at in short], doubts[short].tolist(), seen, count)
        return list(self._rows(pool[short[at]][0] for at in chosen))

    def _pool(self, left_out: set[int]) -> Iterator[Stored]:
        """Open documents at random. A rare category first gets those that concern it."""
        conn, collection, category = self.view.conn, self.view.collection, self.scope.category
        first: list[int] = []
        if category:
            first = [n for n, each in self.known.items() if category.id in each.decisions.filed]
            members = sorted(self.scope.members)[:100]
            first += review.suggesting(conn, collection, members, _POOL // 2)
        rest = (collection.first_number + self.chance.permutation(collection.size)).tolist()
        numbers = (n for n in dict.fromkeys(chain(first, rest)) if n not in left_out)
        return self._rows(n for n in numbers if self.scope.is_open(self._decisions(n)))

    def _rows(self, numbers: Iterable[int]) -> Iterator[Stored]:
        remaining = iter(numbers)
        while chunk := list(islice(remaining, _CHUNK)):
            found = documents.by_numbers(self.view.conn, chunk)
            yield from (found[number] for number in chunk if number in found)

    def _decisions(self, number: int) -> Decisions:
        return self.known[number].decisions if number in self.known else UNDECIDED

    def _awaits_audit(self, number: int) -> bool:
        return number not in self.known or self.scope.awaits_audit(self.known[number].decisions)


def _filed_shares(known: Mapping[int, Labelled], schema: Schema) -> dict[int, float]:
    """By facet, the share of the labelled documents that have one of its categories."""
    sample = list(islice(known.values(), 0, None, 1 + len(known) // _POOL))
    filed = Counter(
        facet
        for each in sample
        for facet in {schema.categories[id].facet for id in each.decisions.filed}
    )
    return {facet: filed[facet] / max(len(sample), 1) for facet in schema.facets}


def _shortened(row: Stored) -> Content:
    document = row.document()
    if document.format == "text":
        document.text = document.text[:_READ_CHARACTERS]
    return document


def _interleaved(picks: Sequence[Stored], audits: Sequence[Stored]) -> list[Stored]:
    """Spread evenly, so that whoever stops early has still done their share of audits."""
    placed = [
        ((n + 0.5) / len(rows), row) for rows in (picks, audits) for n, row in enumerate(rows)
    ]
    return [row for _, row in sorted(placed, key=lambda pair: pair[0])]
