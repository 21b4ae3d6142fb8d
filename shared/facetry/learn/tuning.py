"""How sure the model must be before it suggests, set from the out-of-fold results."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from facetry.domain.schema import Schema
from facetry.learn.arrays import NO, UNKNOWN, YES, Floats, owners
from facetry.learn.calibration import ceilings
from facetry.learn.heads import Heads
from facetry.learn.held_out import HeldOut
from facetry.learn.measures import best_cutoff, f_measure
from facetry.learn.weights import Weights

_LOWEST_F = 0.2
_LOWEST_CHILD_F = 0.7
"""Where the alternative to a doubtful child is its parent rather than silence."""
_UNTESTED_F = 0.6
"""Assumed for a category that has no negatives to be wrong about."""
_NAME_ONLY_F = 0.7
_GATED_SHARE = 0.12
_GATE_HEIGHT = 0.38
"""A gate stands at most this far along the way from a blank text's score to a typical one."""
_SMALL_GATE_HEIGHT, _SMALL = 0.62, 100
"""Among few documents, common words look rare and raise every score. Among so many, no more."""
_FEW_EXAMPLES = 0.2
"""Of the contest's median: such a category's scores are low whatever the text."""


class Tuning(Struct, frozen=True):
    thresholds: Floats
    """Per head, the confidence that a suggestion needs."""
    gates: Floats
    """Per head, the score below which a text is taken to be off the facet's topics."""
    quality: dict[int, tuple[float, float]]
    """Per facet, the out-of-fold micro and macro F1 at these thresholds."""


def threshold_for(f: float, recall_weight: float) -> float:
    """Calibrated confidences give their best F-beta when cut at that F over 1 + beta²."""
    return min(max(f, _LOWEST_F) / (1 + recall_weight**2), 0.99)


def recall_weight_of(category: int, schema: Schema) -> float:
    current = schema.current(category) if category in schema.recorded else None
    if current is None:
        return 1.0
    return schema.categories[current].recall_weight or schema.facet_of(current).recall_weight


def tune(heads: Heads, held_out: HeldOut, learned: Mapping[int, Weights], schema: Schema) -> Tuning:
    biases = np.array([learned[category].bias for category in heads.of_category])
    weights = np.array([recall_weight_of(c, schema) for c in heads.categories.tolist()])
    thresholds = np.zeros(len(heads), np.float32)
    for category, head in heads.of_category.items():
        f = _expected_f(head, heads, held_out, weights[head])
        has_parent = category in schema.categories and schema.implied_yes(category)
        if has_parent and heads.exclusive[heads.contests[head]]:
            f = max(f, _LOWEST_CHILD_F)
        thresholds[head] = threshold_for(f, weights[head])
    thresholds *= ceilings(heads.examples)  # modesty must not cost a rare category its recall
    gates = np.full(len(heads), -np.inf, np.float32)
    read = len(held_out.documents) + held_out.unlabelled
    height = np.interp(read, (0, _SMALL), (_SMALL_GATE_HEIGHT, _GATE_HEIGHT))
    may_gate = heads.exclusive | (read < _SMALL / 4)
    for contest in np.flatnonzero(may_gate & (heads.scopes < 0)):
        members = slice(*heads.starts[contest : contest + 2])
        entries = slice(*held_out.starts[[members.start, members.stop]])
        reached = held_out.scores[entries][held_out.best[entries]]
        if len(reached) and heads.examples[members].any():
            shares = _GATED_SHARE * 2 / (1 + np.maximum(weights[members], 1) ** 2)
            blank = biases[members]
            highest = blank + height * (np.median(reached) - blank)
            gate = np.minimum(np.quantile(reached, shares), highest)
            examples = heads.examples[members]
            is_gated = examples >= _FEW_EXAMPLES * np.median(examples[examples > 0])
            gates[members] = np.where(is_gated, gate, -np.inf)
    return Tuning(thresholds, gates, _quality(heads, held_out, thresholds))


def _expected_f(head: int, heads: Heads, held_out: HeldOut, recall_weight: float) -> float:
    if not heads.examples[head]:
        return _NAME_ONLY_F
    if not held_out.negatives[head]:
        return _UNTESTED_F
    entries = slice(*held_out.starts[head : head + 2])
    confidences, truths = held_out.confidences[entries], held_out.truths[entries]
    judged = (truths != UNKNOWN) & (confidences > 0)
    positives = int(np.count_nonzero(truths == YES))
    return best_cutoff(confidences[judged], truths[judged] == YES, recall_weight, positives).f


def _quality(heads: Heads, held_out: HeldOut, thresholds: Floats) -> dict[int, tuple[float, float]]:
    head = owners(held_out.starts)
    may_win = held_out.best | ~heads.exclusive[heads.contests[head]]
    taken, is_yes = may_win & (held_out.confidences >= thresholds[head]), held_out.truths == YES
    outcomes = taken & is_yes, taken & (held_out.truths == NO), ~taken & is_yes
    counts = np.array([np.bincount(head[outcome], minlength=len(heads)) for outcome in outcomes])
    facets, tested = heads.facets[heads.contests], (heads.examples > 0) & (held_out.negatives > 0)
    quality = {}
    for facet in np.unique(facets[tested]).tolist():
        own = counts[:, tested & (facets == facet)]
        quality[facet] = float(f_measure(*own.sum(axis=1))), float(f_measure(*own).mean())
    return quality
