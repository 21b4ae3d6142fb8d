"""Quinlan's C4.5 decision tree, with the options of Weka's J48."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from facetry.classic.meka.attributes import Attribute
from facetry.classic.meka.learner import Floats, Learner, require, shuffle
from facetry.classic.meka.pruning import collapse, prune_on_held_out, prune_pessimistically
from facetry.classic.meka.splits import NUMERIC, SLACK, UNUSED, Integers, Rules
from facetry.classic.meka.tree import AT_MOST, EQUALS, Node, Sample, Split, grow


@dataclass(kw_only=True, eq=False, repr=False)
class J48(Learner):
    """Gain ratio, multi-way nominal splits, fractional missing values and error-based pruning.

    After Quinlan, "C4.5: Programs for Machine Learning" (1993). `tree_` is the fitted root.
    """

    unpruned: bool = False
    collapse: bool = True
    confidence: float = 0.25
    min_weight: float = 2
    reduced_error_pruning: bool = False
    folds: int = 3
    random_state: int = 1
    binary_splits: bool = False
    subtree_raising: bool = True
    keep_rows: bool = False
    laplace: bool = False
    mdl_correction: bool = True
    actual_split_values: bool = True

    def check_settings(self) -> None:
        super().check_settings()
        held_out, sets_confidence = self.reduced_error_pruning, self.confidence != J48.confidence
        require(0 < self.confidence < 1, "J48's -C must be above 0 and below 1.")
        require(self.min_weight >= 0, "J48's -M must not be negative.")
        require(self.folds >= 2, "J48's -N must be at least 2.")
        pruning = {"-S": not self.subtree_raising, "-R": held_out, "-C": sets_confidence}
        for flag, is_set in pruning.items():
            require(not (is_set and self.unpruned), f"J48's -U turns pruning off: drop {flag}.")
        require(not (held_out and sets_confidence), "J48's -R prunes without -C: drop one.")
        require(held_out or self.folds == J48.folds, "J48's -N needs -R.")
        if self.confidence > 0.5:
            warnings.warn("J48's -C is above 0.5, so it prunes by training errors.", stacklevel=1)
        if held_out and not (self.collapse and self.subtree_raising):
            warnings.warn("J48's -O and -S do nothing under -R.", stacklevel=1)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        attributes: Sequence[Attribute] | None = None,
    ) -> Self:
        y = column_or_1d(y, warn=True)
        features, weights = self._start_fit(X, len(y), sample_weight, attributes)
        check_classification_targets(y)
        self._refuse_strings()
        self.classes_, classes = np.unique(y, return_inverse=True)
        rows = np.flatnonzero(weights)
        table = (features if len(rows) == len(y) else features[rows]).tocsc()
        table.eliminate_zeros()
        self.tree_ = self._pruned_tree(table, classes[rows], weights[rows])
        for node in self.tree_.walk():
            kept = node.sample if self.keep_rows else None
            node.sample = Sample(rows[kept.rows], kept.weights) if kept else None
        self._report(f"{len(rows)} rows, {sum(1 for _ in self.tree_.walk())} nodes")
        return self

    def _pruned_tree(self, table: csc_array, classes: Integers, weights: Floats) -> Node:
        held_out = self._last_fold(classes)
        growing, pruning = (Sample(np.flatnonzero(m), weights[m]) for m in (~held_out, held_out))
        rules = self._rules(table)
        root = grow(table, classes, len(self.classes_), growing, rules, self.actual_split_values)
        if self.reduced_error_pruning:
            prune_on_held_out(root, table, classes, pruning)
            return root
        if self.collapse:
            collapse(root)
        if not self.unpruned:
            prune_pessimistically(root, table, classes, self.confidence, self.subtree_raising)
        return root

    def _last_fold(self, classes: Integers) -> NDArray[np.bool_]:
        held_out = np.zeros(len(classes), bool)
        if self.reduced_error_pruning:
            enough = len(classes) >= self.folds
            require(enough, f"J48's -N {self.folds} needs as many rows, not {len(classes)}.")
            shuffled = shuffle(len(classes), self.random_state)
            by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
            held_out[by_class[self.folds - 1 :: self.folds]] = True
        return held_out

    def _rules(self, table: csc_array) -> Rules:
        fixed = {"numeric": NUMERIC, "date": NUMERIC, "string": UNUSED}
        value_counts = np.array([fixed.get(a.kind, len(a.values)) for a in self.attributes_])
        for column in np.flatnonzero(value_counts > 0):
            codes = table.data[table.indptr[column] : table.indptr[column + 1]]
            is_wrong = (codes < 0) | (codes >= value_counts[column]) | (codes > np.floor(codes))
            name = self.attributes_[column].name
            require(not is_wrong.any(), f"{name!r} must hold positions in its list of values.")
        # An attribute with nearly a value per row gains much and means little; C4.5 keeps it
        # from raising the average that the others must reach.
        few_values = value_counts < 0.3 * table.shape[0]
        in_average = few_values if few_values[value_counts != UNUSED].any() else ~few_values
        binary, mdl = bool(self.binary_splits), bool(self.mdl_correction)
        return Rules(value_counts, in_average, float(self.min_weight), binary, mdl)

    def _probabilities(self, features: csr_array) -> Floats:
        height = features.shape[0]
        probabilities = np.zeros((height, len(self.classes_)))
        everyone = Sample(np.arange(height), np.ones(height))
        for node, here, counts in self.tree_.flow(features.tocsc(), everyone):
            if not node.split:
                smoothed = counts + bool(self.laplace)
                probabilities[here.rows] += here.weights[:, None] * (smoothed / smoothed.sum())
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def describe(self, class_names: Sequence[str] | None = None) -> str:
        """The tree as Weka prints it: a leaf shows its class, its weight and its errors."""
        names = class_names or [str(name) for name in self.classes_]
        return "\n".join(self._lines(names))

    def _lines(self, class_names: Sequence[str]) -> Iterator[str]:
        waiting = [(self.tree_, self.tree_, -1, "")]
        while waiting:
            node, parent, depth, condition = waiting.pop()
            line = "|   " * depth + condition
            if node.split:
                yield from [line] if condition else []
                branches = zip(node.children, self._conditions(node.split), strict=True)
                waiting += reversed([(child, node, depth + 1, text) for child, text in branches])
                continue
            counts = node.counts if node.weight > SLACK else parent.counts
            name = class_names[int(np.argmax(counts > counts.max() - SLACK))]
            errors = f"/{self._rounded(node.errors)}" if node.errors > SLACK else ""
            rows = f" rows {node.sample.rows.tolist()}" if node.sample else ""
            yield f"{line}: {name} ({self._rounded(node.weight)}{errors}){rows}"

    def _conditions(self, split: Split) -> list[str]:
        attribute = self.attributes_[split.attribute]
        if split.test == AT_MOST:
            cut = np.format_float_positional(split.cut, max(6, self.decimal_places), trim="-")
            return [f"{attribute.name} {sign} {cut}" for sign in ("<=", ">")]
        if split.test == EQUALS:
            value = attribute.values[int(split.cut)]
            return [f"{attribute.name} {sign} {value}" for sign in ("=", "!=")]
        return [f"{attribute.name} = {value}" for value in attribute.values]
