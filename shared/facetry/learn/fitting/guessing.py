"""Semi-supervised EM: which of some rival categories each unlabelled document belongs to."""

import numpy as np
from numpy.typing import NDArray

from facetry.learn.arrays import Flags, Floats, Ints, groups

NONE = -1
"""The guess for a document that is like none of the examples."""
_SHARES = 0.15, 0.3, 0.5, 0.7, 0.8
"""Of each category's documents, the most confident share that each round takes."""
_EXAMPLE_WEIGHT = 30
_ANCHOR, _MAX_ANCHOR = 0.45, 1.2
"""The say of the scores learned from the examples alone, which keeps the rounds from drifting.

It grows with the square root of the examples a category.
"""
_TEMPERATURE = 0.5
_BALANCE, _BALANCING_STEPS = 0.9, 20
_SKEW_GAIN, _MAX_SKEW = 1.5, 1.3
_COVERAGE_GAIN = 3.0
_MAX_PROBES = 1000


def covered_share(examples: Floats, unlabelled: Floats) -> tuple[float, Floats]:
    """What share of the unlabelled vectors the examples speak for, and how close each is to one.

    Had the examples been drawn from all categories, half of the unlabelled documents would be as
    close to an example as the median example is to another.
    """
    probes = examples[:: 1 + len(examples) // _MAX_PROBES]
    among = probes @ probes.T
    among[among > 0.999] = -1  # itself, and its copies
    closeness = (unlabelled @ probes.T).max(axis=1)
    share = np.mean(closeness >= np.median(among.max(axis=1)))
    return min(_COVERAGE_GAIN * float(share), 1.0), closeness


def guess(
    examples: Floats, labels: Ints, unlabelled: Floats, first_scores: Floats, allowed: Flags
) -> tuple[Ints, Floats]:
    """Each unlabelled vector's category, and the confidence in it (0 where it is too unsure).

    `first_scores` and `allowed` are (unlabelled, categories). Each round fits a ridge regression
    to the examples and the last round's guesses, with every category weighing the same.
    """
    count, dimensions = first_scores.shape[1], examples.shape[1]
    trust = np.float32(min(_ANCHOR * np.sqrt(len(labels) / count), _MAX_ANCHOR))
    sizes = _expected_sizes(examples, labels, unlabelled, first_scores)
    anchor = trust * _standardised(first_scores)
    guesses, confidence = np.zeros(len(unlabelled), np.int64), np.zeros(len(unlabelled), np.float32)
    for share in _SHARES:
        taken = confidence > 0
        vectors, classes = (
            np.vstack([examples, unlabelled[taken]]),
            np.append(labels, guesses[taken]),
        )
        weights = np.append(np.full(len(labels), _EXAMPLE_WEIGHT), confidence[taken])
        weighted = vectors.T * (weights / np.bincount(classes, weights)[classes]).astype(np.float32)
        ridge = np.float32(count / dimensions) * np.eye(dimensions, dtype=np.float32)
        wanted = weighted @ np.eye(count, dtype=np.float32)[classes]
        fitted = unlabelled @ np.linalg.solve(weighted @ vectors + ridge, wanted)
        chances = _balanced(_standardised(_standardised(fitted) + anchor), sizes, allowed)
        guesses, confidence = chances.argmax(axis=1), chances.max(axis=1)
        for members in groups(guesses, count):
            doubtful = np.argsort(confidence[members])[: int((1 - share) * len(members))]
            confidence[members[doubtful]] = 0
    return guesses, confidence


def _expected_sizes(
    examples: Floats, labels: Ints, unlabelled: Floats, scores: Floats
) -> NDArray[np.float64]:
    """Equal, unless the first scores say otherwise by more than a few examples' luck would.

    Where the examples themselves are more uneven than luck would make them, those scores favour
    the large categories far too much. Each document's nearest example does not.
    """
    count = scores.shape[1]
    shares = _shares(scores.argmax(axis=1), count)
    skew = shares @ np.log(shares * count)
    by_scores = shares ** min(_SKEW_GAIN * skew, _MAX_SKEW)
    stride = 1 + len(unlabelled) // _MAX_PROBES // 2
    by_nearest = _shares(labels[(unlabelled[::stride] @ examples.T).argmax(axis=1)], count)
    labelled = np.bincount(labels, minlength=count)
    luck = labelled.mean() / max(labelled.var(), labelled.mean())
    sizes: NDArray[np.float64] = luck * by_scores / by_scores.sum() + (1 - luck) * by_nearest
    return sizes


def _shares(categories: Ints, count: int) -> NDArray[np.float64]:
    return (np.bincount(categories, minlength=count) + 1.0) / (len(categories) + count)


def _standardised(scores: Floats) -> Floats:
    centred: Floats = scores - scores.mean(axis=1, keepdims=True)
    return centred / np.float32(centred.std() + 1e-9)


def _balanced(scores: Floats, sizes: NDArray[np.float64], allowed: Flags) -> Floats:
    """Probabilities whose columns add up to about these sizes, by Sinkhorn's scaling."""
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / _TEMPERATURE) * allowed + 1e-12
    boosts = np.ones(len(sizes), np.float32)
    for _ in range(_BALANCING_STEPS):
        boosts = ((sizes * len(odds) / (1 / (odds @ boosts) @ odds)) ** _BALANCE).astype(np.float32)
    chances: Floats = odds * boosts / (odds @ boosts)[:, None]
    return chances
