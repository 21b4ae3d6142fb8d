"""Learning from unlabelled rows by labelling them, weighing them and learning again."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import clone

from facetry.classic.meka.adapter import Adapter
from facetry.classic.meka.learner import Floats, require
from facetry.classic.meka.multilabel import BinaryRelevance, ClassifierChain, MultiLabelLearner
from facetry.domain.errors import BadInput


@dataclass(eq=False, repr=False)
class EM(MultiLabelLearner):
    """MEKA's EM over `estimator`, a ClassifierChain (the default) or a BinaryRelevance.

    Each iteration guesses the labels that are NaN, multiplies each row's weight by the confidence
    of its guesses, and fits afresh. `initial_` is the model of the known labels alone, and
    `estimator_` the last one.
    """

    iterations: int = 10

    @property
    def base(self) -> BinaryRelevance:
        return ClassifierChain() if self.estimator is None else self.estimator

    def check_settings(self) -> None:
        super().check_settings()
        require(self.iterations >= 0, "EM's -I must not be negative.")
        require(isinstance(self.base, BinaryRelevance), "EM's -W must be CC or BR.")
        self.base.check_settings()
        if isinstance(binary := self.base.base, Adapter) and not binary.takes_weights:
            raise BadInput(f"EM weighs rows, which {binary.name} cannot. Choose another with -W.")

    def _fit(self, features: csr_array, labels: Floats, weights: Floats) -> None:
        is_unknown = np.isnan(labels)
        labelled = np.flatnonzero(~is_unknown.all(axis=1))
        open_rows = np.flatnonzero(is_unknown.any(axis=1))
        self.initial_ = self._fitted(features[labelled], labels[labelled], weights[labelled])
        self.estimator_ = self.initial_
        self.mean_confidences_: list[float] = []
        previous = None
        for iteration in range(self.iterations if len(open_rows) else 0):
            probabilities = labels.copy()
            guesses = self.estimator_.predict_proba(features[open_rows])
            probabilities[is_unknown] = guesses[is_unknown[open_rows]]
            if previous is not None and np.array_equal(probabilities, previous):
                self._report("nothing changed, so further iterations would give the same model")
                break
            previous = probabilities
            confidences = np.maximum(probabilities, 1 - probabilities).prod(axis=1)
            self.mean_confidences_.append(float(confidences[open_rows].mean()))
            self._report(self._progress(iteration))
            self.estimator_ = self._fitted(features, probabilities >= 0.5, weights * confidences)

    def _fitted(self, features: csr_array, labels: object, weights: Floats) -> BinaryRelevance:
        fresh: BinaryRelevance = clone(self.base)
        return fresh.fit(features, labels, weights, self.attributes_, self.label_names_)

    def _probabilities(self, features: csr_array) -> Floats:
        return self.estimator_.predict_proba(features)

    def _progress(self, iteration: int) -> str:
        confidence = self._rounded(self.mean_confidences_[iteration])
        return f"iteration {iteration + 1}, mean confidence of the guessed rows {confidence}"

    def describe(self) -> str:
        history = "\n".join(map(self._progress, range(len(self.mean_confidences_))))
        return f"{history}\n\n{self.estimator_.describe()}".lstrip()
