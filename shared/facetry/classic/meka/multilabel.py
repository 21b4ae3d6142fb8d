"""Binary relevance and classifier chains: one yes-or-no model for each label."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, issparse
from sklearn.base import clone

from facetry.classic.meka.adapter import Adapter
from facetry.classic.meka.attributes import Attribute, label_attribute
from facetry.classic.meka.j48 import J48
from facetry.classic.meka.learner import Floats, Learner, require, shuffle


@dataclass(eq=False, repr=False)
class MultiLabelLearner(Learner):
    """Labels are (rows, labels): 0, 1, or NaN where unknown. So are the probabilities."""

    estimator: Any = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        attributes: Sequence[Attribute] | None = None,
        label_names: Sequence[str] | None = None,
    ) -> Self:
        labels = np.asarray(y.toarray() if issparse(y) else y, dtype=np.float64)
        require(labels.ndim == 2 and labels.size, "Labels must be a table of rows by labels.")
        features, weights = self._start_fit(X, len(labels), sample_weight, attributes)
        is_known = ~np.isnan(labels)
        require(is_known[weights > 0].any(), "No training row has a label: all of them are ?.")
        if self.check_capabilities:
            require(np.isin(labels[is_known], (0, 1)).all(), "A label must be 0, 1 or missing.")
        self.classes_ = np.arange(labels.shape[1])
        self.label_names_ = list(label_names or (f"y{label}" for label in self.classes_))
        self._fit(features, np.where(is_known, labels > 0, np.nan), weights)
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        return (self.predict_proba(X) >= 0.5).astype(np.int64)

    @abstractmethod
    def _fit(self, features: csr_array, labels: Floats, weights: Floats) -> None: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = tags.target_tags.single_output = False
        return tags


@dataclass(frozen=True)
class Link:
    """One label's model. A label with one value in training needs none."""

    label: int
    share: float
    model: Learner | None

    def probabilities(self, features: csr_array) -> Floats:
        if self.model is None:
            return np.full(features.shape[0], self.share)
        return self.model.predict_proba(features)[:, 1]


@dataclass(eq=False, repr=False)
class BinaryRelevance(MultiLabelLearner):
    """Each label is learned alone by `estimator`: J48, or any scikit-learn classifier."""

    @property
    def base(self) -> J48 | Adapter:
        estimator = J48() if self.estimator is None else self.estimator
        return estimator if isinstance(estimator, J48 | Adapter) else Adapter(estimator)

    def check_settings(self) -> None:
        super().check_settings()
        self.base.check_settings()

    def _fit(self, features: csr_array, labels: Floats, weights: Floats) -> None:
        self.links_ = [
            self._link(label, features, labels[:, label], weights, self.attributes_)
            for label in range(labels.shape[1])
        ]

    def _link(
        self,
        label: int,
        features: csr_array,
        truth: Floats,
        weights: Floats,
        attributes: Sequence[Attribute],
    ) -> Link:
        self._report(f"label {self.label_names_[label]!r}")
        rows = np.flatnonzero(~np.isnan(truth) & (weights > 0))
        share = float(np.average(truth[rows], weights=weights[rows])) if len(rows) else 0.0
        if len(np.unique(truth[rows])) < 2:
            return Link(label, share, None)
        known = features if len(rows) == len(truth) else features[rows]
        model = clone(self.base).fit(known, truth[rows].astype(int), weights[rows], attributes)
        return Link(label, share, model)

    def _probabilities(self, features: csr_array) -> Floats:
        return np.column_stack([link.probabilities(features) for link in self.links_])

    def describe(self) -> str:
        return "\n\n".join(
            f"{self.label_names_[link.label]} (true for {self._rounded(link.share)} of the weight)"
            f"\n{link.model.describe() if link.model else f'always {link.share:.0f}'}"
            for link in self.links_
        )


@dataclass(eq=False, repr=False)
class ClassifierChain(BinaryRelevance):
    """Each label's model also sees the labels before it (Read and others, 2011).

    It sees their true values in training, and the chain's hard predictions wherever those are
    unknown. A `random_state` of 0 keeps the labels' order; any other shuffles it.
    """

    random_state: int = 0

    def _fit(self, features: csr_array, labels: Floats, weights: Floats) -> None:
        count, attributes = labels.shape[1], list(self.attributes_)
        self.links_ = []
        for label in shuffle(count, self.random_state) if self.random_state else range(count):
            truth = labels[:, label].copy()
            link = self._link(int(label), features, truth, weights, attributes)
            if len(unknown := np.flatnonzero(np.isnan(truth))):
                truth[unknown] = link.probabilities(features[unknown]) >= 0.5
            self.links_.append(link)
            features = _with_column(features, truth)
            attributes.append(label_attribute(self.label_names_[label]))

    def _probabilities(self, features: csr_array) -> Floats:
        probabilities = np.empty((features.shape[0], len(self.links_)))
        for link in self.links_:
            probabilities[:, link.label] = link.probabilities(features)
            features = _with_column(features, probabilities[:, link.label] >= 0.5)
        return probabilities


def _with_column(features: csr_array, column: NDArray[Any]) -> csr_array:
    return hstack([features, csr_array(column[:, None], dtype=np.float64)], format="csr")
