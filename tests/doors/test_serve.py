import json
import signal

import pytest
from celery import Celery

from support.corpus import news, text
from support.desk import suggested
from support.servers import eventually


def test_the_embedded_service_learns_what_another_process_imports(site):
    server = site.serve()
    site.http.post("/documents", json={"id": "early", "text": text("cooking", 99)})
    site.run("import", site.file(news()))
    site.settle()
    stored = {document["id"]: document for document in site.lines("export")}
    assert suggested(stored["early"]) == ["topic/cooking"]
    server.send_signal(signal.SIGTERM)
    assert server.wait(10) == 0


def test_on_redis_every_door_reaches_one_model(redis_site):
    site, redis = redis_site, redis_site.redis
    server = site.serve()
    producer = Celery(broker=site.env["FACETRY_REDIS_URL"], backend=site.env["FACETRY_REDIS_URL"])

    def send(task, batch):
        return producer.send_task(f"facetry.{task}", args=[batch], queue="facetry.intake").get(60)

    sky = news(12, ["astronomy"], labelled=False)
    assert len(send("submit", news() + sky)) == 72
    site.settle()
    with pytest.raises(Exception, match="Document 1: `text` is missing"):
        send("submit", [{"id": 1}])

    verdict = {"facet": "topic", "category": "astronomy", "verdict": "harden"}
    send("judge", [verdict | {"document": document["id"]} for document in sky[:6]])
    model = site.settle()["model"]
    redis.xadd("facetry:documents", {"text": text("astronomy", 99)})
    ((_, answer),) = eventually(lambda: redis.xrange("facetry:suggestions"))
    result = json.loads(answer["result"])
    assert (result["model"], suggested(result)) == (model, ["topic/astronomy"])

    def changed():
        results = (json.loads(fields["result"]) for _, fields in redis.xrange("facetry:changes"))
        return {result["id"] for result in results if "topic/astronomy" in suggested(result)}

    eventually(lambda: changed() >= {document["id"] for document in sky[6:]})
    server.send_signal(signal.SIGTERM)
    assert server.wait(10) == 0


@pytest.mark.parametrize("role", ["worker", "stream", "beat"])
def test_a_role_that_needs_a_broker_says_so(site, role):
    done = site.attempt(role)
    assert done.returncode == 2
    assert "FACETRY_REDIS_URL" in done.stderr


def test_the_demo_shows_suggestions_a_verdict_and_a_changed_answer(site):
    shown = site.run("demo", "--once")
    assert "library: SciPy" in shown
    assert "after:  topic: signals/Fourier transforms" in shown
    assert not (site.folder / "data").exists()
