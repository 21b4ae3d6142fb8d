import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.learn.calibration import PRIORS, ceilings, for_new_texts
from facetry.learn.fitting.guessing import guess
from support.topics import Pupil, texts, vocabulary

counts = st.lists(st.integers(0, 10**6), min_size=1, max_size=20).map(np.array)


@given(counts)
def test_more_examples_never_lower_the_highest_confidence(examples):
    highest = ceilings(np.sort(examples))
    assert (np.diff(highest) >= 0).all() and 0.8 < highest[0] <= highest[-1] <= 1


@given(counts, st.floats(0, 1))
def test_the_discount_never_raises_a_confidence_above_a_half(examples, guessing):
    kept = for_new_texts(PRIORS[1], examples, guessing * examples.any())
    assert kept[0] <= PRIORS[1, 0] and 0.5 < kept[1] / PRIORS[1, 1] <= 1


def test_only_guesses_and_stray_single_examples_are_discounted():
    def constant(examples, guessing=0):
        return for_new_texts(PRIORS[1], np.array(examples), guessing)[0]

    assert constant([9, 5, 2]) == constant([1, 1, 1]) == constant([3, 1, 0]) == PRIORS[1, 0]
    assert max(constant([9, 5, 2], guessing=1), constant([3, 1, 1])) < PRIORS[1, 0]


def test_a_new_category_of_three_examples_is_never_certain():
    pupil = Pupil()
    pupil.add_topics({"wheat": 60, "opera": 60})
    examples = texts("chess", 3)
    pupil.add(examples, ["game"])
    assert all(0.9 < answer.suggestions[0][1] <= 0.98 for answer in pupil.fit().answers(examples))


@pytest.mark.parametrize(
    "topics", [{"wheat": 5}, {"wheat": 3, "opera": 3}, {"wheat": 24, "law": 8}]
)
def test_a_small_collection_turns_away_text_that_shares_only_common_words(topics):
    pupil = Pupil()
    pupil.add_topics(topics)
    assert pupil.fit().share("wheat", "wheat") > 0.75
    assert sum(map(bool, pupil.suggest(texts("geology", 40)))) <= 4


def test_a_described_category_is_heard_among_rivals_with_many_examples():
    pupil = Pupil()
    pupil.edit("game", description=" ".join(vocabulary("chess", 30)[:8]))
    pupil.add_topics({"wheat": 60, "tennis": 60, "opera": 60})
    assert pupil.fit().share("chess", "game") > 0.5
    assert pupil.share("wheat", "wheat") == 1


def test_guesses_keep_the_proportions_of_a_skewed_sample():
    chance, shares = np.random.default_rng(0), [0.55, 0.3, 0.05, 0.05, 0.05]
    truth = chance.choice(5, 1100, p=shares)
    vectors = (np.eye(20)[truth] + chance.normal(0, 0.15, (1100, 20))).astype(np.float32)
    examples, labels, unlabelled = vectors[:100], truth[:100], vectors[100:]
    # As a classifier's do, these scores favour the large categories.
    scores = unlabelled @ examples.T @ np.eye(5, dtype=np.float32)[labels]
    guesses, _ = guess(examples, labels, unlabelled, scores, np.ones(scores.shape, bool))
    assert np.mean(guesses == truth[100:]) > 0.9
