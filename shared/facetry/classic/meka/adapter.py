"""A scikit-learn classifier in the place of J48."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from facetry.classic.meka.attributes import Attribute
from facetry.classic.meka.learner import Floats, Learner, require
from facetry.domain.errors import BadInput


@dataclass(eq=False, repr=False)
class Adapter(Learner):
    """For two classes. Gives `estimator` a 0/1 column per nominal value, dense where it must be.

    Without `predict_proba`, the probability is the logistic function of its decision value.
    """

    estimator: Any

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    @property
    def takes_weights(self) -> bool:
        return bool(has_fit_parameter(self.estimator, "sample_weight"))

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        attributes: Sequence[Attribute] | None = None,
    ) -> Self:
        features, weights = self._start_fit(X, len(y), sample_weight, attributes)
        self._refuse_strings()
        is_weighted = (weights != 1).any()
        require(self.takes_weights or not is_weighted, f"{self.name} takes no row weights.")
        is_sparse = features.nnz < np.prod(features.shape) / 3
        tags = get_tags(self.estimator).input_tags
        self.sparse_ = is_sparse and tags.sparse and not tags.allow_nan
        self.estimator_ = clone(self.estimator)
        if self.estimator_.get_params().get("random_state", 0) is None:
            self.estimator_.set_params(random_state=0)
        extras = {"sample_weight": weights} if is_weighted else {}
        self.classes_ = self._call("fit", features, y, **extras).classes_
        self._report(f"{self.name} on {len(y)} rows")
        return self

    def _probabilities(self, features: csr_array) -> Floats:
        if hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self._call("predict_proba", features))
        positive = expit(self._call("decision_function", features))
        return np.column_stack([1 - positive, positive])

    def _call(self, method: str, features: csr_array, *args: Any, **extras: Any) -> Any:
        encoded = self._encoded(features)
        if self.check_capabilities and not get_tags(self.estimator).input_tags.allow_nan:
            problem = f"{self.name} cannot handle missing values (?). Fill them in, or use J48."
            require(not np.isnan(encoded.data).any(), problem)
        try:
            given = encoded if self.sparse_ else encoded.toarray()
            return getattr(self.estimator_, method)(given, *args, **extras)
        except (ValueError, AttributeError) as error:
            raise BadInput(f"{self.name}: {error}") from error

    def _encoded(self, features: csr_array) -> csr_array:
        plain, parts = [], []
        for column, attribute in enumerate(self.attributes_):
            if attribute.kind == "nominal" and len(attribute.values) > 2:
                codes = features[:, [column]].toarray().ravel()
                rows = np.flatnonzero(~np.isnan(codes)).astype(np.int32)
                cells = np.ones(len(rows)), (rows, codes[rows].astype(np.int32))
                parts.append(csr_array(cells, shape=(len(codes), len(attribute.values))))
            elif attribute.kind != "string":
                plain.append(column)
        return hstack([features[:, plain], *parts], format="csr")

    def describe(self) -> str:
        lines = [repr(self.estimator_)]
        for name in ("intercept_", "coef_", "feature_importances_"):
            if hasattr(self.estimator_, name):
                learned = getattr(self.estimator_, name)
                numbers = np.ravel(learned.toarray() if hasattr(learned, "toarray") else learned)
                lines.append(f"{name} {' '.join(map(self._rounded, numbers))}")
        return "\n".join(lines)
