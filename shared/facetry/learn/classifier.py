"""The learner as a scikit-learn estimator over raw text."""

from collections.abc import Iterable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.drafts import Draft
from facetry.domain.errors import BadInput, DamagedModel
from facetry.domain.schema import Category, Facet, Options, Schema
from facetry.learn.arrays import pack, unpack
from facetry.learn.learner import UNLABELLED_SAMPLE, Example, Learner
from facetry.learn.measures import f_measure
from facetry.learn.model import Model
from facetry.text.encoder import checked_encoder

Task = Literal["paths", "classes", "indicators"]
Filed = list[list[int] | None]
_FACET = 1


class _Saved(Struct):
    settings: dict[str, Any]
    task: Task
    facet: Facet
    categories: list[Category]
    classes: list[Any]


class FacetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Files texts into one facet. The form of the labels given to `fit` decides that of answers.

    - A list of paths for each text: `predict` gives lists of paths, which may be empty.
    - One class for each text: an ordinary multi-class estimator, which always answers.
    - A matrix of zeros and ones, (texts, categories): `predict` gives such a matrix.

    In the first two, None marks an unlabelled text.

    Parameters
    ----------
    recall_weight : the beta of the F-measure that the thresholds aim for.
    exclusive : whether a text has at most one category. None infers it from the labels.
    encoder : a sentence encoder's folder, or its name on the Hugging Face hub. Needs the extra.
    """

    def __init__(
        self,
        *,
        recall_weight: float = 1.0,
        exclusive: bool | None = None,
        encoder: str | PathLike[str] | None = None,
    ) -> None:
        self.encoder = encoder
        self.recall_weight = recall_weight
        self.exclusive = exclusive

    def fit(self, X: Iterable[str], y: Iterable[Any]) -> Self:
        contents = _contents(X)
        if not 0 < self.recall_weight < np.inf:
            raise BadInput(f"recall_weight must be above 0, not {self.recall_weight!r}.")
        filed = self._read_labels(y)
        if len(filed) != len(contents):
            raise BadInput(f"There are {len(contents)} texts, but labels for {len(filed)}.")
        unlabelled = [key for key, ids in enumerate(filed) if ids is None]
        spare = set(np.random.default_rng(0).permutation(unlabelled)[UNLABELLED_SAMPLE:].tolist())
        examples = (
            Example(key, content, _completely(ids, self.schema_))
            for key, (content, ids) in enumerate(zip(contents, filed, strict=True))
            if key not in spare
        )
        encoder = None if self.encoder is None else checked_encoder(fspath(self.encoder))
        schema = Schema(self.schema_.nodes.values(), Options(encoder=encoder))
        model = Learner().fit(schema, examples)
        if model is None:
            raise BadInput("The labels name no category, so there is nothing to learn.")
        self.model_ = model
        return self

    def predict(self, X: Iterable[str]) -> Any:
        check_is_fitted(self, "model_")
        if self.task_ == "classes":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        answers = self.model_.choose(self.model_.score(_contents(X)), self.schema_)
        if self.task_ == "indicators":
            return self._table([answer.suggestions for answer in answers]).astype(bool).astype(int)
        paths = self.schema_.paths
        return [[paths[id] for id, _ in answer.suggestions] for answer in answers]

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        """(texts, classes_). Only the rows of a multi-class estimator add up to one."""
        check_is_fitted(self, "model_")
        table = self._table(self.model_.confidences(_contents(X), self.schema_))
        if self.task_ == "classes":
            # For a text without a known word, all that is left is how common each class is.
            examples = self.model_.header.heads.examples
            table += 1e-6 * examples / examples.sum()
            table /= table.sum(axis=1, keepdims=True)
        return table

    def score(self, X: Iterable[str], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Accuracy for one class a text, and otherwise micro-F1. Unlabelled texts do not count."""
        task, guesses = self.task_, self.predict(X)
        weights = np.ones(len(guesses)) if sample_weight is None else sample_weight
        counts = np.zeros(3)
        for guess, label, weight in zip(guesses, _rows(y), weights, strict=True):
            if label is not None:
                if task == "indicators":
                    guess, label = np.flatnonzero(guess), np.flatnonzero(label)
                found, true = set(_listed(guess)), set(_listed(label))
                if task == "paths":
                    true = {self._spelling(path) for path in true}
                counts += weight * np.array(
                    [len(found & true), len(found - true), len(true - found)]
                )
        return float(f_measure(*counts))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a zip file of plain arrays."""
        check_is_fitted(self, "model_")
        facet, categories = self.schema_.facets[_FACET], list(self.schema_.categories.values())
        saved = _Saved(self._settings(), self.task_, facet, categories, self.classes_.tolist())
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for name, part in {"classifier": pack(saved), **self.model_.parts()}.items():
                archive.writestr(name, part)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            with ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
        except (BadZipFile, ZlibError) as error:
            raise DamagedModel(f"{Path(path)} is not a saved classifier: {error}.") from error
        saved = unpack(parts, "classifier", _Saved)
        loaded = cls(**saved.settings)
        loaded.task_, loaded.classes_ = saved.task, np.array(saved.classes)
        loaded.schema_ = Schema([saved.facet, *saved.categories])
        loaded.model_ = Model.from_parts(parts)
        if meaning := loaded.model_.vocabulary.meaning:
            loaded.encoder = meaning.name
        return loaded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _settings(self) -> dict[str, Any]:
        exclusive = None if self.exclusive is None else bool(self.exclusive)
        return {"recall_weight": float(self.recall_weight), "exclusive": exclusive}

    def _read_labels(self, y: Iterable[Any]) -> Filed:
        """Sets the task, the classes and the schema, and returns each text's categories."""
        labels, settings = _rows(y), self._settings()
        self.task_: Task
        if not any(map(_is_list, labels)):
            self.task_, settings["exclusive"] = "classes", True
            self.classes_ = np.unique([label for label in labels if label is not None])
            ids = {label: id for id, label in enumerate(self.classes_.tolist(), _FACET + 1)}
            filed = [None if label is None else [ids[label]] for label in labels]
        elif all(
            isinstance(p, str) for label in labels if label is not None for p in _listed(label)
        ):
            return self._read_paths(labels, Facet(_FACET, "facet", **settings))
        elif all(
            _is_list(row) and len(row) == len(labels[0]) and {*row} <= {0, 1} for row in labels
        ):
            self.task_, self.classes_ = "indicators", np.arange(len(labels[0]))
            filed = [(np.flatnonzero(row) + _FACET + 1).tolist() for row in labels]
        else:
            raise BadInput("Give each text a list of paths, one class, or a row of zeros and ones.")
        names = [name if isinstance(name, str) else "" for name in self.classes_.tolist()]
        categories = [Category(id, _FACET, name) for id, name in enumerate(names, _FACET + 1)]
        self.schema_: Schema = Schema([Facet(_FACET, "facet", **settings), *categories])
        return filed

    def _read_paths(self, labels: list[Any], facet: Facet) -> Filed:
        draft = Draft(Schema([facet]))
        paths = dict.fromkeys(p for label in labels if label is not None for p in _listed(label))
        ids = {path: draft.category(facet, path) for path in paths}
        self.task_, self.schema_ = "paths", draft.schema()
        self.classes_ = np.array(sorted(self.schema_.paths.values()))
        return [None if label is None else [ids[p] for p in _listed(label)] for label in labels]

    def _spelling(self, path: str) -> str:
        category = self.schema_.find(self.schema_.facets[_FACET], path)
        return self.schema_.paths[category.id] if category else path

    def _table(self, scored: Sequence[Sequence[tuple[int, float]]]) -> NDArray[np.float64]:
        ids = list(self.schema_.categories)
        if self.task_ == "paths":
            ids.sort(key=self.schema_.paths.__getitem__)
        column = {id: number for number, id in enumerate(ids)}
        table = np.zeros((len(scored), len(ids)))
        for row, entries in zip(table, scored, strict=True):
            row[[column[id] for id, _ in entries]] = [confidence for _, confidence in entries]
        return table


def _contents(texts: Iterable[str]) -> list[Content]:
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise BadInput("Give a flat list of texts, even for one text.")
    contents = list(map(Content, texts))
    for number, content in enumerate(contents):
        if not isinstance(content.text, str):
            raise BadInput(f"Text {number} is a {type(content.text).__name__}, not a string.")
    return contents


def _rows(labels: Any) -> list[Any]:
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    rows = np.asarray(labels).tolist() if hasattr(labels, "ndim") else labels
    # Data frames mark a missing label as NaN.
    return [None if isinstance(row, float) and np.isnan(row) else row for row in rows]


def _is_list(label: Any) -> bool:
    return isinstance(label, list | tuple | set | frozenset | np.ndarray)


def _listed(label: Any) -> list[Any]:
    return list(label) if _is_list(label) else [label]


def _completely(ids: list[int] | None, schema: Schema) -> Decisions:
    if ids is None:
        return UNDECIDED
    filed = frozenset(ids)
    above = frozenset().union(*map(schema.implied_yes, filed))
    below = frozenset().union(*map(schema.implied_no, filed - above))
    return Decisions(filed, filed | above, unknown=below, horizons=((_FACET, schema.last_id),))
