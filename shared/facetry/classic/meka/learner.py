"""What every level of a MEKA command shares: four options, and how input is checked."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facetry.classic.meka.attributes import Attribute, numeric_attributes
from facetry.domain.errors import BadInput

Floats = NDArray[np.float64]


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Features are (rows, attributes), dense or sparse, with NaN for a missing value.

    `fit` takes `attributes`, which names the columns and marks the nominal ones. Without it, all
    are numeric.
    """

    debug: bool = False
    check_capabilities: bool = True
    decimal_places: int = 2
    batch_size: int | None = None

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        features = self._features(X, reset=False)
        if self.batch_size is None:
            return self._probabilities(features)
        starts = range(0, features.shape[0], self.batch_size)
        return np.vstack([self._probabilities(features[s : s + self.batch_size]) for s in starts])

    @abstractmethod
    def describe(self) -> str:
        """The fitted model as text."""

    def check_settings(self) -> None:
        """Raise BadInput, naming the option, for a value or combination that cannot be used."""
        require(0 <= self.decimal_places <= 17, "-num-decimal-places must be from 0 to 17.")
        require(self.batch_size is None or self.batch_size > 0, "-batch-size must be at least 1.")

    @abstractmethod
    def _probabilities(self, features: csr_array) -> Floats: ...

    def _start_fit(
        self, X: Any, rows: int, sample_weight: Any, attributes: Sequence[Attribute] | None
    ) -> tuple[csr_array, Floats]:
        self.check_settings()
        features = self._features(X, reset=True)
        height, width = features.shape
        self.attributes_ = list(numeric_attributes(width) if attributes is None else attributes)
        weights = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, float)
        require(len(self.attributes_) == width, f"{width} columns need as many attributes.")
        require(height == rows, f"There are {height} rows of features, but {rows} of labels.")
        require(weights.shape == (rows,), f"{rows} rows need as many weights.")
        usable = np.isfinite(weights).all() and weights.min() >= 0 and weights.any()
        require(usable, "Row weights must be finite, not negative, and not all zero.")
        return features, weights

    def _features(self, X: Any, reset: bool) -> csr_array:
        finite = "allow-nan" if self.check_capabilities else False
        checked = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=finite
        )
        features = csr_array(checked)
        if issparse(X) and not features.has_canonical_format:
            features = features.copy()
            features.sum_duplicates()
        return features

    def _refuse_strings(self) -> None:
        strings = [attribute.name for attribute in self.attributes_ if attribute.kind == "string"]
        if strings and self.check_capabilities:
            raise BadInput(
                f"The base classifier cannot use the string attribute {strings[0]!r}. Remove it, "
                "or give that classifier -do-not-check-capabilities to leave strings out."
            )

    def _report(self, progress: str) -> None:
        if self.debug:
            print(f"{type(self).__name__}: {progress}", file=sys.stderr)

    def _rounded(self, number: float) -> str:
        return str(round(float(number), self.decimal_places))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def require(condition: object, message: str) -> None:
    if not condition:
        raise BadInput(message)


def shuffle(count: int, seed: int) -> NDArray[np.int64]:
    """The numbers below `count` in a seeded order. As in Java, a seed may be negative."""
    return np.random.default_rng(seed % 2**64).permutation(count)
