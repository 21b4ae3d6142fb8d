"""Models that are damaged, unreadable, late or too many."""

import gc
import time
import weakref

import pytest
from msgspec.structs import replace

from facetry.domain.times import SECOND
from facetry.learn import model as model_module
from facetry.learn.learner import Learner
from facetry.service import learning, live, reclassifying, schedule
from facetry.service.leases import holding
from facetry.service.runtime import Runtime
from facetry.service.status import learner_lease
from facetry.store import leases, models
from support.corpus import news, text
from support.desk import Desk, suggested


@pytest.fixture
def another(runtime):
    """Opens the same installation again, as another process would."""
    opened = []

    def open_desk(now=time.time_ns, **settings):
        opened.append(Runtime(replace(runtime.settings, **settings), now))
        return Desk(opened[-1])

    yield open_desk
    for other in opened:
        other.close()


def test_a_cut_off_model_gives_way_to_the_last_and_is_rebuilt(trained, another):
    trained.submit(*news(10, ["astronomy"]))
    trained.train()
    with trained.runtime.change("default") as change:
        first, second = (models.manifest(change.conn, change.collection.id, v) for v in (1, 2))
        new = models.parts.c.checksum.in_(set(second.values()) - set(first.values()))
        change.conn.execute(models.parts.update().where(new).values(body=b"cut"))
    desk = another()
    (result,) = desk.submit({"id": "meanwhile", "text": text("cooking", 99)})
    assert (result["model"], suggested(result)) == (1, ["topic/cooking"])
    desk.train()
    assert suggested(another().suggest(text("astronomy", 99))) == ["topic/astronomy"]


def test_a_model_of_another_format_halts_nothing_and_is_rebuilt(trained, another, monkeypatch):
    monkeypatch.setattr(model_module, "FORMAT", model_module.FORMAT + 1)
    desk = another()
    assert desk.submit({"id": "meanwhile", "text": text("cooking", 99)})[0]["model"] is None
    desk.train()
    assert suggested(another().get("meanwhile")) == ["topic/cooking"]


def test_a_learner_that_wakes_after_its_lease_publishes_nothing(desk, another, monkeypatch):
    desk.submit(*news())
    later, fit = another(now=lambda: time.time_ns() + 3600 * SECOND), Learner.fit

    def freeze_after_fitting(*arguments):
        model = fit(*arguments)
        monkeypatch.undo()
        later.submit(*news(10, ["astronomy"]))
        later.train()
        return model

    monkeypatch.setattr(Learner, "fit", freeze_after_fitting)
    learning.learn(desk.runtime, "default")
    assert desk.status().model == 1
    assert suggested(desk.suggest(text("astronomy", 99))) == ["topic/astronomy"]


def test_a_fit_that_always_kills_its_process_is_tried_ever_more_rarely(desk, monkeypatch):
    desk.submit(*news())
    runtime, attempts, start = desk.runtime, [], time.time_ns()

    def die(*_):
        attempts.append((runtime.now() - start) // SECOND)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "fit", die)
        patch.setattr(leases, "release", lambda *_: None)
        for second in range(0, 3 * 3600, 20):
            runtime.now = lambda second=second: start + second * SECOND
            if schedule.work_to_do(runtime, "default")[0]:
                with pytest.raises(SystemExit):
                    schedule.attempt_learning(runtime, "default")
    assert attempts[:3] == [0, 20, 40]
    assert len(attempts) < 25
    assert 3600 <= attempts[-1] - attempts[-2] < 3700
    assert "stopped in mid-cycle" in desk.status().failure
    desk.train()
    assert (desk.status().model, desk.status().failure) == (1, None)


def test_the_sweep_wakes_a_worker_only_while_work_is_left(trained, another):
    sweeper, woken = another().runtime, []
    sweeper.wake = woken.append
    schedule.wake_where_needed(sweeper)
    trained.submit({"text": text("cooking", 99)})
    schedule.wake_where_needed(sweeper)
    assert woken == []
    trained.judge("reject", "tennis-1", "topic/sport/tennis")
    reclassifying.take_turn(trained.runtime, "default")
    with holding(trained.runtime, learner_lease(1)):
        schedule.wake_where_needed(sweeper)
    assert woken == []
    schedule.wake_where_needed(sweeper)
    assert woken == ["default"]


def test_a_second_tick_of_the_schedule_changes_nothing(trained):
    trained.judge("reject", "tennis-1", "topic/sport/tennis")
    trained.train()
    schedule.nightly(trained.runtime)
    schedule.nightly(trained.runtime)
    trained.train()
    once = trained.status(), trained.export()
    schedule.nightly(trained.runtime)
    trained.train()
    assert (trained.status(), trained.export()) == once


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_process_keeps_only_the_models_that_it_used_last(runtime, another):
    for name in "abc":
        Desk(runtime, name).submit(*news(5))
        Desk(runtime, name).train()
    small = another(loaded_models=2).runtime
    loaded = {name: weakref.ref(live.live_model(small, name).model) for name in "abac"}
    gc.collect()
    assert {name for name, model in loaded.items() if model()} == {"a", "c"}
    assert suggested(Desk(small, "b").suggest(text("cooking", 99))) == ["topic/cooking"]
