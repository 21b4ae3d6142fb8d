"""The Celery door and the background tasks, on Redis and on RabbitMQ."""

import json
import signal
import sqlite3
import sys
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest
from celery import Celery

from facetry.domain.people import ADMIN
from facetry.service.running import brokers, dead_letters, operations
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.tasks import app as app_module
from support import site as site_module
from support.corpus import news, text
from support.desk import Desk, suggested
from support.rabbitmq import RabbitMQ
from support.servers import eventually

QUEUE, SECRET = "facetry.intake", "confidential-wording"
INTAKE = "worker", "--queue", "intake"

on_redis = pytest.mark.parametrize("celery", ["redis_server"], indirect=True)


@pytest.fixture(scope="module")
def rabbitmq(tmp_path_factory):
    server = RabbitMQ(tmp_path_factory.mktemp("broker"))
    yield server
    server.remove()


class Installation:
    """With RabbitMQ there is no Redis at all."""

    def __init__(self, site, broker):
        self.site, self.broker, self.on_redis = site, broker, broker.url.startswith("redis")
        site.env["FACETRY_REDIS_URL" if self.on_redis else "FACETRY_BROKER_URL"] = broker.url
        self.runtime = Runtime(Settings.from_environment(site.env))
        self.desk = Desk(self.runtime)
        self.reconnect()
        with self.app.connection_for_write() as connection:
            for queue in (QUEUE, "facetry.background"):
                brokers.queue_length(self.app, connection, queue)
                connection.default_channel.queue_purge(queue)

    def reconnect(self):
        backend = self.broker.url if self.on_redis else "rpc://"
        self.app = Celery(broker=self.broker.url, backend=backend, set_as_current=False)
        self.app.conf.broker_transport_options = {"confirm_publish": True}

    def send(self, task, *args, id=None, **kwargs):
        return self.app.send_task(task, args, kwargs, queue=QUEUE, task_id=id)

    def publish(self, body, headers=None, content_type="application/json"):
        with self.app.connection_for_write() as connection:
            options = {"content_type": content_type, "content_encoding": "utf-8"}
            connection.Producer().publish(body, routing_key=QUEUE, headers=headers, **options)

    def letters(self):
        return dead_letters.listed(self.runtime, ADMIN).letters

    def hurry_redelivery(self):
        """Make the tasks that Redis has handed out look old."""
        for tag in self.broker.client.zrange("unacked_index", 0, -1) if self.on_redis else ():
            self.broker.client.zadd("unacked_index", {tag: 1}, xx=True)

    def lock(self):
        locker = sqlite3.connect(self.runtime.database.file, 60, isolation_level=None)
        locker.execute("BEGIN IMMEDIATE")
        return closing(locker)

    def waiting(self):
        return operations.overview(self.runtime, ADMIN).backlogs[-1].waiting


@pytest.fixture(params=["redis_server", "rabbitmq"])
def celery(request, site):
    installation = Installation(site, request.getfixturevalue(request.param))
    yield installation
    with suppress(Exception):
        installation.app.close()
    installation.runtime.close()


def test_whatever_is_put_on_the_queue_is_kept_and_stops_nothing(celery):
    def header(**more):
        return {"task": "facetry.submit", "id": str(uuid.uuid4())} | more

    worker, documents = celery.site.start(*INTAKE), [{"id": "a", "text": SECRET}]
    call = json.dumps([[documents], {}, {}])
    garbage = [
        (SECRET, None),
        (json.dumps(SECRET), None),
        (json.dumps(documents), None),
        (json.dumps({"task": "facetry.submit", "args": [documents]}), None),
        (SECRET, header()),
        (json.dumps([SECRET, 2, 3]), header()),
        (call, {"task": "facetry.submit"}),
        (call, header(id=7)),
        (call, header(task=["facetry.submit"])),
        (call, header(eta=SECRET)),
        (call, header(task="celery.backend_cleanup")),
        (SECRET, header(), "application/x-python-serialize"),
    ]
    for message in garbage:
        celery.publish(*message)
    raw = [SECRET, json.dumps({"text": SECRET}), json.dumps([SECRET])] if celery.on_redis else []
    for message in raw:
        celery.broker.client.lpush(QUEUE, message)
    refused = {
        "facetry.sumbit": celery.send("facetry.sumbit", documents),
        "takes a list of documents": celery.send("facetry.submit", documents, colection="x"),
        "takes a list of verdicts": celery.send("facetry.judge", documents, "x", "y"),
        "`text` is missing": celery.send("facetry.submit", [{"body": SECRET}]),
    }
    for cause, task in refused.items():
        with pytest.raises(Exception, match=cause):
            task.get(240)
    assert celery.send("facetry.submit", documents=documents).get(60)[0]["id"] == "a"
    letters = celery.letters()
    assert len(letters) == len(garbage) + len(raw) + len(refused)
    assert all(SECRET in str(letter.fields) for letter in letters)
    assert worker.poll() is None
    worker.terminate()
    assert worker.wait(10) == 0
    assert celery.waiting() == 0
    assert SECRET not in celery.site.log
    logged = celery.site.log.replace("\nworker: Warm shutdown (MainProcess)\n", "")  # on its output
    assert all(json.loads(line)["level"] for line in logged.splitlines())


def test_the_task_of_a_killed_worker_is_done_once_and_overrides_nothing(celery):
    worker = celery.site.start(*INTAKE)
    celery.send("facetry.submit", [{"id": "a", "text": "earlier"}], id="repeated").get(240)
    celery.send("facetry.submit", [{"id": "a", "text": "later"}]).get(60)
    with celery.lock():
        task = celery.send("facetry.submit", [{"id": "b", "text": "in hand"}])
        eventually(lambda: not celery.waiting())
        if celery.on_redis:
            eventually(lambda: task.id in str(celery.broker.client.hvals("unacked")))
        celery.site.kill(worker)
    celery.hurry_redelivery()
    celery.site.start(*INTAKE)
    for _ in range(6):
        celery.send("facetry.submit", [{"id": "a", "text": "earlier"}], id="repeated")
    assert task.get(240)[0]["id"] == "b"
    celery.send("facetry.submit", []).get(60)
    assert {id: d["text"] for id, d in celery.desk.export().items()} == {
        "a": "later",
        "b": "in hand",
    }
    assert celery.letters() == []


@on_redis
def test_a_task_is_not_lost_with_a_worker_that_dies_as_it_takes_it(celery):
    redis, worker = celery.broker.client, celery.site.start(*INTAKE)
    celery.send("facetry.submit", []).get(240)

    def freeze_while_waiting():
        worker.send_signal(signal.SIGCONT)
        time.sleep(0.05)
        worker.send_signal(signal.SIGSTOP)
        return redis.info("clients")["blocked_clients"]

    eventually(freeze_while_waiting)
    task = celery.send("facetry.submit", [{"id": "a", "text": "taken"}])
    celery.site.kill(worker)
    celery.hurry_redelivery()
    celery.site.start(*INTAKE)
    assert task.get(60)[0]["id"] == "a"


@on_redis
def test_tasks_are_done_while_redis_is_full(celery):
    redis, worker = celery.broker.client, celery.site.start(*INTAKE)
    celery.send("facetry.submit", []).get(240)
    with celery.lock():
        tasks = [celery.send("facetry.submit", [{"id": n, "text": "queued"}]) for n in range(20)]
        redis.config_set("maxmemory", 1)
    assert [task.get(30)[0]["id"] for task in tasks] == list(map(str, range(20)))
    redis.config_set("maxmemory", 0)
    assert celery.send("facetry.submit", [{"id": "a", "text": "room"}]).get(60)[0]["id"] == "a"
    assert (celery.letters(), worker.poll()) == ([], None)


@on_redis
def test_an_unreadable_message_becomes_a_dead_letter_while_redis_is_full(celery):
    redis = celery.broker.client
    celery.site.start(*INTAKE)
    celery.send("facetry.submit", []).get(240)
    redis.lpush("held", "junk")
    redis.config_set("maxmemory", 1)
    redis.eval("redis.call('LPUSH', KEYS[2], redis.call('RPOP', KEYS[1]))", 2, "held", QUEUE)
    eventually(lambda: redis.xlen("facetry:dead"), 20)
    assert [fields["message"] for _, fields in redis.xrange("facetry:dead")] == ["junk"]


@on_redis
def test_the_variables_of_another_celery_app_are_ignored(celery):
    celery.site.env |= {
        "CELERY_BROKER_URL": "memory://",
        "CELERY_RESULT_BACKEND": "cache+memory://",
    }
    celery.site.start(*INTAKE)
    assert celery.send("facetry.submit", []).get(240) == []


@on_redis
def test_a_task_may_have_a_priority_or_a_header_that_only_python_reads(celery):
    celery.site.start(*INTAKE)
    for options in ({"priority": 9}, {"headers": {"note": "\ud83d"}}):
        task = celery.app.send_task("facetry.submit", [[]], queue=QUEUE, **options)
        assert task.get(240) == []
    eventually(lambda: not celery.broker.client.exists("unacked", "unacked_index"))


@pytest.mark.parametrize("celery", ["rabbitmq"], indirect=True)
def test_a_task_that_kills_its_worker_is_given_up_and_can_be_retried(celery, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            site_module, "COMMAND", [sys.executable, Path(__file__).with_name("poisoned.py")]
        )
        poisoned = celery.site.start(*INTAKE)
    bad = celery.send("facetry.submit", [{"id": "bad", "text": "poison"}])
    good = celery.send("facetry.submit", [{"id": "good", "text": "fine"}])
    with pytest.raises(Exception, match="given up"):
        bad.get(240)
    assert good.get(60)[0]["id"] == "good"
    celery.site.kill(poisoned)
    celery.site.start(*INTAKE)
    assert dead_letters.retry(celery.runtime, None, ADMIN) == 1
    eventually(lambda: "bad" in celery.desk.export(), 240)
    assert celery.letters() == []


def test_with_two_schedulers_work_goes_on_after_the_broker_crashes(celery):
    site, desk = celery.site, celery.desk
    roles = [site.start("worker"), site.start("beat"), site.start("beat")]

    def learned():
        status = desk.status()
        return not (status.unlearned_verdicts or status.pending or status.stale) and status.model

    celery.send("facetry.submit", news()).get(240)
    assert eventually(learned, 240) == 1
    celery.broker.stop()
    desk.submit(*news(10, ["astronomy"]))  # wakes nobody: only a sweep can find it
    eventually(lambda: "Could not wake" in site.log)
    celery.broker.start()
    assert eventually(learned, 240) == 2
    celery.reconnect()
    celery.send("facetry.submit", [{"id": "after", "text": text("astronomy", 99)}])
    eventually(lambda: "after" in desk.export(), 240)
    assert suggested(desk.get("after")) == ["topic/astronomy"]
    for role in roles:
        role.terminate()
    assert [role.wait(10) for role in roles] == [0, 0, 0]
    assert "starting it again" not in site.log


def test_wake_ups_that_nobody_reads_do_not_fill_the_broker(celery, monkeypatch):
    monkeypatch.setattr(app_module, "MAX_NUDGES", 5)
    app = app_module.build_celery(celery.runtime.settings)
    for _ in range(20):
        app_module.Nudger(app).send("facetry.sweep")
    with brokers.reaching_broker(app) as connection:
        assert 5 <= brokers.queue_length(app, connection, "facetry.background") < 10
