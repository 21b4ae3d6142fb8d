"""`<label>` elements, and the thresholds that best turn computed labels into known ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from facetry.classic.cts.elements import (
    CTS,
    NEVER,
    add,
    children,
    class_name,
    exact,
    expect,
    fault,
    number,
    root,
    rounded,
)
from facetry.domain.errors import BadInput
from facetry.learn.measures import best_cutoff
from facetry.text.xml import Element


class Label(NamedTuple):
    name: str | None
    values: dict[str, float]
    """By class: +1 or −1 in a known label, and the score in a computed one."""


def read_label(element: Element, *, known: bool) -> Label:
    expect(element, CTS, "label", ["name"])
    values: dict[str, float] = {}
    for child in children(element):
        expect(child, CTS, "class", ["name", "val"])
        name = class_name(child)
        value = 1.0 if known and "val" not in child.attrib else number(child, "val")
        if known and abs(value) != 1:
            raise fault(child, f"the val of class {name!r} must be 1 or -1, not {value:g}")
        if values.setdefault(name, value) != value:
            both = "both positive and negative" if known else "given two values"
            raise fault(child, f"the class {name!r} is {both} in one label")
    return Label(element.get("name"), values)


def write_label(values: dict[str, float]) -> Element:
    label = root("label")
    for name, value in values.items():
        add(label, "class", name=name, val=rounded(value))
    return label


def best_thresholds(
    computed: Sequence[Label], known: Sequence[Label], recall_weight: float
) -> Element:
    if len(computed) != len(known) or not known:
        raise BadInput(
            f"There are {len(computed)} computed labels and {len(known)} known ones. "
            "Give one of each for every document."
        )
    if not recall_weight >= 0:
        raise BadInput(f"The recall-weight must be from 0 to infinity, not {recall_weight}.")
    scores, truths = defaultdict(list), defaultdict(list)
    for guess, label in zip(computed, known, strict=True):
        for name, score in guess.values.items():
            scores[name].append(score)
            truths[name].append(label.values.get(name) == 1)
    counts = Counter(name for label in known for name, sign in label.values.items() if sign == 1)
    result = root("thresholds")
    for name in dict.fromkeys(name for label in (*computed, *known) for name in label.values):
        cut = best_cutoff(scores[name], truths[name], recall_weight, counts[name])
        below = cut.next_score if cut.next_score >= -NEVER else cut.threshold - 2
        midway = (cut.threshold + below) / 2
        threshold = min(midway if midway > below else cut.threshold, NEVER)
        figures = {key: rounded(getattr(cut, key)) for key in ("precision", "recall", "f")}
        add(result, "class", name=name, threshold=exact(threshold), **figures).set(
            "count", str(counts[name])
        )
    return result
