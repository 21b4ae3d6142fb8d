import json

import pytest
from lxml import etree

from facetry.domain.edits import Merge, Set
from facetry.domain.errors import Conflict
from facetry.domain.people import ADMIN
from facetry.service.quality.curve import learning_curve
from facetry.service.quality.evaluation import evaluate
from support.corpus import news, text


def lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def rows(facet):
    return {row["category"]: row for row in facet["categories"]}


def test_out_of_fold_figures_cover_each_category_and_its_parent(trained, http):
    found = http.get("/evaluation").json()
    (facet,) = found["facets"]
    assert (found["out_of_fold"], found["documents"]) == (True, 60)
    assert facet["micro_f1"] > 0.95 and facet["ndcg"] > 0.95
    tennis, sport = rows(facet)["sport/tennis"], rows(facet)["sport"]
    assert (tennis["support"], tennis["negatives"], sport["support"]) == (15, 45, 30)
    assert 0 < tennis["threshold"] < 1 and not tennis["short_of_examples"]


def test_the_figures_follow_each_verdict_edit_and_model(trained, http):
    def measured():
        found = http.get("/evaluation").json()
        curve = http.get("/precision-recall", params={"path": "topic/cooking"}).json()
        return found["model"], rows(found["facets"][0])["cooking"]["support"], curve["support"]

    assert measured() == measured() == (1, 15, 15)
    trained.judge("reject", "cooking-0", "topic/cooking")
    assert measured() == (1, 14, 14)
    trained.edit(Merge("topic/politics", "topic/cooking"))
    assert measured() == (1, 29, 29)
    trained.train()
    assert measured() == (2, 29, 29)


def test_out_of_fold_figures_are_not_flattered_by_memory(local):
    noise = [
        {"text": f"{text('cooking', n)} only{n}", "labels": {"topic": "ab"[n % 2]}}
        for n in range(200)
    ]
    local.submit(*noise)
    local.train()
    assert evaluate(local.runtime, "default").facets[0].micro_f1 < 0.65


def test_a_file_shows_confusions_and_categories_that_the_model_lacks(trained, http):
    documents = news(3, prefix="new") + news(2, ["astronomy"])
    documents.append({"text": text("cooking", "x"), "labels": {"Topic": "Politics", "mood": "sad"}})
    found = http.post("/evaluation?name=test.jsonl", content=lines(documents)).json()
    (facet,) = found["facets"]
    assert {"labelled": "politics", "suggested": "cooking", "documents": 1} in facet["confusions"]
    assert (rows(facet)["politics"]["recall"], rows(facet)["cooking"]["hits"]) == (0.75, 3)
    assert rows(facet)["astronomy"]["recall"] == 0 and rows(facet)["astronomy"]["short_of_examples"]
    assert "'mood'" in found["warnings"][0]
    assert trained.status().documents == 60 and len(trained.schema.categories) == 5


def test_a_file_of_hardened_examples_alone_shows_no_precision(trained, http):
    documents = [each | {"partial": ["topic"]} for each in news(3, prefix="new")]
    (facet,) = http.post("/evaluation?name=a.jsonl", content=lines(documents)).json()["facets"]
    assert facet["recall"] == 1
    assert facet["precision"] is facet["micro_f1"] is facet["accuracy"] is facet["ndcg"] is None
    assert {row["precision"] for row in facet["categories"]} == {None}


def test_a_file_that_was_learned_from_gets_a_warning_and_a_bad_one_a_refusal(trained, http):
    def post(content):
        return http.post("/evaluation?name=a.jsonl", content=content).json()

    assert "8 of these documents" in post(lines(news(2)))["warnings"][0]
    assert "a.jsonl:5" in post(lines(news(1)) + "{broken\n")["detail"]
    assert "No document has labels" in post(lines(news(1, labelled=False)))["detail"]


def test_unjudged_documents_count_neither_way(local):
    local.submit(*news(), *news(20, labelled=False, prefix="open"))
    local.judge("harden", "opentennis-0", "topic/sport/tennis")
    local.train()
    (facet,) = evaluate(local.runtime, "default").facets
    assert facet.documents == 61
    assert {row.negatives for row in facet.categories if row.category == "cooking"} == {45}


def test_figures_are_split_by_language_or_a_metadata_key(desk, http):
    documents = news()
    desk.submit(*(d | {"language": "en", "desk": 1} for d in documents[:40]), *documents[40:])
    desk.train()
    for key, value in ("language", "en"), ("desk", "1"):
        groups = http.get("/evaluation", params={"by": key}).json()["groups"]
        assert [(g["value"], g["facets"][0]["documents"]) for g in groups] == [
            (value, 40),
            (None, 20),
        ]
    assert "'colour'" in http.get("/evaluation?by=colour").json()["detail"]


def test_the_figures_follow_a_merge_before_it_is_learned(local):
    local.submit(*news())
    local.train()
    evaluate(local.runtime, "default")
    local.edit(Merge("topic/cooking", "topic/politics"))
    found = evaluate(local.runtime, "default")
    assert [row.support for row in found.facets[0].categories if row.category == "politics"] == [30]
    assert "not learned yet" in found.warnings[0]


def test_without_a_model_evaluation_says_what_to_do(local):
    with pytest.raises(Conflict, match="facetry train"):
        evaluate(local.runtime, "default")


def test_a_precision_recall_curve_comes_as_data_and_as_a_picture(desk, http, blurred):
    name = "<b>&cooking"
    desk.submit(*json.loads(json.dumps(blurred(150)).replace('["cooking"]', f'["{name}"]')))
    desk.train()
    found = http.get("/precision-recall", params={"path": f"topic/{name}"}).json()
    first, last = found["points"][0], found["points"][-1]
    assert (
        first["precision"] > last["precision"]
        and first["recall"] < found["recall"] <= last["recall"]
    )
    picture = http.get("/precision-recall", params={"path": f"topic/{name}", "format": "svg"})
    words = "".join(etree.fromstring(picture.content).itertext())
    assert name in words and f"threshold of {found['threshold']:.2f}" in words


def test_the_learning_curve_rises_and_leaves_the_model_alone(local, blurred):
    local.submit(*blurred(200))
    local.edit(Set("topic", {"precision_aim": 0.99}))
    (curve,) = learning_curve(local.runtime, "default", ADMIN).facets
    first, last = curve.steps[0], curve.steps[-1]
    assert [step.labels for step in curve.steps] == [10, 20, 40, 80, 160]
    assert first.held_out.mean < last.held_out.mean < last.training.mean
    assert first.held_out.deviation > 0 and local.status().model is None


def test_the_learning_curve_has_a_route_and_refuses_too_few_labels(desk, http):
    desk.submit(*news(1))
    assert "at least 5" in http.post("/learning-curve").json()["detail"]
    desk.submit(*news(6))
    assert "too few labels" in http.post("/learning-curve").json()["facets"][0]["statement"]
    picture = http.post("/learning-curve?format=svg&repeats=2")
    assert "held out" in "".join(etree.fromstring(picture.content).itertext())


def test_the_commands_print_tables_and_draw(local, command, tmp_path):
    local.submit(*news(), *news(2, ["astronomy"]))
    local.train()
    assert "Short of examples: astronomy (2)" in command("evaluate")
    table = tmp_path / "test.csv"
    table.write_text(f"text;topic;desk\n{text('cooking', 'x')};cooking;a\nsenate vote;politics;b\n")
    found = command("evaluate", table, "--by", "desk", "-k", 1, "--json")
    assert found["facets"][0]["f1_at_k"] == 1 and len(found["groups"]) == 2
    assert "live" in command("precision-recall", "topic/cooking", "--plot", tmp_path / "a.svg")
    assert "held-out F1" in command("curve", "--repeats", 2, "--plot", tmp_path / "b.svg")
    assert all(
        etree.parse(tmp_path / name).getroot().tag.endswith("svg") for name in ("a.svg", "b.svg")
    )
    assert ".svg" in command("curve", "--plot", tmp_path / "b.png", status=2)
