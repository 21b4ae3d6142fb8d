"""Training and testing as MEKA does it: on a test file, a split or folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack
from sklearn.base import clone

from facetry.classic.meka.dataset import Dataset
from facetry.classic.meka.em import EM
from facetry.classic.meka.learner import Floats, require, shuffle
from facetry.classic.meka.measures import measure, thresholds
from facetry.classic.meka.multilabel import MultiLabelLearner

Rows = NDArray[np.int64]
_THRESHOLD_RULES = ("PCut1", "PCutL")


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """Without a test set, folds or a split, the first 60% of the rows train."""

    folds: int | None = None
    split_percentage: float | None = None
    split_number: int | None = None
    invert: bool = False
    shuffle: bool = False
    seed: int | None = None
    threshold: str | float | None = None

    def check(self, has_test_set: bool) -> None:
        ways = {
            "-T": has_test_set or None,
            "-x": self.folds,
            "-split-percentage": self.split_percentage,
            "-split-number": self.split_number,
        }
        chosen = [flag for flag, value in ways.items() if value is not None]
        require(len(chosen) < 2, f"{' and '.join(chosen)} each choose the test rows: keep one.")
        require(not (self.invert and {"-T", "-x"} & set(chosen)), "-i only applies to a split.")
        require(not (self.shuffle and has_test_set), "-R only applies to a split or to -x.")
        require(self.shuffle or self.seed is None, "-s is the seed of -R: add -R.")
        require(self.folds is None or self.folds >= 2, "-x needs at least 2 folds.")
        percentage, rule = self.split_percentage, self.threshold
        require(percentage is None or 0 < percentage < 100, "-split-percentage is from 1 to 99.")
        is_rule = rule in _THRESHOLD_RULES if isinstance(rule, str) else 0 <= (rule or 0) <= 1
        require(is_rule, "-threshold must be PCut1, PCutL or a number from 0 to 1.")

    def divisions(self, count: int) -> list[tuple[Rows, Rows]]:
        """The training rows and the test rows of each run."""
        rows = shuffle(count, self.seed or 0) if self.shuffle else np.arange(count)
        if self.folds:
            require(count >= self.folds, f"-x {self.folds} needs as many rows, not {count}.")
            folds = np.array_split(rows, self.folds)
            return [(rows[~np.isin(rows, fold)], fold) for fold in folds]
        size = self.split_number
        size = int(count * (self.split_percentage or 60) / 100) if size is None else size
        require(0 < size < count, f"A split after {size} of {count} rows leaves one part empty.")
        return [(rows[size:], rows[:size]) if self.invert else (rows[:size], rows[size:])]


@dataclass(frozen=True)
class Evaluation:
    """The tables are (rows of `test`, labels). Models and thresholds are by run."""

    test: Dataset
    scores: Floats
    predicted: NDArray[np.bool_]
    thresholds: list[Floats]
    models: list[MultiLabelLearner]
    without_em: "Evaluation | None" = None
    """For EM, the same with no iterations: unlabelled rows do not always help."""

    @property
    def measures(self) -> dict[str, float]:
        return measure(self.test.labels, self.predicted)


def evaluate(
    learner: MultiLabelLearner,
    data: Dataset,
    test: Dataset | None = None,
    protocol: Protocol | None = None,
) -> Evaluation:
    """EM also gets the test rows, with their labels hidden."""
    protocol = protocol or Protocol()
    protocol.check(has_test_set=test is not None)
    for part in (data, data if test is None else test):
        require(len(part), f"{part.arff.source} has no rows after @data.")
    require(not np.isnan(data.labels).all(), f"{data.arff.source} has no labels to learn from.")
    if test is None:
        divisions = protocol.divisions(len(data))
        runs = [(data.take(training), data.take(testing)) for training, testing in divisions]
        tested = np.concatenate([testing for _, testing in divisions])
        order, test = np.argsort(tested), data.take(np.sort(tested))
    else:
        data.check_same_header(test)
        order, runs = np.arange(len(test)), [(data, test)]
    default_rule = 0.5 if protocol.folds else "PCut1"
    rule = default_rule if protocol.threshold is None else protocol.threshold

    def tested_with(models: list[Any], without_em: Evaluation | None = None) -> Evaluation:
        scores, cuts, predicted = [], [], []
        for model, (training, testing) in zip(models, runs, strict=True):
            scores.append(model.predict_proba(testing.features))
            cuts.append(thresholds(rule, scores[-1], training.labels))
            predicted.append(scores[-1] >= cuts[-1])
        tables = np.vstack(scores)[order], np.vstack(predicted)[order]
        return Evaluation(test, *tables, cuts, models, without_em)

    models = [_fitted(learner, *run) for run in runs]
    initial = [model.initial_ for model in models if isinstance(model, EM)]
    return tested_with(models, tested_with(initial) if initial else None)


def _fitted(learner: MultiLabelLearner, training: Dataset, test: Dataset) -> MultiLabelLearner:
    features, labels, weights = training.features, training.labels, training.arff.weights
    if isinstance(learner, EM):
        features = vstack([features, test.features], format="csr")
        labels = np.vstack([labels, np.full((len(test), labels.shape[1]), np.nan)])
        weights = np.concatenate([weights, test.arff.weights])
    fresh: MultiLabelLearner = clone(learner)
    return fresh.fit(features, labels, weights, training.attributes, training.label_names)
