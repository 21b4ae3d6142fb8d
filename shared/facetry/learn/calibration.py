"""From evidence to a probability: one logistic regression, shared by all heads of like facets."""

import numpy as np
from numba import njit

from facetry.learn.arrays import Flags, Floats, Ints

# What calibrations of various small collections have in common, in the order of evidence.COLUMNS.
# It stands in for labels while there are few, and is outweighed as they come.
PRIORS = np.array(
    [
        [1.2, 3.5, -2.0, 1.6, 1.0, -0.3, -0.1, 1.2, -1.5, 0.4, 0.5, -0.5, 3.0, 0.25],
        [0.6, 1.2, -2.0, 3.8, 3.4, -0.8, -0.1, 0.6, -0.3, 0.0, 0.2, -0.2, 1.0, 0.3],
    ],
    np.float32,
)
"""For facets with several categories a document, and for exclusive ones."""
_PRIOR_STRENGTH = 2.0
_MAX_ENTRIES = 200_000
_MAX_STEPS = 30
_LEAK, _UNSEEN_LOWERING = 0.85, 2.0
"""In log odds. Fitted to many small draws of labels from collections of five kinds."""
_LEAKIEST = 8
"""Examples a category. With fewer, a fold misses its examples so much that it leaks no more."""


@njit(cache=True, nogil=True)
def confidences(evidence: Floats, heads: Ints, coefficients: Floats, ceilings: Floats) -> Floats:
    """For each entry of the shortlists. `coefficients` and `ceilings` are by head."""
    likely = np.empty(len(heads), np.float32)
    for entry, head in enumerate(heads):
        logit = 0.0
        for column in range(evidence.shape[1]):
            logit += evidence[entry, column] * coefficients[head, column]
        likely[entry] = ceilings[head] / (1 + np.exp(-logit))
    return likely


def ceilings(examples: Ints) -> Floats:
    """The highest confidence that so many examples can vouch for: 94% for one, 99% for five."""
    return (1 - 0.5 / (examples + 2.0) ** 2).astype(np.float32)


def for_new_texts(coefficients: Floats, examples: Ints, guessing: float) -> Floats:
    """A contest's coefficients, less the two ways in which its out-of-fold results flatter it.

    A held-out example has helped to make the guesses that teach its fold; `guessing` is their
    strength, from 0 to 1. And it always finds its category in the schema, whereas new texts miss
    theirs about as often as an example is the only one of its kind (Good and Turing's estimate).
    """
    if examples.max() < 2:
        unseen = 0.0  # one of each is a quota, not a sample
    else:
        unseen = max((examples == 1).sum() - (examples == 0).sum(), 0) / examples.sum()
    leak = guessing and guessing * _LEAK / np.sqrt(max(examples[examples > 0].mean(), _LEAKIEST))
    discounted = coefficients * np.float32(1 - leak)
    discounted[0] -= leak + _UNSEEN_LOWERING * unseen
    return discounted


def calibrate(evidence: Floats, truth: Flags, prior: Floats) -> Floats:
    """The most probable coefficients, by Newton's method with step halving."""
    stride = 1 + len(truth) // _MAX_ENTRIES
    inputs, outcomes = evidence[::stride], truth[::stride]
    signs = np.where(outcomes, np.float32(-1), np.float32(1))

    def loss(candidate: Floats) -> float:
        logits = signs * (inputs @ candidate)
        misfit = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return float(
            misfit.sum(dtype=float) + _PRIOR_STRENGTH / 2 * np.square(candidate - prior).sum()
        )

    coefficients, lowest = prior, loss(prior)
    for _ in range(_MAX_STEPS):
        expected = 0.5 + 0.5 * np.tanh(0.5 * np.einsum("ec,c->e", inputs, coefficients))
        slope = (expected - outcomes) @ inputs + _PRIOR_STRENGTH * (coefficients - prior)
        curvature = (inputs.T * (expected * (1 - expected))) @ inputs
        step = np.linalg.solve(curvature + _PRIOR_STRENGTH * np.eye(len(prior)), slope)
        while (
            step @ slope > 0.01
            and (reached := loss(coefficients - step.astype(np.float32))) > lowest
        ):
            step /= 2
        if step @ slope <= 0.01:
            break
        coefficients, lowest = coefficients - step.astype(np.float32), reached
    return coefficients
