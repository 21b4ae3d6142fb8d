"""Real processes: killed, stopped, stuck, or short of disk."""

import json
import os
import resource
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from facetry_workers import supervisor
from facetry_workers.supervisor import Supervisor
from support import site as site_module
from support.corpus import news, text
from support.desk import suggested
from support.processes import children, megabytes
from support.servers import Redis, eventually
from support.streaming import DEAD, DOCUMENTS, SUGGESTIONS, VERDICTS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def exporter(site):
    return lambda: {document["id"]: document for document in site.lines("export")}


def healthy(site):
    return site.http.get(f"{site.url}/healthz").is_success


def database(site):
    return closing(sqlite3.connect(site.folder / "data" / "facetry.db", 60, isolation_level=None))


def test_serve_restarts_every_role_that_is_killed_at_work(redis_site, producer):
    site = redis_site
    server = site.serve()
    site.http.post("/documents", json=news())
    site.settle()
    producer.send(20_000)
    site.http.post("/documents", json=news(300, ["astronomy"])).raise_for_status()
    verdict = {"document": "n0", "facet": "state", "category": "seen", "verdict": "harden"}
    site.redis.xadd(VERDICTS, verdict)
    killed = children(server.pid)
    roles = {role.removesuffix(" --reserve") for role in killed.values()}
    assert roles == {"stream", "worker --queue intake", "worker --queue background"}
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: not healthy(site))
    eventually(lambda: healthy(site), 240)
    assert sorted(children(server.pid).values()) == sorted(killed.values())
    producer.assert_nothing_lost(exporter(site))
    eventually(lambda: site.http.get("/documents/n0").json().get("labels"))
    status = site.settle()
    assert (status["documents"], status["failure"]) == (20_360, None)
    (result,) = site.http.post("/suggest", json={"text": text("astronomy", 999)}).json()["results"]
    assert "topic/astronomy" in suggested(result)

    left = children(server.pid)
    server.kill()
    eventually(lambda: not any(map(is_running, left)), 30)
    assert site.json("status")["documents"] == 20_360


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_what_the_api_has_answered_survives_its_kill(site):
    server = site.serve("api")
    site.http.post("/documents", params={"wait": False}, json=news()).raise_for_status()
    site.kill(server)
    assert site.json("status")["documents"] == 60


def test_sigterm_finishes_the_batch_in_hand_or_gives_up_in_time(redis_site, producer):
    site = redis_site
    consumer = site.start("stream")
    producer.send(20_000)
    eventually(lambda: site.redis.xlen(SUGGESTIONS), 240)
    consumer.terminate()
    assert consumer.wait(10) == 0
    assert (producer.pending(), site.json("status")["documents"]) == (0, len(producer.answered()))

    with database(site) as locker:
        locker.execute("BEGIN IMMEDIATE")
        producer.send(1)
        consumer = site.start("stream")
        eventually(producer.pending, 240)
        consumer.terminate()
        assert consumer.wait(10) == 0
    assert producer.pending()


def test_a_full_disk_is_sat_out(redis_site, producer):
    site = redis_site
    api, consumer = site.serve("api"), site.start("stream")
    producer.send(500)
    producer.assert_nothing_lost(exporter(site))

    def allow(size):
        for process in (api, consumer):
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    allow(100_000)  # the log may grow, and the database is past it
    producer.send(500)
    refused = site.http.post("/documents", json={"id": "refused", "text": "no room"})
    assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
    assert site.http.get("/documents/n1").is_success
    eventually(lambda: "database is not available" in site.log)
    allow(resource.RLIM_INFINITY)
    producer.assert_nothing_lost(exporter(site))
    assert site.http.get("/status").json()["documents"] == 1000


def test_an_entry_that_kills_its_consumer_ends_as_the_only_dead_letter(
    redis_site, producer, monkeypatch
):
    producer.send(5)
    poison = redis_site.redis.xadd(DOCUMENTS, {"id": "bad", "text": "poison"})
    producer.send(5)
    with monkeypatch.context() as patch:
        patch.setattr(
            site_module, "COMMAND", [sys.executable, Path(__file__).with_name("poisoned.py")]
        )
        redis_site.start("stream")
    ((id, letter),) = eventually(lambda: redis_site.redis.xrange(DEAD), 240)
    assert (letter["entry"], letter["text"]) == (poison, "poison")
    redis_site.redis.xdel(DEAD, id)
    producer.assert_nothing_lost(exporter(redis_site))


def test_a_backlog_of_the_largest_documents_after_small_ones_keeps_memory_flat(site, tmp_path):
    (tmp_path / "redis").mkdir()
    server = Redis(tmp_path / "redis")
    try:
        redis, site.env["FACETRY_REDIS_URL"] = server.client, server.url
        for n in range(3000):
            redis.xadd(DOCUMENTS, {"id": n, "text": "small"})
        large = {"text": "word " * 4_000_000, "action": "suggest"}
        for n in range(50):
            redis.xadd(DOCUMENTS, large | {"id": n})
        consumer = site.start("stream")
        eventually(lambda: redis.xlen(SUGGESTIONS) == 3050, 240)
        assert megabytes(consumer.pid, "VmHWM") < 800  # the backlog alone is 1,000 MB
        assert json.loads(redis.xrevrange(SUGGESTIONS, count=1)[0][1]["result"])["id"] == "49"
    finally:
        server.stop()


def test_a_child_that_stops_making_progress_is_not_ready_and_then_replaced(monkeypatch, caplog):
    monkeypatch.setattr(supervisor, "QUIET_SECONDS", 1)
    monkeypatch.setattr(supervisor, "STUCK_SECONDS", 3)
    parent = Supervisor([["printf +; exec sleep 600"]], command=["sh", "-c"])
    parent.start()
    try:
        eventually(parent.is_ready)
        ready_at = time.monotonic()
        eventually(lambda: not parent.is_ready())
        eventually(lambda: "was stuck; starting it again" in caplog.text)
        eventually(parent.is_ready)
        assert time.monotonic() - ready_at > 2
    finally:
        parent.stop()
