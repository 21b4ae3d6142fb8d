import json

from msgspec.structs import replace

from facetry.domain.people import ADMIN
from facetry.service import intake, learning, reclassifying, schedule
from facetry.service.leases import holding
from facetry.service.running import deliveries
from facetry.service.runtime import Runtime
from facetry.service.status import learner_lease
from support.corpus import news, text
from support.desk import Desk, suggested

SKY = news(12, ["astronomy"], labelled=False)


def teach_astronomy(desk):
    for document in SKY[:6]:
        desk.judge("harden", document["id"], "topic/astronomy")


def test_when_nothing_changed_there_is_no_new_model(trained):
    trained.submit({"text": text("cooking", 99)})
    trained.judge("harden", "cooking-0", "topic/cooking")
    schedule.nightly(trained.runtime)
    trained.train()
    assert trained.status().model == 1
    trained.train(full=True)
    assert trained.status().model == 2


def test_verdicts_are_learned_and_stored_documents_follow(trained):
    trained.submit(*SKY)
    teach_astronomy(trained)
    assert trained.status().unlearned_verdicts == 6
    trained.train()
    status, stored = trained.status(), trained.export()
    assert (status.unlearned_verdicts, status.stale, status.pending) == (0, 0, 0)
    assert {tuple(suggested(stored[d["id"]])) for d in SKY[6:]} == {("topic/astronomy",)}
    assert not any(stored[d["id"]]["labels"] for d in SKY[6:])


def test_another_process_takes_up_a_new_model_without_a_restart(trained):
    other = Desk(Runtime(trained.runtime.settings))
    assert other.suggest(text("astronomy", 99))["model"] == 1
    trained.submit(*SKY)
    teach_astronomy(trained)
    trained.train()
    assert suggested(other.suggest(text("astronomy", 99))) == ["topic/astronomy"]


def test_a_process_that_just_answered_from_the_old_model_stores_with_the_new(trained):
    other, moment = Desk(Runtime(trained.runtime.settings)), trained.runtime.now()
    other.runtime.now = lambda: moment
    assert other.submit({"text": text("cooking", 98)})[0]["model"] == 1
    trained.train(full=True)
    assert other.submit({"text": text("cooking", 99)})[0]["model"] == 2


def test_changed_suggestions_are_announced_once(trained):
    runtime = trained.runtime
    runtime.settings = replace(runtime.settings, redis_url="redis://127.0.0.1:1")
    trained.submit(*SKY, *news(2, labelled=False, prefix="steady-"))
    teach_astronomy(trained)
    trained.train()
    entries = []
    deliveries.relay(runtime, entries.extend)
    changes = {fields["id"]: json.loads(fields["result"]) for _, fields in entries}
    assert all(suggested(changes[d["id"]]) == ["topic/astronomy"] for d in SKY[6:])
    assert not any(id.startswith("steady") for id in changes)
    assert deliveries.relay(runtime, entries.extend) == 0


def test_a_new_model_does_not_send_reclassification_back_to_the_start(trained):
    trained.submit(*news(600, labelled=False, prefix="bulk-"))
    trained.submit(*SKY)
    teach_astronomy(trained)
    for document in SKY[6:10]:
        trained.judge("harden", document["id"], "topic/astronomy")
        learning.learn(trained.runtime, "default")
        reclassifying.reclassify_some(trained.runtime, "default")
    assert suggested(trained.export()[SKY[-1]["id"]]) == ["topic/astronomy"]


def test_only_one_learner_works_on_a_collection(desk):
    desk.submit(*news())
    with holding(desk.runtime, learner_lease(1)):
        assert learning.learn(desk.runtime, "default") is False
        assert (desk.status().model, desk.status().learning) == (None, True)
    assert learning.learn(desk.runtime, "default") is True
    assert desk.status().model == 1


def test_deleted_documents_are_unlearned(trained):
    intake.delete(trained.runtime, "default", list(trained.export()), ADMIN)
    trained.train()
    assert trained.suggest("oven flour butter garlic")["suggestions"] == []


def test_an_exclusive_facet_is_inferred_and_shown(trained):
    facet = trained.status().facets["topic"]
    assert (facet.exclusive, facet.inferred) == (True, True)
