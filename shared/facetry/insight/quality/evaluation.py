"""How well suggestions agree with labels. What people left unknown counts neither way."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from facetry.domain.decisions import Decisions
from facetry.domain.schema import Facet, Schema
from facetry.learn.measures import f_measure

ENOUGH_EXAMPLES = 10
_MOST_CONFUSIONS = 20
_PER_DOCUMENT = ("accuracy", "f1_at_k", "ndcg")


class Outcome(Struct, frozen=True, gc=False):
    """What people and the model said about one document."""

    decisions: Decisions
    suggested: tuple[int, ...]
    ranked: tuple[int, ...] = ()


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
    tallies = {id: _Tally(facet, schema, k) for id, facet in schema.facets.items()}
    for outcome, count in Counter(outcomes).items():
        for facet in decided_facets(outcome.decisions, schema):
            tallies[facet].add(outcome, count)
    return [tally.figures(learned) for tally in tallies.values() if tally.documents]


def decided_facets(decisions: Decisions, schema: Schema) -> set[int]:
    """The facets in which anything is decided."""
    named = (schema.categories[id].facet for id in (*decisions.filed, *decisions.no))
    return {*named, *dict(decisions.horizons)}


class _Tally:
    def __init__(self, facet: Facet, schema: Schema, k: int) -> None:
        self.facet, self.schema, self.k = facet, schema, k
        self.members = schema.descendants(facet.id)
        self.documents = self.answered = 0
        self.hits, self.wrong = Counter[int](), Counter[int]()
        self.labellings, self.confused = Counter[Decisions](), Counter[tuple[int, int]]()
        self.means: dict[str, list[tuple[float, int]]] = defaultdict(list)

    def add(self, outcome: Outcome, count: int) -> None:
        schema, decisions = self.schema, outcome.decisions
        suggested = self.members.intersection(outcome.suggested)
        taken = suggested.union(*map(schema.implied_yes, suggested))
        wrong = {id for id in taken if decisions.of(schema.categories[id]) is False}
        filed = self.members & decisions.filed
        self.documents += count
        self.answered += count * bool(suggested)
        self.labellings[decisions] += count
        self.hits.update(dict.fromkeys(taken & decisions.yes, count))
        self.wrong.update(dict.fromkeys(wrong, count))
        self.confused.update({(a, b): count for a in filed - taken for b in suggested & wrong})
        if self.facet.id in dict(decisions.horizons):
            self.means["accuracy"].append((not wrong and filed <= taken, count))
            if filed:
                self._add_ranking(outcome, filed, count)

    def _add_ranking(self, outcome: Outcome, filed: frozenset[int], count: int) -> None:
        decisions, categories = outcome.decisions, self.schema.categories
        found = [
            id in filed
            for id in outcome.ranked
            if id in filed or (id in self.members and decisions.of(categories[id]) is False)
        ][: self.k]
        listed = min(self.k, len(self.members))
        self.means["f1_at_k"].append((2 * sum(found) / (listed + len(filed)), count))
        ideal = _gain([True] * min(len(filed), self.k))
        self.means["ndcg"].append((_gain(found) / ideal, count))

    def figures(self, learned: Learned) -> FacetFigures:
        schema, support, negatives = self.schema, *self._decided()
        shown = [id for id in self.members if support[id] or id in schema.suggestible]
        rows = {
            id: self._row(id, support[id], negatives[id], learned)
            for id in sorted(shown, key=schema.paths.__getitem__)
        }
        # A parent that only sums up its children would count each of their documents twice.
        filed = {id for decisions in self.labellings for id in decisions.filed}
        own = [row for id, row in rows.items() if id in filed or not schema.implied_no(id)]
        tested = [(r.hits, r.wrong, r.support - r.hits) for r in own if r.negatives]
        hits, wrong, missed = np.array(tested, np.int64).reshape(-1, 3).sum(axis=0).tolist()
        each = [float(f_measure(*counts)) for counts in tested if counts[0] or counts[2]]
        accuracy, f1_at_k, ndcg = (self._mean(name) if tested else None for name in _PER_DOCUMENT)
        return FacetFigures(
            self.facet.name,
            self.documents,
            round(self.answered / self.documents, 4),
            _share(hits, hits + wrong),
            _share(sum(row.hits for row in own), sum(row.support for row in own)),
            _share(2 * hits, 2 * hits + wrong + missed),
            round(fmean(each), 4) if each else None,
            accuracy,
            f1_at_k,
            ndcg,
            list(rows.values()),
            [
                Confusion(schema.paths[labelled], schema.paths[suggested], count)
                for (labelled, suggested), count in self.confused.most_common(_MOST_CONFUSIONS)
            ],
        )

    def _decided(self) -> tuple[Counter[int], Counter[int]]:
        """How many documents are a yes and how many a no, without visiting every pair."""
        support, negatives, horizons = Counter[int](), Counter[int](), Counter[int]()
        for decisions, count in self.labellings.items():
            horizon = dict(decisions.horizons).get(self.facet.id, 0)
            horizons[horizon] += count
            support.update(dict.fromkeys(decisions.yes, count))
            negatives.update({id: count for id in decisions.no if id > horizon})
            excepted = (*decisions.yes, *decisions.unknown)
            negatives.subtract({id: count for id in excepted if id <= horizon})
        covering, newest_first = 0, sorted(horizons.items())
        for id in sorted(self.members, reverse=True):
            while newest_first and newest_first[-1][0] >= id:
                covering += newest_first.pop()[1]
            negatives[id] += covering
        return support, negatives

    def _row(self, id: int, support: int, negatives: int, learned: Learned) -> CategoryFigures:
        hits, wrong, examples = self.hits[id], self.wrong[id], learned.examples.get(id, 0)
        weight = self.schema.categories[id].recall_weight or self.facet.recall_weight
        is_tested = support and negatives
        return CategoryFigures(
            self.schema.paths[id],
            support,
            negatives,
            hits,
            wrong,
            _share(hits, hits + wrong) if negatives else None,
            _share(hits, support),
            round(float(f_measure(hits, wrong, support - hits, weight)), 4) if is_tested else None,
            _share(hits + negatives - wrong, support + negatives) if negatives else None,
            learned.thresholds.get(id),
            examples,
            examples < ENOUGH_EXAMPLES,
        )

    def _mean(self, name: str) -> float | None:
        pairs = self.means[name]
        return _share(sum(value * count for value, count in pairs), sum(n for _, n in pairs))


def _gain(found: Sequence[bool]) -> float:
    return sum(1 / math.log2(rank + 2) for rank, is_right in enumerate(found) if is_right)


def _share(part: float, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
