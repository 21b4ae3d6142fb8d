import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetry.domain.content import Content
from facetry.domain.schema import Options, Schema
from facetry.learn.arrays import NO, YES
from facetry.learn.fitting import training
from facetry.learn.learner import Example
from support.topics import Pupil, texts

THREE = {"wheat": 30, "tennis": 30, "opera": 30}


def taught(counts=THREE, **how):
    pupil = Pupil(**how)
    pupil.add_topics(counts)
    return pupil.fit()


def test_with_no_category_there_is_no_model():
    assert Pupil().fit().model is None


def test_a_facet_is_exclusive_when_nearly_every_document_has_one_category():
    pupil = taught()
    assert pupil.model.exclusive == {1: True}
    pupil.add(texts("wheat opera", 10), ["wheat", "opera"])
    assert pupil.fit().model.exclusive == {1: False}
    assert sorted(pupil.suggest(texts("wheat opera", 1, seed=1))[0]) == ["opera", "wheat"]


def test_a_dominant_category_does_not_take_text_on_other_topics():
    pupil = taught({"wheat": 90, "tennis": 30, "opera": 30})
    assert pupil.share("wheat", "wheat") == pupil.share("opera", "opera") == 1
    strange = pupil.answers([*texts("geology", 20), "zqxj vkwp", "", " \n", "?!…"], top=3)
    assert not any(answer.suggestions for answer in strange)
    assert "unlike" in strange[0].abstained[1] and "no word" in strange[-1].abstained[1]
    assert all(0 <= chance <= 1 for answer in strange for _, chance in answer.candidates)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_category_may_have_hardly_any_examples(count):
    pupil = taught(THREE | {"chess": count})
    assert pupil.share("wheat", "wheat") == 1
    assert pupil.share("chess", "chess") >= 0.3 * count
    assert pupil.share("opera", "chess") == 0


@pytest.mark.parametrize("count", [2, 30])
def test_a_facet_may_have_a_single_category(count):
    pupil = taught({"wheat": count})
    assert pupil.share("wheat", "wheat") > 0.7
    assert pupil.suggest(["a violin sonata"]) == [[]]


@pytest.mark.parametrize("hidden", [0, 20, 200])
def test_unjudged_documents_on_its_topic_neither_suppress_a_category_nor_count_as_errors(hidden):
    pupil = Pupil()
    pupil.add(texts("wheat", 8), ["wheat"], complete=False)
    pupil.add(texts("wheat", hidden, seed=2) + texts("opera", 100) + texts("tennis", 100))
    pupil.fit()
    assert pupil.share("wheat", "wheat") > 0.9
    assert pupil.share("opera", "wheat") == 0
    assert NO not in pupil.model.held_out.truths


@pytest.mark.parametrize(
    ("first", "second", "asked"),
    [
        ("किताब पढ़ना", "कातिब पढ़ना", "किताब"),
        ("足球比赛今晚开始", "股票市场今天下跌", "他们喜欢看足球比赛"),
        ("サッカーの試合を見た", "株式市場が下落した", "明日はサッカーの試合"),
        ("café crème", "cafe creme", unicodedata.normalize("NFD", "café crème")),
        ("كتاب", "قلم", "\ufedb\ufe98\ufe8e\ufe8f"),
        ("news of the UK", "news of the US", "UK news"),
    ],
)
def test_every_script_is_learned(first, second, asked):
    pupil = Pupil()
    pupil.id("second")
    pupil.add([first] * 6, ["first"])
    pupil.add([second] * 6, ["second"])
    assert pupil.fit().suggest([asked]) == [["first"]]


def test_a_name_in_any_language_is_enough_for_a_cautious_suggestion():
    pupil = taught(exclusive=False)
    pupil.edit("bees", description="hives and honey", translations=(("de", "Bienen"),))
    named, translated, other = pupil.update().answers(["bees make honey", "Bienen", "honest work"])
    assert [id for id, _ in named.suggestions + translated.suggestions] == [pupil.id("bees")] * 2
    assert not other.suggestions


def test_unlabelled_documents_make_two_examples_go_further():
    topics, pupil = ["wheat", "tennis", "opera", "chess"], Pupil(exclusive=True)
    for topic in topics:
        pupil.add(texts(topic, 2, size=150), [topic])
    alone = np.mean([pupil.fit().share(topic, topic, size=150) for topic in topics])
    assert pupil.model.header.wants_unlabelled and not pupil.model.bootstrapped
    pupil.add([text for topic in topics for text in texts(topic, 100, seed=2, size=150)])
    pupil.fit()
    assert np.mean([pupil.share(topic, topic, size=150) for topic in topics]) > max(alone, 0.85)
    assert pupil.model.bootstrapped
    assert (
        pupil.model.summary()["labelled"]
        == np.count_nonzero(pupil.model.held_out.truths == YES)
        == 8
    )


def test_guesses_leave_out_unlabelled_documents_on_other_topics():
    pupil = Pupil()
    pupil.add_topics({"wheat": 6, "opera": 6})
    for topic in "wheat", "opera", "chess", "tennis", "geology", "law", "poetry", "sailing":
        pupil.add(texts(topic, 40, seed=2))
    assert pupil.fit().share("wheat", "wheat") > 0.9
    assert pupil.share("chess law", "wheat") + pupil.share("chess law", "opera") < 0.2


def test_documents_under_a_split_category_are_sorted_among_its_children():
    pupil = Pupil()
    pupil.id("sport")
    pupil.add_topics({"wheat": 30, "opera": 30})
    hockey, tennis = (pupil.add(texts(topic, 40), ["sport"]) for topic in ("hockey", "tennis"))
    pupil.fit()
    under_sport = pupil.decisions(["sport"])
    pupil.relabel(hockey[:4], ["sport/ice"], complete=False)
    pupil.relabel(tennis[:4], ["sport/court"], complete=False)
    assert pupil.share("hockey", "sport/ice", under_sport) > 0.9
    assert pupil.share("tennis", "sport/court") > 0.9
    assert pupil.share("wheat", "wheat") == 1


def test_a_new_category_may_cut_across_a_facet_that_only_looks_exclusive():
    pupil = Pupil()
    pupil.add_topics({"wheat": 200, "opera": 200})
    drought = pupil.add(texts("wheat drought", 30), ["wheat"])
    under_wheat = pupil.decisions(["wheat"])
    pupil.fit().relabel(drought[:6], ["wheat", "drought"])
    assert pupil.model.exclusive == {1: True}
    assert pupil.share("wheat drought", "drought", under_wheat) > 0.8
    assert pupil.share("wheat drought", "wheat") == 1
    assert pupil.share("wheat", "drought") < 0.1


def test_a_wrong_label_is_learned_and_then_unlearned():
    pupil = Pupil(exclusive=False)
    pupil.add_topics(THREE)
    chess = pupil.add(texts("chess", 10), [])
    pupil.fit()
    assert pupil.relabel(chess, ["opera"]).share("chess", "opera") > 0.9
    assert pupil.relabel(chess, None).share("chess", "opera") == 0
    assert (
        pupil.relabel(chess, ["opera"]).update(removed=[*chess, 999]).share("chess", "opera") == 0
    )


def test_new_words_define_a_new_category_at_once():
    pupil = taught()
    keys = pupil.add(texts("chess", 6), ["game"], complete=False)
    assert pupil.update([pupil.examples[key] for key in keys]).share("chess", "game") > 0.9


def test_a_rewritten_text_takes_the_place_of_the_old_one():
    pupil = taught()
    rewritten = enumerate(texts("chess", 30))
    pupil.update(
        [Example(key, Content(text), pupil.decisions(["wheat"])) for key, text in rewritten]
    )
    assert (pupil.share("chess", "wheat"), pupil.share("wheat", "wheat")) == (1, 0)


def test_a_cycle_without_a_change_gives_the_same_parts():
    pupil = taught()
    before = pupil.model.parts()
    assert pupil.update(pupil.examples.values()).model.parts() == before == taught().model.parts()


def test_a_change_to_one_category_leaves_the_weights_of_the_others_alone():
    pupil = taught(exclusive=False)
    before = pupil.model.parts()
    after = pupil.relabel([0], ["wheat", "tennis"]).model.parts()
    changed = {name for name in after if after[name] != before[name]}
    assert changed == {"header", "held-out", f"weights-{pupil.id('tennis')}"}


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 89), st.sets(st.sampled_from(list(THREE)))), max_size=8))
def test_any_run_of_updates_scores_as_a_fresh_fit_does(changes):
    pupil, probes = taught(exclusive=False), [Content(t) for t in texts("wheat opera tennis", 10)]
    for key, paths in changes:
        pupil.relabel([key], paths)
    updated, fresh = pupil.model, pupil.fit().model
    scores = [model.matrix.scores(model.rows(probes)) for model in (updated, fresh)]
    assert scores[0] == pytest.approx(scores[1], abs=0.1)


def test_other_fields_to_learn_from_call_for_a_full_fit():
    pupil = taught({"wheat": 300, "opera": 300})
    assert pupil.learner.fits(pupil.schema)
    assert not pupil.learner.fits(Schema(pupil.schema.nodes.values(), Options(learn_from=("by",))))
    assert not pupil.learner.outgrown(1) and pupil.learner.outgrown(200)


def test_screening_the_negatives_of_a_vast_collection_keeps_the_answers(monkeypatch):
    for name, value in {"_VAST": 0, "_SAMPLED": 20, "_SCREENED": 20}.items():
        monkeypatch.setattr(training, name, value)
    pupil = taught({f"topic{number}": 10 for number in range(30)})
    assert pupil.share("topic7", "topic7") > 0.95


def test_fitting_on_several_cores_gives_the_same_model(monkeypatch):
    alone = taught().model.parts()
    monkeypatch.setattr(training, "_LARGE", 0)
    monkeypatch.setattr(training, "available_cores", lambda: 3)
    assert taught().model.parts() == alone
