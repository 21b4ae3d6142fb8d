"""What all explanations of one model share."""

from collections.abc import Callable
from functools import lru_cache, partial
from weakref import proxy

import numpy as np

from facetry.domain.content import Content
from facetry.domain.documents import Document
from facetry.domain.errors import Conflict
from facetry.domain.schema import Category, Schema
from facetry.insight.explaining.census import Census
from facetry.insight.explaining.contrast import Contrast
from facetry.insight.explaining.evidence import Space, Subject
from facetry.insight.explaining.exemplars import Exemplars
from facetry.insight.explaining.occurrences import Passage, spellings
from facetry.learn.arrays import Flags
from facetry.learn.model import Model

_KEPT_CONTRASTS, _KEPT_PASSAGES = 4, 64


class Explainer:
    """For one model, schema and set of exemplars. `fetch` gives an exemplar's document by key.

    `earlier` is the explainer of the exemplars that these grew from.
    """

    def __init__(
        self,
        model: Model,
        schema: Schema,
        exemplars: Exemplars,
        fetch: Callable[[int], Document | None],
        version: int | None = None,
        earlier: "Explainer | None" = None,
    ) -> None:
        self.version = version
        self.model, self.schema, self.exemplars, self._fetch = model, schema, exemplars, fetch
        self._censuses: dict[int | None, Census] = dict(earlier._censuses) if earlier else {}
        """By specialist. Each is brought up to date when it is first needed."""
        # Weakly, or each replaced explainer would hold its arrays until a full garbage collection.
        self._contrast = lru_cache(_KEPT_CONTRASTS)(partial(Explainer._draw_contrast, proxy(self)))
        self.passage = lru_cache(_KEPT_PASSAGES)(partial(Explainer._read_passage, proxy(self)))
        self._names: dict[int, str] = dict(earlier._names) if earlier else {}

    def contrast(self, subject: Subject, rival: Subject | None) -> Contrast:
        return self._contrast(subject.head, rival.head if rival else None)

    def names(self, terms: list[int], census: Census) -> dict[int, str]:
        """Pairs and other terms that are no words, as the exemplars spell them."""
        if missing := [term for term in terms if term not in self._names]:
            for row, held in census.first_holders(missing).items():
                if document := self._fetch(self.exemplars.keys[row]):
                    self._names |= spellings(set(held), document, self.exemplars.learn_from)
        return {term: self._names[term] for term in terms if term in self._names}

    def _read_passage(self, row: int) -> Passage | None:
        document = self._fetch(self.exemplars.keys[row])
        return Passage(document.id, document, self.exemplars.learn_from) if document else None

    def _census(self, specialist: int | None) -> Census:
        census = self._censuses.get(specialist)
        if not (census and census.exemplars is self.exemplars and census.space.model is self.model):
            style = None if specialist is None else self.model.specialists[specialist]
            census = Census(self.exemplars, Space(self.model, style), census)
            self._censuses[specialist] = census
        return census

    def _draw_contrast(self, head: int, rival: int | None) -> Contrast:
        specialists = enumerate(self.model.specialists)
        census = self._census(next((n for n, each in specialists if head in each.heads), None))
        (weights, bias), (inside, outside) = census.space.weights(head), self._sides(head)
        if rival is not None:
            rival_weights, rival_bias = census.space.weights(rival)
            weights, bias = weights - rival_weights, bias - rival_bias
            outside = self._sides(rival)[0] & ~inside
        return Contrast(census, weights, bias, inside, outside)

    def _sides(self, head: int) -> tuple[Flags, Flags]:
        """The exemplars that are a yes for a head, and those that are a no among its scope's."""
        heads, (labellings, own) = self.model.header.heads, self.exemplars.labellings

        def today(head: int) -> int:
            return self.schema.current(int(heads.categories[head])) or 0

        contest, category = heads.contests[head], self.schema.categories[today(head)]
        scope = today(heads.scopes[contest]) if heads.scopes[contest] >= 0 else 0
        rivals = set(
            map(today, heads.members(contest) if heads.exclusive[contest] or scope else ())
        )
        inside = np.array([category.id in each.yes for each in labellings], bool)
        outside = [
            (not scope or scope in each.yes)
            and (each.of(category) is False or not rivals.isdisjoint(each.yes))
            for each in labellings
        ]
        return inside[own], (np.array(outside, bool) & ~inside)[own]


def category_for(model: Model, schema: Schema, content: Content, path: str | None) -> Category:
    node = None if path is None else schema.node(path)
    if isinstance(node, Category):
        return node
    for id, _ in model.choose(model.score([content]), schema, top=1)[0].candidates or ():
        if node is None or schema.categories[id].facet == node.id:
            return schema.categories[id]
    raise Conflict(
        "No category is likeliest: the model knows no word of the text, or none of the facet's "
        "categories. Name a category, as in FACET/NAME."
    )
