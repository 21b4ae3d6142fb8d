"""The feature table: one class against the others, and a text between them.

The score is w·x + b. With m the midpoint of the two classes' mean vectors, a feature contributes
w(x − m), and the baseline is b + w·m.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facetry.insight.explaining.census import Census
from facetry.insight.explaining.evidence import Reading, Values, is_piece
from facetry.insight.explanation import FeatureRow, Kind
from facetry.learn.arrays import Flags, Ints
from facetry.learn.vocabulary import MEANING
from facetry.text.terms import BLOCK_MASK, Block

Namer = Callable[[list[int]], list[str]]

_KINDS: dict[int, Kind] = {
    Block.WORD: "word",
    Block.PAIR: "pair",
    Block.CHARACTER: "character",
    Block.CHARACTER_PAIR: "character pair",
    Block.MARKUP: "element",
    Block.LAYER: "layer",
    MEANING & int(BLOCK_MASK): "encoder",
}


def kind_of(term: int) -> Kind | None:
    """None for the pieces of words, which have no rows of their own."""
    return _KINDS.get(term & int(BLOCK_MASK))


def key_of(term: int) -> str:
    return f"#{term:016x}"


class FeatureTable(NamedTuple):
    score: float
    baseline: float
    rest: float
    unlisted: int
    rows: list[FeatureRow]


class Contrast:
    """All that does not depend on the text. Arrays hold a value for each feature."""

    def __init__(
        self, census: Census, weights: Values, bias: float, inside: Flags, outside: Flags
    ) -> None:
        self.census, self.weights, self.bias = census, weights, bias
        self.inside, self.outside = inside, outside
        """Which exemplars are in the class, and which in the others."""
        ours, theirs = census.means(inside), census.means(outside)
        self._counts = [(each, each.sum() or 1) for each in map(census.counts, (inside, outside))]
        self._midpoint = (ours + theirs) / 2
        self._expected = census.credited(weights * self._midpoint)
        self._baseline = bias + float(self._expected.sum())
        gaps = np.abs(self._pooled(census.credited(weights * (ours - theirs))))
        self._significance = gaps / (gaps.sum() or 1)

    def table(self, reading: Reading, limit: int, name: Namer) -> FeatureTable:
        """The `limit` most important features of each group, or with 0 all that count."""
        census, size = self.census, len(self.weights)
        added = self.weights * reading.vector
        contributions = self._pooled(added * census.is_whole - self._expected)
        # A word that the model does not know may still count, by its pieces. It gets a row too.
        words, from_pieces = reading.words, reading.by_word(self.weights, is_piece(reading.hashes))
        known = reading.features[words] >= 0
        np.add.at(contributions, reading.features[words[known]], from_pieces[known])
        strangers, which, times = np.unique(
            reading.hashes[words[~known]], return_inverse=True, return_counts=True
        )
        of_strangers = np.bincount(which, from_pieces[~known], len(strangers))
        contributions = reading.reliance * np.append(contributions, of_strangers).astype(float)
        is_well = np.append(reading.vector > self._midpoint, np.ones(len(strangers), bool))
        is_well[: census.space.dimensions] = True

        counting = np.flatnonzero(contributions)
        sizes, in_text = np.abs(contributions[counting]), reading.counts[census.is_whole].sum() or 1
        is_meaning = counting < census.space.dimensions
        chosen, total = counting[_largest(sizes, is_well[counting], limit, is_meaning)], sizes.sum()
        terms = np.append(census.space.hashes, strangers)[chosen].tolist()
        rows = []
        for row, term, feature in zip(chosen.tolist(), terms, name(terms), strict=True):
            if row < size:
                count, significance = int(reading.counts[row]), float(self._significance[row])
                classes = [(int(n[row]), float(n[row] / all)) for n, all in self._counts]
            else:
                count, significance, classes = int(times[row - size]), 0.0, [(0, 0.0), (0, 0.0)]
            contribution = float(contributions[row])
            named = feature, kind_of(term) or "word", key_of(term)
            rows.append(
                FeatureRow(
                    *named,
                    "well" if is_well[row] else "under",
                    contribution,
                    float(abs(contribution) / total),
                    significance,
                    count,
                    float(count / in_text),
                    *classes[0],
                    *classes[1],
                )
            )
        contributions[chosen] = 0
        score, baseline = (reading.reliance * x for x in (self.bias + added.sum(), self._baseline))
        return FeatureTable(
            float(score), baseline, float(contributions.sum()), len(counting) - len(chosen), rows
        )

    def _pooled(self, amounts: Values) -> Values:
        """An encoder's dimensions mean nothing one by one, so the first stands for them all."""
        if dimensions := self.census.space.dimensions:
            amounts[0], amounts[1:dimensions] = amounts[:dimensions].sum(), 0
        return amounts


def _largest(sizes: Values, is_well: Flags, limit: int, always: Flags) -> Ints:
    order = np.argsort(-sizes, kind="stable")
    ranks = np.where(is_well[order], is_well[order].cumsum(), (~is_well[order]).cumsum())
    return order[(ranks <= limit) | always[order]] if limit else order
