import time
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from facetry.domain.errors import Unavailable
from facetry.learn.learner import Learner
from facetry.service.running import operations, tallies
from facetry.service.runtime import Runtime
from support.corpus import news, text
from support.desk import Desk
from support.servers import eventually
from support.streaming import DOCUMENTS, Producer


def scrape(api):
    answer = api.get("/metrics", headers={"Authorization": "Bearer for-metrics"})
    families = text_string_to_metric_families(answer.raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_one_process_reports_what_all_have_counted(api, on_redis):
    name = 'odd "name"'
    with closing(Runtime(on_redis.settings)) as other:
        desk = Desk(other, name)
        desk.submit(*news())
        desk.train()
        desk.submit(*({"id": n, "text": text("cooking", 90 + n)} for n in range(3)))
        desk.judge("harden", "0", "topic/cooking")
        desk.judge("reject", "1", "topic/cooking")
        tallies.save(other, ["stream"])
    api.post(f"/api/collections/{name}/suggest", json={"text": "…"}).raise_for_status()
    tallies.save(on_redis)
    expected = {
        ("facetry_documents_total", name): 64,
        ("facetry_answers_total", name): 4,
        ("facetry_abstentions_total", name): 1,
        ("facetry_acceptance_ratio", name): 0.5,
        ("facetry_unlearned_verdicts", name): 2,
        ("facetry_model_version", name): 1,
        ("facetry_latency_seconds_count", "http"): 1,
        ("facetry_role_at_work", "stream"): 1,
        ("facetry_role_at_work", "sweep"): 0,
        ("facetry_broker_up",): 1,
    }
    assert scrape(api).items() >= expected.items()
    (activity,) = api.get("/api/operations").json()["collections"]
    assert (activity["documents_last_hour"], activity["last_cycle"]["model"]) == (64, 1)


def test_the_backlog_and_its_age_show_until_it_is_done(api, consumers, redis_server):
    redis = redis_server.client
    redis.xadd(DOCUMENTS, {"text": "old"}, id=f"{int(1000 * (time.time() - 100))}-0")
    Producer(redis).send(9)
    redis.lpush("facetry.intake", "a task")
    seen = scrape(api)
    assert seen["facetry_backlog", DOCUMENTS] == 10
    assert seen["facetry_backlog", "facetry.intake"] == 1
    assert 100 <= seen["facetry_backlog_age_seconds", DOCUMENTS] < 400
    consumers.start()
    eventually(lambda: scrape(api)["facetry_backlog", DOCUMENTS] == 0)
    assert scrape(api)["facetry_backlog_age_seconds", DOCUMENTS] == 0


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_metrics_need_a_token_and_outlast_redis(api, redis_server):
    for header in ("", "Bearer", "Bearer wrong"):
        assert api.get("/metrics", headers={"Authorization": header}).status_code == 401
    metrics_token = {"Authorization": "Bearer for-metrics"}
    assert api.get("/api/dead-letters", headers=metrics_token).status_code == 401
    redis_server.stop()
    assert scrape(api)["facetry_broker_up",] == 0
    assert api.get("/api/dead-letters").status_code == 503


def test_a_failed_cycle_shows(api, on_redis, monkeypatch):
    monkeypatch.setattr(Learner, "fit", lambda *_: 1 / 0)
    Desk(on_redis).submit(*news(2))
    with pytest.raises(ZeroDivisionError):
        Desk(on_redis).train()
    assert scrape(api)["facetry_learning_failed", "default"] == 1


def test_an_idle_role_seldom_writes_and_is_never_missed(runtime, monkeypatch):
    start, write, writes = runtime.now(), runtime.database.write, []
    monkeypatch.setattr(runtime.database, "write", lambda: writes.append(1) or write())
    for second in range(0, 300, 5):
        runtime.now = lambda second=second: start + second * 10**9
        assert second == 0 or operations.roles(runtime)[-1].at_work
        tallies.save(runtime, ["sweep"])
    assert len(writes) <= 12


def test_counts_outlast_an_outage(runtime, monkeypatch):
    def away():
        raise Unavailable("away")

    tallies.count(runtime, "failures", "stream", 2)
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(runtime.database, "write", away)
        tallies.save(runtime)
    tallies.save(runtime)
    tallies.save(runtime)
    assert operations.totals(runtime) == {("failures", "stream"): 2}
