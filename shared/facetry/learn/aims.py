"""Precision aims: the confidence from which suggestions are shown to be right often enough."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from facetry.domain.results import Answer
from facetry.domain.schema import Node, Schema

RISK = 0.01
"""Of one lower bound. It is this strict because the best of many cuts is taken."""
_Z = NormalDist().inv_cdf(1 - RISK)
_BOLDNESS = 1.7
"""The live model learned from more than the folds did, and gives about this much higher odds.

At the same cut it would answer more documents than the sample vouches for.
"""
_DOUBT = 4
"""Imagined suggestions that only just meet the aim. They keep a lucky start from promising much."""


class Aim(Struct, frozen=True):
    """What a fair sample of documents shows about the aim of one facet or category."""

    node: int
    aim: float
    sample: int = 0
    cut: float | None = None
    """The out-of-fold confidence from which the sample meets the aim. None until it does."""
    precision: float | None = None
    lower_bound: float | None = None
    """Both at the cut or, without one, at the one that comes nearest."""
    answered: float = 0.0
    """The share of the sample that gets a suggestion."""
    audits_needed: int | None = None
    """0 once the aim is met. None if the model was never checked against it."""

    @property
    def threshold(self) -> float | None:
        """The confidence that a suggestion of the live model needs."""
        if self.cut is None:
            return None
        return round(_BOLDNESS * self.cut / (_BOLDNESS * self.cut + 1 - self.cut), 4)

    @property
    def reason(self) -> str:
        """Why a suggestion is held back."""
        aim = f"the precision aim of {100 * self.aim:g}%"
        if self.threshold is not None:
            return f"no category is likely enough for {aim}"
        if self.audits_needed is None:
            return f"the live model has not been checked against {aim}"
        return f"{aim} needs about {self.audits_needed:,} more labels, on audits from the review"


def lower_bound(right: NDArray[np.int64], total: NDArray[np.int64]) -> NDArray[np.float64]:
    """Clopper and Pearson's exact bound on a share."""
    from scipy.special import betaincinv

    return np.where(right > 0, betaincinv(np.maximum(right, 1), total - right + 1, RISK), 0.0)


def check(node: int, aim: float, sample: int, trials: Sequence[tuple[int, float, bool]]) -> Aim:
    """`trials` are the sample's out-of-fold suggestions: document, confidence, whether right."""
    flawless = math.ceil(math.log(RISK) / math.log(aim))
    if not trials:
        return Aim(node, aim, sample, audits_needed=_roughly(max(flawless, sample)))
    documents, confidences, is_right = map(np.array, zip(*trials, strict=True))
    order = np.argsort(-confidences)
    total = 1 + np.flatnonzero(np.diff(confidences[order], append=-1))
    right = np.cumsum(is_right[order])[total - 1]
    bounds = lower_bound(right, total)
    met = np.flatnonzero(bounds >= aim)
    cut = met[-1] if len(met) else bounds.argmax()
    precision, bound = round(float(right[cut] / total[cut]), 4), round(float(bounds[cut]), 4)
    found = Aim(node, aim, sample, None, precision, bound)
    if not len(met):
        return replace(found, audits_needed=_audits_needed(aim, sample, flawless, right, total))
    taken = order[: total[cut]]
    answered = round(len(np.unique(documents[taken])) / sample, 4)
    return replace(found, cut=float(confidences[taken[-1]]), answered=answered, audits_needed=0)


def _audits_needed(
    aim: float, sample: int, flawless: int, right: NDArray[np.int64], total: NDArray[np.int64]
) -> int:
    """How far the sample must grow for its most promising cut to pass, at today's precision.

    Labels also improve the model, so the guess stops at twice the present sample.
    """
    lead = ((right - aim * total) / (total + _DOUBT)).clip(1e-6)
    wanted = np.maximum(_Z**2 * aim * (1 - aim) / lead**2, flawless)
    more = sample * (float((wanted / total).min()) - 1)
    return _roughly(min(more, 2 * max(sample, flawless)))


def _roughly(count: float) -> int:
    """One digit, since every change of the figure rewrites the stored answers that quote it."""
    unit = 10 ** int(math.log10(max(count, 10)))
    return int(max(math.ceil(count / unit), 1) * unit)


@lru_cache(maxsize=64)
def aimed(schema: Schema) -> Mapping[int, Node]:
    """For each category under an aim, the nearest category above it that sets one, or its facet."""
    setters = {}
    for category in schema.categories.values():
        above = category
        while above.precision_aim is None and above.parent:
            above = schema.recorded[above.parent]
        setter = above if above.precision_aim else schema.facets[category.facet]
        if setter.precision_aim:
            setters[category.id] = setter
    return setters


def standing(checked: Sequence[Aim], schema: Schema) -> dict[int, Aim]:
    """By facet or category, each aim that the schema sets. One changed since its check is unmet."""
    known = {(each.node, each.aim): each for each in checked}
    nodes: list[Node] = [*schema.facets.values(), *schema.categories.values()]
    return {
        node.id: known.get((node.id, aim)) or Aim(node.id, aim)
        for node in nodes
        if (aim := node.precision_aim)
    }


_standing = lru_cache(maxsize=64)(standing)


def enforce(
    checked: tuple[Aim, ...],
    answers: Sequence[Answer],
    schema: Schema,
    *,
    out_of_fold: bool = False,
) -> None:
    """Take out, in place, each suggestion that an aim does not vouch for."""
    if not (aims := _standing(checked, schema)):
        return
    setters, categories = aimed(schema), schema.categories
    reasons = {node: aim.reason for node, aim in aims.items()}
    needed = {id: (aim.cut if out_of_fold else aim.threshold) for id, aim in aims.items()}
    unmet = {f: reasons[f] for f in aims if f in schema.facets and needed[f] is None}
    for answer in answers:
        kept, silenced = [], dict(unmet)
        for id, confidence in answer.suggestions:
            least = needed[setters[id].id] if id in setters else 0.0
            if least is not None and confidence >= least:
                kept.append((id, confidence))
            else:
                silenced[categories[id].facet] = reasons[setters[id].id]
        for id, _ in kept:
            silenced.pop(categories[id].facet, None)
        answer.suggestions = kept
        answer.abstained |= silenced


def without_aims(schema: Schema) -> Schema:
    nodes = [node for node in schema.nodes.values() if node.precision_aim]
    return schema.changed(replace(node, precision_aim=None) for node in nodes)
