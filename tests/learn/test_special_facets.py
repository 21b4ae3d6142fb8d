import pytest

from facetry.domain.edits import Set
from facetry.learn.kernel import svm
from facetry.service.live import live_model
from support.corpus import news, text
from support.desk import suggested


@pytest.fixture
def database_url():
    return None


def placed(topic, place, count=1):
    return [{"text": text(topic, f"{place}{n}"), "labels": {"place": place}} for n in range(count)]


def test_a_kernel_facet_past_its_limit_stops_neither_itself_nor_another(
    trained, monkeypatch, caplog
):
    monkeypatch.setattr(svm, "MAX_GRAM_ROWS", 18)
    trained.edit(Set("topic", {"learner": "sqrt-normalized"}))
    trained.submit(*placed("cooking", "kitchen", 12), *placed("astronomy", "sky", 12))
    trained.train()
    assert {"topic/cooking", "place/kitchen"} <= {
        *suggested(trained.suggest(text("cooking", "new")))
    }
    assert "learns from 18 of its" in caplog.text


@pytest.mark.parametrize("setting", [{"learner": "geodesic"}, {"profile": "style"}])
def test_labels_in_another_facet_do_not_train_a_special_one_again(desk, setting):
    desk.submit(*news(200), *placed("cooking", "kitchen", 3))
    desk.edit(Set("topic", setting))
    desk.train()
    before = live_model(desk.runtime, desk.name).model
    desk.submit(*placed("cooking", "galley"), {"text": "…", "labels": {"place": "galley"}})
    desk.train()
    after = live_model(desk.runtime, desk.name).model
    assert after.specialists[0] is before.specialists[0]
    assert len(after.held_out.documents) == len(before.held_out.documents) + 2
    assert after.summary()["facets"]["topic"] == before.summary()["facets"]["topic"]
