"""How well suggestions agree with labels. What people left unknown counts neither way."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, product

import numpy as np
from msgspec import Struct

from facetry.domain.decisions import Decisions
from facetry.domain.results import Answer
from facetry.domain.schema import Facet, Schema
from facetry.learn.measures import f_measure

ENOUGH_EXAMPLES = 10
_MOST_CONFUSIONS = 20


class Outcome(Struct, frozen=True, gc=False):
    """What people and the model said about one document."""

    decisions: Decisions
    suggested: tuple[int, ...]
    ranked: tuple[int, ...] = ()

    @classmethod
    def of(cls, decisions: Decisions, answer: Answer) -> "Outcome":
        ranked = tuple(id for id, _ in answer.candidates or ())
        return cls(decisions, tuple(id for id, _ in answer.suggestions), ranked)

    def taken(self, schema: Schema) -> set[int]:
        """A suggestion also counts for its ancestors."""
        return set(self.suggested).union(*map(schema.implied_yes, self.suggested))


class CategoryFigures(Struct):
    category: str
    support: int
    """The documents that are a yes."""
    negatives: int
    hits: int
    wrong: int
    precision: float | None
    """None without negatives, since then no suggestion could have been wrong."""
    recall: float | None
    f: float | None
    """F-beta, at the category's recall weight."""
    accuracy: float | None
    threshold: float | None
    examples: int
    """What the model learned from."""
    short_of_examples: bool


class Confusion(Struct):
    labelled: str
    suggested: str
    documents: int


class FacetFigures(Struct):
    facet: str
    documents: int
    answered: float
    """The share of the documents with a suggestion."""
    precision: float | None
    recall: float | None
    micro_f1: float | None
    macro_f1: float | None
    accuracy: float | None
    """The share of completely labelled documents with nothing wrong and nothing missed."""
    f1_at_k: float | None
    ndcg: float | None
    categories: list[CategoryFigures]
    confusions: list[Confusion]


class Learned(Struct, frozen=True):
    """What the model has of each category."""

    thresholds: Mapping[int, float] = {}
    examples: Mapping[int, int] = {}


def figures(
    outcomes: Iterable[Outcome], schema: Schema, learned: Learned, k: int
) -> list[FacetFigures]:
    """For each facet about which any document has a decision."""
    tallies = [_Tally(facet, schema, k) for facet in schema.facets.values()]
    for outcome, tally in product(outcomes, tallies):
        if is_decided(outcome.decisions, tally.facet.id, schema):
            tally.add(outcome)
    return [tally.figures(learned) for tally in tallies if tally.labellings]


def is_decided(decisions: Decisions, facet: int, schema: Schema) -> bool:
    """Whether anything in the facet is."""
    members = schema.descendants(facet)
    is_named = not (members.isdisjoint(decisions.filed) and members.isdisjoint(decisions.no))
    return is_named or facet in dict(decisions.horizons)


def share(part: float, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


class _Tally:
    """The lists have an item for each time that something happened."""

    def __init__(self, facet: Facet, schema: Schema, k: int) -> None:
        self.facet, self.schema, self.k = facet, schema, k
        self.members, self.answered = schema.descendants(facet.id), 0
        self.labellings: list[Decisions] = []
        self.hits: list[int] = []
        self.wrong: list[int] = []
        self.confused: list[tuple[int, int]] = []
        self.accuracy: list[float] = []
        self.f1_at_k: list[float] = []
        self.ndcg: list[float] = []

    def add(self, outcome: Outcome) -> None:
        schema, decisions = self.schema, outcome.decisions
        taken, filed = self.members & outcome.taken(schema), self.members & decisions.filed
        wrong = {id for id in taken if decisions.of(schema.categories[id]) is False}
        self.answered += bool(taken)
        self.labellings.append(decisions)
        self.hits += taken & decisions.yes
        self.wrong += wrong
        self.confused += product(filed - taken, wrong.intersection(outcome.suggested))
        if self.facet.id in dict(decisions.horizons):
            self.accuracy.append(not wrong and filed <= taken)
            if filed:
                self._add_ranking(outcome, filed)

    def _add_ranking(self, outcome: Outcome, filed: frozenset[int]) -> None:
        decisions, categories = outcome.decisions, self.schema.categories
        found = [
            id in filed
            for id in outcome.ranked
            if id in filed or (id in self.members and decisions.of(categories[id]) is False)
        ][: self.k]
        listed = min(self.k, len(self.members))
        self.f1_at_k.append(2 * sum(found) / (listed + len(filed)))
        self.ndcg.append(_gain(found) / _gain([True] * min(len(filed), self.k)))

    def figures(self, learned: Learned) -> FacetFigures:
        schema, rows = self.schema, self._rows(learned)
        # A parent that only sums up its children would count each of their documents twice.
        filed = {id for decisions in self.labellings for id in decisions.filed}
        own = [row for id, row in rows.items() if id in filed or not schema.implied_no(id)]
        tested = [(r.hits, r.wrong, r.support - r.hits) for r in own if r.negatives]
        counts = np.array(tested, np.int64).reshape(-1, 3).T
        hits, wrong, missed = counts.sum(axis=1).tolist()
        each = f_measure(*counts)[counts[0] + counts[2] > 0].tolist()
        confused = Counter(self.confused).most_common(_MOST_CONFUSIONS)
        return FacetFigures(
            facet=self.facet.name,
            documents=len(self.labellings),
            answered=round(self.answered / len(self.labellings), 4),
            precision=share(hits, hits + wrong),
            recall=share(sum(row.hits for row in own), sum(row.support for row in own)),
            micro_f1=share(2 * hits, 2 * hits + wrong + missed),
            macro_f1=_mean(each),
            accuracy=_mean(self.accuracy) if tested else None,
            f1_at_k=_mean(self.f1_at_k) if tested else None,
            ndcg=_mean(self.ndcg) if tested else None,
            categories=list(rows.values()),
            confusions=[
                Confusion(schema.paths[labelled], schema.paths[suggested], count)
                for (labelled, suggested), count in confused
            ],
        )

    def _rows(self, learned: Learned) -> dict[int, CategoryFigures]:
        schema, rows = self.schema, {}
        yeses = chain.from_iterable(decisions.yes for decisions in self.labellings)
        counts = Counter(yeses), self._negatives(), Counter(self.hits), Counter(self.wrong)
        for id in sorted(self.members, key=schema.paths.__getitem__):
            support, negatives, hits, wrong = (each[id] for each in counts)
            if not support and id not in schema.suggestible:
                continue
            weight = schema.categories[id].recall_weight or self.facet.recall_weight
            f = round(float(f_measure(hits, wrong, support - hits, weight)), 4)
            examples, right = learned.examples.get(id, 0), hits + negatives - wrong
            rows[id] = CategoryFigures(
                category=schema.paths[id],
                support=support,
                negatives=negatives,
                hits=hits,
                wrong=wrong,
                precision=share(hits, hits + wrong) if negatives else None,
                recall=share(hits, support),
                f=f if support and negatives else None,
                accuracy=share(right, support + negatives) if negatives else None,
                threshold=learned.thresholds.get(id),
                examples=examples,
                short_of_examples=examples < ENOUGH_EXAMPLES,
            )
        return rows

    def _negatives(self) -> Counter[int]:
        """How many documents are a no, without visiting every pair of document and category."""
        negatives, horizons = Counter[int](), Counter[int]()
        for decisions, count in Counter(self.labellings).items():
            horizon = dict(decisions.horizons).get(self.facet.id, 0)
            horizons[horizon] += count
            for id in decisions.no:
                negatives[id] += count * (id > horizon)
            for id in (*decisions.yes, *decisions.unknown):
                negatives[id] -= count * (id <= horizon)
        covering, oldest_first = 0, sorted(horizons.items())
        for id in sorted(self.members, reverse=True):
            while oldest_first and oldest_first[-1][0] >= id:
                covering += oldest_first.pop()[1]
            negatives[id] += covering
        return negatives


def _gain(found: Sequence[bool]) -> float:
    return sum(1 / math.log2(rank + 2) for rank, is_right in enumerate(found) if is_right)


def _mean(values: Sequence[float]) -> float | None:
    return share(math.fsum(values), len(values))
