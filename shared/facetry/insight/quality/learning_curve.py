"""Quality against the number of labels, and whether more of them would help."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from msgspec import Struct

_WORTHWHILE = 0.01
"""Of F1, for twice the labels."""
_FEWEST_TO_TELL = 30


class Spread(Struct):
    mean: float
    deviation: float


class Step(Struct):
    labels: int
    """The labelled documents that were learned from."""
    training: Spread
    held_out: Spread


class FacetCurve(Struct):
    facet: str
    steps: list[Step]
    """Micro-F1."""
    gain: float | None
    """In held-out F1, over the last doubling of the labels."""
    more_labels_help: bool | None
    """None where the labels are too few, or the runs too different, to tell."""
    statement: str


def curve_of(facet: str, runs: Mapping[int, Sequence[tuple[float, float]]]) -> FacetCurve:
    """From the training and held-out F1 of each run, by the number of labels."""
    steps = [
        Step(labels, *(_spread(side) for side in zip(*runs[labels], strict=True)))
        for labels in sorted(runs)
    ]
    if len(steps) < 2 or steps[-1].labels < _FEWEST_TO_TELL:
        statement = "There are too few labels to tell. At this size, more nearly always help."
        return FacetCurve(facet, steps, None, None, statement)
    before, last = steps[-2:]
    # Both sizes of one run share their held-out documents, so their difference is the steadier.
    pairs = list(zip(runs[before.labels], runs[last.labels], strict=False))
    gains = _spread([later[1] - earlier[1] for earlier, later in pairs])
    error = gains.deviation / math.sqrt(len(pairs))
    change = (
        f"going from {before.labels:,} to {last.labels:,} labels took held-out F1 from "
        f"{before.held_out.mean:.1%} to {last.held_out.mean:.1%}"
    )
    helps: bool | None
    if gains.mean >= max(_WORTHWHILE, 2 * error):
        helps, statement = True, f"More labels would help: {change}."
    elif gains.mean + error < _WORTHWHILE or last.held_out.mean > 1 - _WORTHWHILE:
        helps, statement = False, f"More labels would help little: {change}."
        if last.held_out.mean < 0.9:
            statement += " Look for mistaken labels, and for categories that overlap."
    else:
        helps, statement = None, f"It is unclear whether more labels would help: {change}, and "
        statement += "the runs differ by as much. More repeats would tell."
    return FacetCurve(facet, steps, gains.mean, helps, statement)


def _spread(values: Sequence[float]) -> Spread:
    return Spread(round(fmean(values), 4), round(stdev(values), 4) if len(values) > 1 else 0.0)
