"""C4.5's three ways of cutting a grown tree back. Each changes the tree in place."""

import math
from collections import defaultdict
from functools import cache
from statistics import NormalDist

from scipy.sparse import csc_array

from facetry.classic.meka.learner import Floats
from facetry.classic.meka.splits import SLACK, Integers
from facetry.classic.meka.tree import Node, Sample

_FAVOUR = 0.1 + SLACK
"""The errors by which a smaller tree may be worse, and still be preferred."""


def collapse(root: Node) -> None:
    """Make a leaf of every subtree that gets no more training rows right than a leaf would."""
    errors: dict[Node, float] = {}
    for node in reversed(list(root.walk())):
        errors[node] = sum(errors[child] for child in node.children) if node.split else node.errors
    for node in root.walk():
        if errors[node] >= node.errors - 1e-3:
            node.make_leaf()


def added_errors(weight: float, errors: float, confidence: float) -> float:
    """How many more errors than it made in training a leaf may be expected to make."""
    if confidence > 0.5 or weight < SLACK:
        return 0.0
    if errors < 1:
        if_none = weight * (1 - math.pow(confidence, 1 / weight))
        return if_none + errors * (added_errors(weight, 1, confidence) - if_none)
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    z, rate = _deviations(confidence), (errors + 0.5) / weight
    spread = z * math.sqrt(rate * (1 - rate) / weight + z**2 / (4 * weight**2))
    return weight * (rate + z**2 / (2 * weight) + spread) / (1 + z**2 / weight) - errors


@cache
def _deviations(confidence: float) -> float:
    return -NormalDist().inv_cdf(confidence)


def prune_pessimistically(
    root: Node, table: csc_array, classes: Integers, confidence: float, raising: bool
) -> None:
    """From the leaves up, replace a subtree by a leaf or by its heaviest branch if no worse."""
    n_classes = len(root.counts)

    def charge(counts: Floats) -> float:
        listed = counts.tolist()
        weight = float(sum(listed))
        errors = weight - float(max(listed))
        return errors + added_errors(weight, errors, confidence)

    def charge_given(branch: Node, sample: Sample) -> float:
        reached = branch.flow(table, sample, relearn=True)
        leaves = (here for node, here, _ in reached if not node.split)
        return sum(charge(here.counts(classes, n_classes)) for here in leaves)

    charges: dict[Node, float] = {}
    waiting = list(root.walk())
    while waiting:
        node = waiting.pop()
        as_leaf = charges[node] = charge(node.counts)
        if not node.split or node.sample is None:
            continue
        as_tree = sum(charges[child] for child in node.children)
        most = max(child.weight for child in node.children)
        heaviest = [child for child in node.children if child.weight > most - SLACK][-1]
        as_branch = charge_given(heaviest, node.sample) if raising else math.inf
        if as_leaf <= min(as_tree, as_branch) + _FAVOUR:
            node.make_leaf()
        elif as_branch <= as_tree + _FAVOUR:
            node.split, node.children = heaviest.split, heaviest.children
            for below, here, _ in node.flow(table, node.sample, relearn=True):
                below.sample, below.counts = here, here.counts(classes, n_classes)
            waiting += node.walk()
        else:
            charges[node] = as_tree


def prune_on_held_out(root: Node, table: csc_array, classes: Integers, held_out: Sample) -> None:
    """From the leaves up, make a leaf wherever that costs no errors on the held-out rows."""
    errors: dict[Node, float] = defaultdict(float)
    for node, here, counts in root.flow(table, held_out):
        errors[node] = float(here.weights[classes[here.rows] != counts.argmax()].sum())
    for node in reversed([node for node in root.walk() if node.split]):
        as_tree = sum(errors[child] for child in node.children)
        if errors[node] <= as_tree + SLACK:
            node.make_leaf()
        else:
            errors[node] = as_tree
