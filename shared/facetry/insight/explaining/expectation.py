"""How far a classifier and one of its answers can be trusted, in numbers and in words."""

from typing import NamedTuple

import numpy as np

from facetry.insight.explanation import Explanation, Level
from facetry.learn.arrays import NO, YES, owners
from facetry.learn.model import Model

_HIGH, _MEDIUM = 0.9, 0.7
FEW_EXAMPLES = 5


class Expectation(NamedTuple):
    """Out of fold. All None where there is nothing to be right or wrong about."""

    accuracy: float | None = None
    majority_rate: float | None = None
    precision: float | None = None
    recall: float | None = None
    one_of_several: bool = False
    """Whether the accuracy is that of picking a class, and not of saying yes or no to one."""


def expectation(model: Model, head: int) -> Expectation:
    heads, held_out = model.header.heads, model.held_out
    own, contest = held_out.entries(int(heads.categories[head])), heads.contests[head]
    positives, negatives = int((held_out.truths[own] == YES).sum()), int(held_out.negatives[head])
    members = heads.members(contest)
    one_of_several = bool(heads.exclusive[contest]) and len(members) > 1
    taken = held_out.confidences[own] >= model.header.tuning.thresholds[head]
    truths = held_out.truths[own][held_out.best[own] if one_of_several else taken]
    right, wrong = int((truths == YES).sum()), int((truths == NO).sum())
    if one_of_several:
        starts = held_out.starts[members.start : members.stop + 1]
        entries = slice(starts[0], starts[-1])
        is_yes = held_out.truths[entries] == YES
        sizes = np.bincount(owners(starts)[is_yes]).tolist()
        correct = int(held_out.best[entries][is_yes].sum())
    else:
        sizes, correct = [positives, negatives], right + negatives - wrong
    if np.count_nonzero(sizes) < 2:
        return Expectation()
    precision = right / (right + wrong) if right + wrong else None
    recall = right / positives if positives else None
    rates = correct / sum(sizes), max(sizes) / sum(sizes)
    return Expectation(*rates, precision, recall, one_of_several)


def level(confidence: float) -> Level:
    return "high" if confidence >= _HIGH else "medium" if confidence >= _MEDIUM else "low"


def percent(share: float | None) -> str:
    """Never rounded to a certainty that it is not."""
    if share is None:
        return "–"
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def likelihood(confidence: float | None) -> str:
    """The model rounds its confidences, but is never certain."""
    return percent(None if confidence is None else min(max(confidence, 0.0001), 0.9999))


def summary(why: Explanation, expected: Expectation, instead: str) -> list[str]:
    """`instead` says what the model answered in the facet, if not this category."""
    return [_confidence(why), _outcome(why, instead), _accuracy(expected)]


def _confidence(why: Explanation) -> str:
    if why.confidence is None:
        return f"{why.category} is a grouping or retired, so it has no confidence."
    word, shown = level(why.confidence), likelihood(why.confidence)
    return f"The confidence that this text belongs to {why.category} is {word}: {shown}."


def _outcome(why: Explanation, instead: str) -> str:
    if why.decided is not None:
        return f"A person has said {'yes' if why.decided else 'no'}, so it is not suggested."
    bar = "" if why.threshold is None else f" (the threshold is {percent(why.threshold)})"
    return f"It is suggested{bar}." if why.suggested else f"It is not suggested{bar}: {instead}."


def _accuracy(expected: Expectation) -> str:
    if expected.accuracy is None:
        return "The accuracy cannot be estimated until both sides have labelled documents."
    accuracy, majority = percent(expected.accuracy), percent(expected.majority_rate)
    if expected.one_of_several:
        return (
            f"Of labelled texts that it had not seen, the model put {accuracy} in the right class. "
            f"Always choosing the largest class would get {majority} right."
        )
    precise = ""
    if expected.precision is not None:
        precise = f", and {percent(expected.precision)} of its suggestions were right"
    return (
        f"On labelled texts that it had not seen, the model was right about this category "
        f"{accuracy} of the time, against {majority} for always giving the commoner answer. It "
        f"found {percent(expected.recall)} of the category{precise}."
    )
