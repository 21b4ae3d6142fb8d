"""What each threshold would give for one category: its precision-recall curve."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

_MOST_POINTS = 200


class Cut(Struct):
    threshold: float
    precision: float | None
    """None without negatives."""
    recall: float


class Tradeoff(Struct):
    facet: str
    category: str
    model: int | None
    support: int
    negatives: int
    points: list[Cut]
    """From the highest threshold down."""
    threshold: float | None
    """The live one. None while a precision aim holds the category back."""
    precision: float | None
    recall: float | None
    """What the suggestions reach. Rivals and off-topic texts can put that beside the curve."""


def cuts(judged: Sequence[tuple[float, bool]]) -> list[Cut]:
    """From each decided document's confidence, and whether it is a yes."""
    support = sum(is_yes for _, is_yes in judged)
    ranked = sorted((pair for pair in judged if pair[0] > 0), reverse=True)
    if not (support and ranked):
        return []
    confidences, found = map(np.array, zip(*ranked, strict=True))
    ends, hits = np.flatnonzero(np.diff(confidences, append=-1)), np.cumsum(found)
    spread = np.unique(np.linspace(0, len(ends) - 1, _MOST_POINTS).round().astype(int))
    return [
        Cut(
            float(confidences[end]),
            round(int(hits[end]) / (end + 1), 4) if support < len(judged) else None,
            round(int(hits[end]) / support, 4),
        )
        for end in ends[spread].tolist()
    ]
