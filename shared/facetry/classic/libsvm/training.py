"""`svm-train`. The solver is LIBSVM's own, as scikit-learn bundles it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.classic.libsvm.data import Dataset
from facetry.classic.libsvm.model import CLASSIFIERS, SVM_TYPES, Model, SvmType
from facetry.classic.libsvm.model_file import KERNEL_SETTINGS
from facetry.domain.errors import BadInput, TooLarge
from facetry.learn.folds import stratified_folds
from facetry.learn.kernel.functions import Floats, Kernel, Shape, take_columns

MAX_CLASSES = 1000

_USED_BY_TYPE = {
    "c_svc": ("cost", "weights", "probability"),
    "nu_svc": ("nu", "probability"),
    "one_class": ("nu",),
    "epsilon_svr": ("cost", "epsilon"),
    "nu_svr": ("cost", "nu"),
}


@dataclass(frozen=True)
class Settings:
    """The options of `svm-train`, with its defaults. One that would do nothing is refused."""

    svm_type: SvmType = "c_svc"
    kernel: Shape = "rbf"
    degree: int = 3
    gamma: float | None = None
    """None stands for 1 / the highest index."""
    coef0: float = 0.0
    cost: float = 1.0
    nu: float = 0.5
    epsilon: float = 0.1
    cache_mb: float = 100.0
    tolerance: float = 1e-3
    shrinking: bool = True
    probability: bool = False
    weights: Mapping[float, float] = field(default_factory=dict)
    """A factor on the cost, by label."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, fits, rule in (
            ("svm_type (-s)", self.svm_type in SVM_TYPES, f"one of {', '.join(SVM_TYPES)}"),
            ("kernel (-t)", self.kernel in KERNEL_SETTINGS, f"one of {', '.join(KERNEL_SETTINGS)}"),
            ("degree (-d)", 0 <= self.degree < 2**31, "a 32-bit number from 0"),
            ("gamma (-g)", self.gamma is None or 0 < self.gamma < inf, "above 0"),
            ("coef0 (-r)", abs(self.coef0) < inf, "finite"),
            ("cost (-C)", 0 < self.cost < inf, "above 0"),
            ("nu (-n)", 0 < self.nu <= 1, "above 0 and at most 1"),
            ("epsilon (-p)", 0 <= self.epsilon < inf, "0 or more"),
            ("cache_mb (-m)", 0 < self.cache_mb < inf, "above 0"),
            ("tolerance (-e)", 0 < self.tolerance < inf, "above 0"),
            ("weights (-w)", all(0 < w < inf for w in self.weights.values()), "above 0"),
        ):
            if not fits:
                raise BadInput(f"The option {name} must be {rule}.")
        for uses, choice in ((_USED_BY_TYPE, self.svm_type), (KERNEL_SETTINGS, self.kernel)):
            for name in {name for names in uses.values() for name in names} - {*uses[choice]}:
                if getattr(self, name) != getattr(Settings, name, {}):
                    raise BadInput(f"The option {name} is not offered with {choice}. Leave it out.")

    def kernel_for(self, data: Dataset) -> Kernel:
        return Kernel(self.kernel, self.gamma or 1 / data.rows.shape[1], self.degree, self.coef0)


def classes_of(data: Dataset) -> tuple[Floats, NDArray[np.intp]]:
    """The labels in LIBSVM's order, which decides tied votes, and each row's place among them."""
    labels, firsts, codes = np.unique(data.labels, return_index=True, return_inverse=True)
    if len(odd := labels[(labels % 1 != 0) | (np.abs(labels) >= 2**31)]):
        raise BadInput(
            f"{data.source} has the label {odd[0]:g}, but a class is a whole number of 32 bits. "
            "For regression, train with -s 3."
        )
    if len(labels) < 2:
        raise BadInput(f"{data.source} has only the class {labels[0]:g}. Add rows of another.")
    if len(labels) > MAX_CLASSES:
        raise TooLarge(f"{data.source} has over {MAX_CLASSES} classes. For regression, use -s 3.")
    order = np.array([1, 0]) if labels.tolist() == [-1, 1] else np.argsort(firsts)
    return labels[order], np.argsort(order)[codes]


def class_weights(data: Dataset, labels: Floats, settings: Settings) -> Floats:
    if unknown := settings.weights.keys() - set(labels):
        raise BadInput(
            f"The option weights (-w) names {min(unknown):g}, no label of {data.source}."
        )
    return np.array([settings.weights.get(label, 1.0) for label in labels])


def train(data: Dataset, settings: Settings | None = None) -> Model:
    settings = settings or Settings()
    kernel = settings.kernel_for(data)
    if settings.svm_type not in CLASSIFIERS:
        support, coefficients, intercepts = _fit(data, data.labels, kernel, settings)
        return Model(settings.svm_type, kernel, data.rows[support], coefficients, -intercepts)
    labels, codes = classes_of(data)
    weights = dict(enumerate(class_weights(data, labels, settings)))
    support, coefficients, intercepts = _fit(data, codes, kernel, settings, class_weight=weights)
    sign = -1 if len(labels) == 2 else 1  # scikit-learn turns two classes round
    model = Model(
        settings.svm_type,
        kernel,
        data.rows[support],
        sign * coefficients,
        -sign * intercepts,
        tuple(labels.tolist()),
        tuple(np.bincount(codes[support], minlength=len(labels)).tolist()),
    )
    if not settings.probability:
        return model
    sigmoids = [_sigmoid(data, *pair, settings) for pair in combinations(labels, 2)]
    return replace(model, sigmoids=np.transpose(sigmoids))


def cross_validate(data: Dataset, settings: Settings | None = None, folds: int = 5) -> Floats:
    """The prediction for each row by a model that has not seen it."""
    settings = settings or Settings()
    if folds < 2 or len(data) < 2:
        raise BadInput("The option folds (-v) needs at least 2 folds, and 2 rows.")
    classifies = settings.svm_type in CLASSIFIERS
    if classifies:
        class_weights(data, classes_of(data)[0], settings)
    predicted = np.empty(len(data))
    for held_out in stratified_folds(data.labels * classifies, folds, settings.seed):
        rest, rows = data.take(~held_out), data.rows[held_out]
        if classifies and np.ptp(rest.labels) == 0:
            predicted[held_out] = rest.labels[0]
        elif settings.probability:
            model = train(rest, _for_part(rest, settings))
            predicted[held_out] = model.likeliest(model.probabilities(rows))
        else:
            predicted[held_out] = train(rest, _for_part(rest, settings)).predict(rows)
    return predicted


def _for_part(part: Dataset, settings: Settings) -> Settings:
    weights = {label: w for label, w in settings.weights.items() if label in part.labels}
    return replace(settings, weights=weights)


def _fit(
    data: Dataset, targets: NDArray[Any], kernel: Kernel, settings: Settings, **more: object
) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The supports' rows, their coefficients, and the intercepts."""
    from sklearn import svm  # a second to import, which reading and predicting can do without

    estimator = {
        "c_svc": svm.SVC(C=settings.cost),
        "nu_svc": svm.NuSVC(nu=settings.nu),
        "one_class": svm.OneClassSVM(nu=settings.nu),
        "epsilon_svr": svm.SVR(C=settings.cost, epsilon=settings.epsilon),
        "nu_svr": svm.NuSVR(C=settings.cost, nu=settings.nu),
    }[settings.svm_type].set_params(
        kernel="poly" if kernel.shape == "polynomial" else kernel.shape,
        gamma=kernel.gamma,
        degree=kernel.degree,
        coef0=kernel.coef0,
        tol=settings.tolerance,
        cache_size=settings.cache_mb,
        shrinking=settings.shrinking,
        max_iter=max(10**7, 100 * len(data)),
        **more,
    )
    rows = take_columns(data.rows, np.union1d(data.rows.indices, [0]))
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    try:
        estimator.fit(rows.toarray() if 4 * rows.nnz > np.prod(rows.shape) else rows, targets)
    except ValueError as error:
        raise BadInput(f"{data.source} cannot be learned with these options: {error}") from None
    coefficients = sparse.csr_array(estimator.dual_coef_).toarray().T
    return estimator.support_, coefficients, estimator.intercept_


def _sigmoid(data: Dataset, first: float, second: float, settings: Settings) -> Floats:
    """Platt's A and B for a pair of classes, from five-fold decision values."""
    from scipy.optimize import minimize

    pair = data.take(np.isin(data.labels, [first, second]))
    plain = replace(_for_part(pair, settings), probability=False)
    values = np.empty(len(pair))
    for held_out in stratified_folds(pair.labels, 5, settings.seed):
        rest = pair.take(~held_out)
        if np.ptp(rest.labels) == 0:
            values[held_out] = 1 if rest.labels[0] == first else -1
            continue
        model = train(rest, plain)
        sign = 1 if model.labels[0] == first else -1
        values[held_out] = sign * model.decision_values(pair.rows[held_out])[:, 0]
    yes = pair.labels == first
    targets = np.where(yes, (yes.sum() + 1) / (yes.sum() + 2), 1 / ((~yes).sum() + 2))

    def loss(line: Floats) -> float:
        logits = -(line[0] * values + line[1])
        return float(np.mean(np.logaddexp(0, logits) - targets * logits))

    return np.asarray(minimize(loss, [0.0, 0.0]).x)
