import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from facetry import FacetClassifier
from facetry.domain.errors import BadInput, DamagedModel
from support.topics import texts

TEXTS = texts("wheat", 20) + texts("tennis", 20) + texts("fair", 20)
CLASSES = ["wheat"] * 20 + ["Tennis"] * 20 + ["fair"] * 20
PATHS = [["farm/wheat"]] * 20 + [["sport"]] * 20 + [["farm/wheat", "sport"]] * 20
INDICATORS = np.repeat([[1, 0], [0, 1], [1, 1]], 20, axis=0)
UNSEEN = [*texts("wheat", 1, seed=1), *texts("tennis", 1, seed=1), "..."]


def test_lists_of_paths_give_lists_of_paths():
    model = FacetClassifier().fit([*TEXTS, "unlabelled", "neither"], [*PATHS, None, []])
    assert model.predict(UNSEEN) == [["farm/wheat"], ["sport"], []]
    assert model.classes_.tolist() == ["farm", "farm/wheat", "sport"]
    assert model.predict_proba(UNSEEN).round().tolist() == [[1, 1, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("labels", [CLASSES, np.array(CLASSES), np.repeat([7, 3, 5], 20)])
def test_one_class_a_text_makes_a_multi_class_estimator(labels):
    model = FacetClassifier().fit(np.array(TEXTS), labels)
    assert model.predict(UNSEEN)[:2].tolist() == [labels[0], labels[20]]
    assert model.predict_proba(UNSEEN).sum(axis=1) == pytest.approx(1)


def test_a_matrix_of_indicators_gives_one():
    assert FacetClassifier().fit(TEXTS, INDICATORS).predict(UNSEEN).tolist() == [
        [1, 0],
        [0, 1],
        [0, 0],
    ]


@pytest.mark.parametrize(
    ("labels", "cv"), [(CLASSES, 3), (PATHS, KFold(3, shuffle=True, random_state=0))]
)
def test_it_works_in_scikit_learns_tools(labels, cv):
    pipeline = make_pipeline(FunctionTransformer(list), FacetClassifier())
    assert cross_val_score(pipeline, TEXTS, labels, cv=cv, error_score="raise").mean() > 0.8
    grid = {"facetclassifier__recall_weight": [0.5, 2]}
    assert GridSearchCV(pipeline, grid, cv=cv).fit(TEXTS, labels).score(TEXTS, labels) > 0.9


def test_a_clone_keeps_the_settings_and_nothing_learned():
    copy = clone(FacetClassifier(recall_weight=2).fit(TEXTS, PATHS))
    assert copy.recall_weight == 2
    with pytest.raises(NotFittedError):
        copy.predict(UNSEEN)


@pytest.mark.parametrize("labels", [CLASSES, PATHS, INDICATORS])
def test_a_saved_classifier_answers_alike(tmp_path, labels):
    model = FacetClassifier(recall_weight=2).fit(TEXTS, labels)
    model.save(tmp_path / "model.zip")
    loaded = FacetClassifier.load(tmp_path / "model.zip")
    assert (loaded.predict_proba(UNSEEN) == model.predict_proba(UNSEEN)).all()
    assert (loaded.classes_ == model.classes_).all() and loaded.recall_weight == 2


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "notes").write_text("no model")
    with pytest.raises(DamagedModel, match="not a saved classifier"):
        FacetClassifier.load(tmp_path / "notes")


@pytest.mark.parametrize(
    ("documents", "labels", "cause"),
    [
        ("one text", ["a"], "flat list"),
        (["a", None], ["a", "b"], "Text 1 is a NoneType"),
        (["a", "b"], ["a"], "2 texts, but labels for 1"),
        (["a", "b"], [[], None], "nothing to learn"),
        (["a", "b"], [None, None], "nothing to learn"),
        (["a", "b"], [[3], [4, 5]], "list of paths"),
    ],
)
def test_bad_input_names_its_cause(documents, labels, cause):
    with pytest.raises(BadInput, match=cause):
        FacetClassifier().fit(documents, labels)
