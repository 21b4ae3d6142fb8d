import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from facetry.domain.edits import Set
from facetry.domain.people import ADMIN
from facetry.domain.verdicts import Verdict
from facetry.learn.aims import RISK, check
from facetry.learn.learner import Learner
from facetry.service import verdicts
from facetry.service.quality import aims
from facetry.service.quality.evaluation import evaluate
from facetry.service.quality.review import Request, next_to_label
from support.corpus import news, text
from support.desk import suggested

COOKING = text("cooking", "unseen")


def aim_at(desk, aim, path="topic"):
    desk.edit(Set(path, {"precision_aim": aim}))
    desk.train()
    return aims.standing(desk.runtime, "default")[-1]


def harden(desk, documents):
    given = [Verdict(d["id"], "topic", d["labels"]["topic"][0], "harden") for d in documents]
    verdicts.judge(desk.runtime, "default", given, ADMIN)


def reviewed(desk, documents, count, audit_share):
    request = Request(limit=count, audit_share=audit_share)
    ids = {item.id for item in next_to_label(desk.runtime, "default", request, ADMIN).items}
    return [each for each in documents if each["id"] in ids]


@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9).map(bool)), max_size=80),
    st.sampled_from((0.5, 0.7, 0.9)),
)
def test_an_aim_is_met_only_where_the_exact_lower_bound_meets_it(pairs, aim):
    found = check(1, aim, len(pairs), [(n, c / 10, right) for n, (c, right) in enumerate(pairs)])
    if found.cut is None:
        assert found.audits_needed > 0
    else:
        taken = [right for confidence, right in pairs if confidence / 10 >= found.cut]
        test = binomtest(sum(taken), len(taken), alternative="greater")
        assert test.proportion_ci(1 - RISK).low >= aim - 1e-9


def test_the_chosen_threshold_seldom_misses_the_aim():
    """With calibrated, uniform confidences, a threshold t has a true precision of (1 + t) / 2."""
    chance, thresholds = np.random.default_rng(0), []
    for _ in range(200):
        confidences = chance.random(1500).round(3)
        trials = zip(range(1500), confidences, chance.random(1500) < confidences, strict=True)
        thresholds.append(check(1, 0.9, 1500, list(trials)).cut or 1)
    assert np.mean(np.array(thresholds) < 0.8) <= 0.05
    assert np.median(thresholds) < 0.92


def test_a_flawless_but_small_sample_abstains_and_says_how_many_labels_it_needs(trained, http):
    aim_at(trained, 0.95)
    (aim,) = http.get("/aims").json()["aims"]
    assert (aim["met"], aim["precision"], aim["sample"]) == (False, 1, 60)
    needed = aim["audits_needed"]
    assert 30 <= needed <= 90
    result = trained.suggest(COOKING, top=1)
    assert result["suggestions"] == []
    assert f"about {needed} more labels" in result["abstained"]["topic"]
    assert result["candidates"][0]["category"] == "cooking"
    trained.submit(*news(needed // 4, prefix="more"))
    trained.train()
    assert http.get("/aims").json()["aims"][0]["met"]


def test_a_met_aim_holds_on_new_documents(local, blurred):
    local.submit(*blurred(900))
    local.train()
    unseen = blurred(600, "unseen")

    def outcomes():
        results = local.submit(*({"text": each["text"]} for each in unseen))
        return [
            suggestion["category"] == document["labels"]["topic"][0]
            for document, result in zip(unseen, results, strict=True)
            for suggestion in result["suggestions"]
        ]

    assert np.mean(outcomes()) < 0.93
    aim = aim_at(local, 0.95)
    assert aim.met and np.mean(outcomes()) >= 0.95
    assert len(outcomes()) / 600 == pytest.approx(aim.answered, abs=0.1)
    (facet,) = evaluate(local.runtime, "default").facets
    assert facet.precision == aim.precision and facet.categories[0].threshold == aim.threshold


def test_changing_an_aim_retrains_nothing_and_no_unchecked_suggestion_slips_out(
    trained, monkeypatch
):
    for method in ("fit", "update"):
        monkeypatch.delattr(Learner, method)
    assert aim_at(trained, 0.8).met
    trained.edit(Set("topic", {"precision_aim": 0.999}))
    assert "not been checked" in trained.suggest(COOKING)["abstained"]["topic"]
    trained.edit(Set("topic", {"precision_aim": None}))
    trained.train()
    assert suggested(trained.suggest(COOKING)) == ["topic/cooking"]


def test_a_category_s_aim_covers_those_below_it_and_no_others(local):
    local.submit(*news())
    aim = aim_at(local, 0.99, "topic/sport")
    assert (aim.path, aim.met) == ("topic/sport", False)
    assert "99%" in local.suggest(text("sport/tennis", "unseen"))["abstained"]["topic"]
    assert suggested(local.suggest(COOKING)) == ["topic/cooking"]


def test_only_audits_and_labels_that_documents_brought_are_evidence(desk):
    documents = news(30, prefix="open")
    desk.submit(*news(5), *news(30, labelled=False, prefix="open"))
    harden(desk, documents[:20])
    picked = reviewed(desk, documents, 40, audit_share=0)
    harden(desk, picked[:20])
    desk.submit(*picked[20:])
    assert aim_at(desk, 0.9).sample == 20
    harden(desk, reviewed(desk, documents, 60, audit_share=1))
    desk.train()
    (aim,) = aims.standing(desk.runtime, "default")
    assert aim.met and aim.sample > 120


def test_a_wrong_suggestion_that_an_audit_passes_over_counts_against_the_aim(local, blurred):
    documents = blurred(400)
    local.submit(*({"id": each["id"], "text": each["text"]} for each in documents))
    harden(local, reviewed(local, documents, 400, audit_share=1))
    local.edit(Set("topic", {"recall_weight": 3}))
    aim = aim_at(local, 0.5)
    assert aim.met and aim.precision < 0.9


def test_an_unmet_aim_gets_more_audits_and_shows_on_the_command_line(local, command):
    local.submit(*news(5), *news(20, labelled=False, prefix="open"))
    assert "No aim is set" in command("aims")
    aim_at(local, 0.95)
    assert sum(item["audit"] for item in command("review", "--json")["items"]) == 10
    assert "topic, aiming at 95%. Not met" in command("aims")
