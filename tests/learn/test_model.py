import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.content import Content
from facetry.domain.errors import DamagedModel
from facetry.domain.schema import Facet
from facetry.learn.arrays import YES, pack
from facetry.learn.model import Model
from support.topics import Pupil, texts

PATHS = ["farm/wheat", "sport/tennis", "sport/hockey", "opera"]
(WHEAT,), (TENNIS,) = texts("wheat", 1, seed=1), texts("tennis", 1, seed=1)


def taught(**settings):
    pupil = Pupil(**settings)
    pupil.add_topics(dict.fromkeys(PATHS, 30))
    return pupil.fit()


@pytest.fixture
def pupil():
    return taught()


def test_only_the_most_specific_category_is_suggested(pupil):
    (answer,) = pupil.answers([TENNIS])
    ((category, confidence),) = answer.suggestions
    assert category == pupil.id("sport/tennis") and confidence == round(confidence, 4) > 0.9
    assert (answer.abstained, answer.candidates) == ({}, None)


def test_a_parent_is_suggested_when_no_child_is_sure_enough(pupil):
    for path in "sport/tennis", "sport/hockey":
        pupil.edit(path, recall_weight=0.3)
    pupil.model = pupil.model.retuned(pupil.schema)
    assert pupil.share("tennis", "sport/tennis") > 0.9
    assert pupil.share("tennis hockey", "sport") > 0.4


def test_candidates_are_categories_that_documents_are_filed_under(pupil):
    (answer,) = pupil.answers([TENNIS], top=10**9)
    assert {pupil.schema.paths[id] for id, _ in answer.candidates} == set(PATHS)
    assert answer.candidates[0] == answer.suggestions[0]
    assert pupil.answers([TENNIS], top=2)[0].candidates == answer.candidates[:2]


def test_what_a_person_decided_is_left_out(pupil):
    rejected = pupil.decisions([], complete=False, rejected=["sport/tennis"])
    assert pupil.suggest([TENNIS], rejected) == [[]]
    for decisions in pupil.decisions([]), pupil.decisions(["opera"], complete=False):
        assert "decided" in pupil.answers([TENNIS], decisions)[0].abstained[1]
    assert pupil.suggest([TENNIS], pupil.decisions(["sport"])) == [["sport/tennis"]]


def test_answers_follow_edits_that_the_model_has_not_seen(pupil):
    pupil.edit("sport/tennis", merged_into=pupil.id("opera"))
    pupil.edit("farm/wheat", parent=pupil.id("sport"))
    assert pupil.suggest([TENNIS, WHEAT]) == [["opera"], ["sport/wheat"]]
    pupil.edit("sport/wheat", deleted=True)
    pupil.edit("opera", retired=True)
    pupil.schema = pupil.schema.changed([Facet(99, "place")])
    for answer in pupil.answers([TENNIS, WHEAT]):
        assert not answer.suggestions and "learned yet" in answer.abstained[99]
    pupil.edit("", deleted=True)
    assert list(pupil.answers([TENNIS], top=1)[0].abstained) == [99]


SHARED = taught(exclusive=False)


@given(
    st.sets(st.sampled_from(["wheat", "tennis", "hockey", "opera", "law"]), min_size=1),
    st.sets(st.sampled_from([*PATHS, "sport"]), max_size=2),
    st.booleans(),
)
def test_every_answer_keeps_the_rules(topics, paths, complete):
    decisions, schema = SHARED.decisions(sorted(paths), complete=complete), SHARED.schema
    documents = texts(" ".join(sorted(topics)), 3)
    answers = SHARED.answers(documents, decisions, top=2)
    assert answers == [SHARED.answers([text], decisions, top=2)[0] for text in documents]
    for answer in answers:
        suggested = {id for id, _ in answer.suggestions}
        assert bool(suggested) != bool(answer.abstained)
        assert not any(schema.ancestors(id) & suggested for id in suggested)
        for scored in answer.suggestions, answer.candidates:
            assert scored == sorted(scored, key=lambda entry: -entry[1])
            assert all(decisions.of(schema.categories[id]) is None for id, _ in scored)


def test_a_recall_weight_moves_thresholds_and_no_weights(pupil):
    before = pupil.model
    pupil.edit("", recall_weight=3.0)
    pupil.edit("opera", recall_weight=0.3)
    after, wheat, opera = before.retuned(pupil.schema), pupil.id("farm/wheat"), pupil.id("opera")
    assert after.thresholds[wheat] < before.thresholds[wheat]
    assert after.thresholds[opera] > before.thresholds[opera]
    assert {name for name, part in after.parts().items() if part != before.parts()[name]} == {
        "header"
    }


def test_a_model_made_from_its_parts_answers_alike_without_the_held_out_results(pupil):
    documents = texts("wheat tennis opera", 20)
    expected, parts = pupil.answers(documents, top=3), pupil.model.parts()
    assert Model.from_parts(parts).parts() == parts
    del parts["held-out"]
    pupil.model = Model.from_parts(parts)
    assert pupil.answers(documents, top=3) == expected


@pytest.mark.parametrize("damage", [{"format": pack(0)}, {"header": b"\x00"}, {"vocabulary": b""}])
def test_a_damaged_part_is_named_with_a_remedy(pupil, damage):
    with pytest.raises(DamagedModel, match="train --full"):
        Model.from_parts(pupil.model.parts() | damage)


def test_every_yes_has_a_held_out_confidence(pupil):
    held_out = pupil.model.held_out
    entries = held_out.entries(pupil.id("sport/tennis"))
    is_yes = held_out.truths[entries] == YES
    assert sorted(held_out.keys[entries][is_yes]) == list(range(30, 60))
    assert held_out.confidences[entries][is_yes].mean() > 0.9
    assert pupil.model.summary()["facets"] == {"topic": {"micro_f1": 1, "macro_f1": 1}}


def test_features_and_weights_add_up_to_the_score(pupil):
    model, category, content = pupil.model, pupil.id("farm/wheat"), Content(WHEAT)
    weights = model.weights[category]
    by_feature = dict(zip(weights.features.tolist(), weights.values.tolist(), strict=True))
    _, features, values = model.rows([content])
    total = values @ [by_feature.get(feature, 0) for feature in features.tolist()]
    score = model.matrix.scores(model.rows([content]))[0, model.header.heads.of_category[category]]
    assert np.isclose(weights.bias + total, score, atol=1e-5)


def test_scoring_needs_neither_scikit_learn_nor_scipys_matrices():
    program = "import sys, facetry.learn.model; print({'sklearn', 'scipy.sparse'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
