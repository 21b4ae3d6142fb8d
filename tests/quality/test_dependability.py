"""Faults that classifiers in service are known for."""

import subprocess
import sys
import threading
import time

import pytest

from facetry.domain.errors import TooLarge
from facetry.domain.limits import MAX_TEXT_BYTES
from facetry.domain.people import ADMIN
from facetry.domain.times import SECOND
from facetry.learn.learner import Learner
from facetry.service import learning, reclassifying
from facetry.service.quality.evaluation import evaluate
from support.corpus import news, text
from support.desk import suggested

COOKING = text("cooking", "unseen")


@pytest.fixture
def taught(local):
    local.submit(*news())
    local.train()
    return local


@pytest.mark.parametrize("blank", ["", " \n\t", "?!… -- ***"])
def test_text_without_words_gets_no_suggestion(taught, blank):
    (result,) = taught.submit({"text": blank})
    assert result["suggestions"] == [] and result["abstained"]["topic"]


def test_a_megabyte_is_classified_and_a_text_past_the_limit_is_told_the_limit(taught):
    (result,) = taught.submit({"text": f"{COOKING} " * (2**20 // len(COOKING))})
    assert suggested(result) == ["topic/cooking"]
    with pytest.raises(TooLarge, match="limit of 20 MB"):
        taught.submit({"text": "a" * (MAX_TEXT_BYTES + 1)})


def test_ten_rounds_without_review_turn_no_suggestion_into_a_label(local):
    local.submit(*news(3), *news(30, labelled=False, prefix="open"))

    def after_a_round():
        reclassifying.request(local.runtime, "default", ADMIN)
        local.train(full=True)
        (facet,) = evaluate(local.runtime, "default").facets
        stored = {id: (d["labels"], suggested(d)) for id, d in local.export().items()}
        return {row.category: row.examples for row in facet.categories}, stored

    examples, stored = first = after_a_round()
    assert examples["cooking"] == 3 and stored["opencooking-0"] == ({}, ["topic/cooking"])
    assert all(after_a_round() == first for _ in range(10))


def test_the_last_model_answers_and_intake_goes_on_during_a_fit(trained, monkeypatch):
    began, may_end, fit = threading.Event(), threading.Event(), Learner.fit

    def slow_fit(self, schema, examples):
        assert iter(examples) is examples, "the corpus must come as a stream"
        began.set()
        may_end.wait(60)
        return fit(self, schema, examples)

    monkeypatch.setattr(Learner, "fit", slow_fit)
    learner = threading.Thread(target=lambda: learning.learn(trained.runtime, "default", full=True))
    learner.start()
    try:
        assert began.wait(60)
        (result,) = trained.submit({"text": COOKING})
        assert (result["model"], suggested(result)) == (1, ["topic/cooking"])
        assert trained.status().learning
    finally:
        may_end.set()
        learner.join()
    assert trained.status().model == 2


def test_a_fit_that_runs_out_of_memory_is_reported_and_the_last_model_stays(taught, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(Learner, "fit", exhausted)
    with pytest.raises(MemoryError):
        taught.train(full=True)
    assert "MemoryError" in taught.status().failure
    assert suggested(taught.suggest(COOKING)) == ["topic/cooking"]


def test_a_killed_learner_is_reported_as_failed_and_the_next_one_takes_over(taught, site):
    program = """
import os, signal
from facetry.learn.learner import Learner
from facetry.service import learning
from facetry_workers.cli._common import open_runtime
Learner.fit = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
learning.learn(open_runtime(), "default", full=True)
"""
    assert subprocess.run([sys.executable, "-c", program], env=site.env).returncode == -9
    taught.runtime.now = lambda: time.time_ns() + 60 * SECOND
    assert "stopped" in taught.status().failure
    assert taught.suggest(COOKING)["model"] == 1
    taught.train(full=True)
    assert (taught.status().failure, taught.status().model) == (None, 2)


def test_nothing_is_fitted_or_published_when_nothing_changed(taught, monkeypatch):
    for method in ("fit", "update"):
        monkeypatch.delattr(Learner, method)
    taught.submit(*news(), {"text": COOKING})
    taught.judge("harden", "cooking-0", "topic/cooking")
    taught.train()
    assert taught.status().model == 1


def test_one_verdict_takes_effect_and_withdrawing_it_removes_the_effect(local):
    local.submit(*news(150), {"id": "odd", "text": text("astronomy", 1)})
    local.train()

    def confidence_after(kind):
        local.judge(kind, "odd", "topic/politics")
        local.train()
        candidates = local.suggest(text("astronomy", 1), top=4)["candidates"]
        return sum(each["confidence"] for each in candidates if each["category"] == "politics")

    before, hardened, cleared = map(confidence_after, ("clear", "harden", "clear"))
    assert hardened > max(before + 0.3, 0.5)
    assert cleared == pytest.approx(before, abs=0.05)
