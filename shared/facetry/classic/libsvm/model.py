"""A trained LIBSVM model, and how it predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import expit

from facetry.classic.libsvm.data import Dataset, format_number, format_numbers
from facetry.domain.errors import BadInput
from facetry.learn.kernel.functions import Basis, Floats, Kernel

SvmType = Literal["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"]
SVM_TYPES: tuple[SvmType, ...] = ("c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr")
KERNEL_TYPES = ("linear", "polynomial", "rbf", "sigmoid", "precomputed")
"""Both in the order of their numbers in `svm-train`."""
CLASSIFIERS, REGRESSORS = SVM_TYPES[:2], SVM_TYPES[3:]


@dataclass(frozen=True)
class Model:
    """The fields of a model file. Only classifiers have `labels` and `class_sizes`."""

    svm_type: SvmType
    kernel: Kernel
    vectors: sparse.csr_array
    coefficients: Floats
    """(vectors, classes − 1), with the vectors grouped by class."""
    rho: Floats
    labels: tuple[float, ...] = ()
    class_sizes: tuple[int, ...] = ()
    sigmoids: Floats | None = None
    """probA and probB, as (2, pairs of classes)."""

    def decision_values(self, rows: sparse.csr_array) -> Floats:
        """(rows, pairs of classes). A positive value is a vote for the pair's first class."""
        return self.kernel.combine(rows, Basis(self.vectors), self._by_pair()) - self.rho

    def predict(self, rows: sparse.csr_array) -> Floats:
        values = self.decision_values(rows)
        if self.svm_type in CLASSIFIERS:
            return np.array(self.labels)[vote(values.T, len(self.labels))]
        return (
            np.where(values[:, 0] > 0, 1.0, -1.0) if self.svm_type == "one_class" else values[:, 0]
        )

    def probabilities(self, rows: sparse.csr_array) -> Floats:
        """(rows, labels), by the second coupling method of Wu, Lin and Weng (JMLR 2004)."""
        if self.sigmoids is None:
            raise BadInput("Probabilities (-b 1) need a classifier that was trained with -b 1.")
        slopes, shifts = self.sigmoids
        wins = expit(-(slopes * self.decision_values(rows) + shifts)).clip(1e-7, 1 - 1e-7)
        return np.array([_couple(row, len(self.labels)) for row in wins])

    def likeliest(self, probabilities: Floats) -> Floats:
        return np.asarray(np.take(self.labels, probabilities.argmax(axis=1)))

    def _by_pair(self) -> Floats | sparse.csc_array:
        """The coefficients as (vectors, pairs of classes)."""
        if self.svm_type not in CLASSIFIERS:
            return self.coefficients
        members = np.split(np.arange(len(self.coefficients)), np.cumsum(self.class_sizes)[:-1])
        values, vectors, starts = [np.empty(0)], [np.empty(0, int)], [0]
        for i, j in combinations(range(len(members)), 2):
            values += self.coefficients[members[i], j - 1], self.coefficients[members[j], i]
            vectors += members[i], members[j]
            starts.append(starts[-1] + len(members[i]) + len(members[j]))
        parts = np.concatenate(values), np.concatenate(vectors), starts
        return sparse.csc_array(parts, shape=(len(self.coefficients), len(self.rho)))


def vote(values: Floats, classes: int) -> np.typing.NDArray[np.intp]:
    """The winning class for values of shape (pairs, rows). A tie goes to the earlier class."""
    votes = np.zeros((classes, values.shape[1]), int)
    for (i, j), first_wins in zip(combinations(range(classes), 2), values > 0, strict=True):
        votes[i] += first_wins
        votes[j] += ~first_wins
    winners: np.typing.NDArray[np.intp] = votes.argmax(axis=0)
    return winners


def _couple(wins: Floats, classes: int) -> Floats:
    """The p that sums to 1 and minimises Σ (r_ji·p_i − r_ij·p_j)²."""
    beats = np.zeros((classes, classes))
    first, second = np.triu_indices(classes, 1)
    beats[first, second], beats[second, first] = wins, 1 - wins
    system = np.ones((classes + 1, classes + 1))
    system[:-1, :-1] = np.diag(np.square(beats).sum(axis=0)) - beats * beats.T
    system[-1, -1] = 0
    return np.linalg.solve(system, np.eye(classes + 1)[-1])[:-1].astype(np.float64)


def format_predictions(
    predicted: Floats, labels: Sequence[float] = (), probabilities: Floats | None = None
) -> str:
    """The output file of `svm-predict`."""
    if probabilities is None:
        return "".join(f"{format_number(value)}\n" for value in predicted)
    rows = (
        " ".join([format_number(label), *(f"{chance:g}" for chance in chances)])
        for label, chances in zip(predicted, probabilities, strict=True)
    )
    return "\n".join([f"labels {format_numbers(labels)}", *rows, ""])


def accuracy(predicted: Floats, truth: Floats) -> float:
    """(RP + RN) / (P + N): the positives and negatives that are right, over all of them."""
    return float(np.mean(predicted == truth))


def measure(svm_type: SvmType, predicted: Floats, data: Dataset) -> dict[str, float]:
    """The figures that `svm-predict` prints."""
    if svm_type not in REGRESSORS:
        right = int((predicted == data.labels).sum())
        return {"accuracy": accuracy(predicted, data.labels), "right": right, "rows": len(data)}
    varies = predicted.std() > 0 and data.labels.std() > 0
    correlation = float(np.corrcoef(predicted, data.labels)[0, 1]) if varies else 0.0
    error = float(np.square(predicted - data.labels).mean())
    return {"mean_squared_error": error, "squared_correlation": correlation**2, "rows": len(data)}
