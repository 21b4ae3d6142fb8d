import pytest

from facetry.domain.errors import Conflict, Forbidden
from facetry.domain.people import ADMIN, Actor, Role
from facetry.service.quality import models
from facetry.service.quality.evaluation import evaluate
from facetry.service.runtime import Runtime
from facetry.store import models as stored
from support.corpus import news, text
from support.desk import Desk, suggested

STARS = text("astronomy", "unseen")


@pytest.fixture
def twice(trained):
    """Model 2 knows astronomy, and model 1 does not."""
    trained.submit(*news(topics=["astronomy"]))
    trained.train()
    return trained


def damage(desk, version, part):
    with desk.runtime.change("default") as change:
        checksum = stored.manifest(change.conn, change.collection.id, version)[part]
        spoil = stored.parts.update().where(stored.parts.c.checksum == checksum)
        change.conn.execute(spoil.values(body=b"cut off"))


@pytest.fixture
def restarted(runtime):
    """Another process, which has loaded no model yet."""
    other = Runtime(runtime.settings)
    yield Desk(other)
    other.close()


def test_models_are_listed_with_their_scores(twice, http):
    newer, older = http.get("/models").json()["models"]
    assert (newer["version"], newer["live"], newer["labelled"]) == (2, True, 75)
    assert not older["live"] and older["facets"]["topic"]["micro_f1"] > 0.9


def test_a_rollback_reclassifies_and_outlasts_new_verdicts_until_unpinned(twice, http):
    twice.submit({"id": "stars", "text": STARS})
    assert http.post("/models/rollback").json()["models"][1]["pinned"]
    twice.judge("reject", "tennis-0", "topic/sport/tennis")
    twice.train()
    assert twice.suggest(STARS)["model"] == 1
    assert "topic/astronomy" not in suggested(twice.export()["stars"])
    assert http.post("/models/unpin").json()["models"][0]["live"]
    twice.train()
    assert twice.status().model >= 3 and suggested(twice.export()["stars"]) == ["topic/astronomy"]


def test_only_an_editor_pins_and_only_a_model_that_is_kept(trained, http):
    assert http.post("/models/rollback").status_code == 409
    assert "Kept: 1" in http.post("/models/pin?version=7").json()["detail"]
    with pytest.raises(Forbidden):
        models.pin(trained.runtime, "default", Actor("someone", Role.CONTRIBUTOR))
    assert http.post("/models/pin").json()["models"][0]["pinned"]


def test_a_pinned_model_is_never_pruned(local):
    local.submit(*news(3))
    local.train()
    models.pin(local.runtime, "default", ADMIN)
    for _ in range(stored.KEPT_VERSIONS + 2):
        local.train(full=True)
    kept = models.listed(local.runtime, "default")
    assert len(kept) == stored.KEPT_VERSIONS + 1 and (kept[-1].version, kept[-1].live) == (1, True)


def test_a_damaged_part_falls_back_to_the_last_good_model_and_is_rebuilt(twice, restarted):
    damage(twice, 2, "header")
    (result,) = restarted.submit({"text": text("cooking", "unseen")})
    assert (result["model"], suggested(result)) == (1, ["topic/cooking"])
    restarted.train()
    result = restarted.suggest(STARS)
    assert (result["model"], suggested(result)) == (3, ["topic/astronomy"])


def test_damaged_out_of_fold_results_are_found_by_evaluation_and_rebuilt(twice, restarted):
    damage(twice, 2, "held-out")
    assert evaluate(restarted.runtime, "default").model == 1
    restarted.train()
    assert evaluate(restarted.runtime, "default").documents == 75


def test_a_damaged_model_cannot_be_rolled_back_to(twice):
    damage(twice, 1, "header")
    with pytest.raises(Conflict, match="checksum"):
        models.roll_back(twice.runtime, "default", ADMIN)
    assert (twice.status().model, twice.status().pinned) == (2, False)


def test_the_commands_list_roll_back_pin_and_unpin(local, command):
    local.submit(*news(5))
    local.train()
    local.train(full=True)
    assert "Model 1 is live" in command("models", "rollback")
    assert "pinned" in command("models", "list")
    assert "Model 2 is live" in command("models", "unpin")
    command("models", "pin", 1)
    assert [each["live"] for each in command("models", "list", "--json")["models"]] == [False, True]
