"""Redis or the database goes away under stream consumers, and comes back."""

import threading
import time
from contextlib import ExitStack

import psycopg
import pytest

from facetry.domain.errors import Unavailable
from facetry.store import documents, outbox
from support.corpus import news
from support.servers import eventually
from support.streaming import DEAD, DOCUMENTS, SUGGESTIONS, VERDICTS

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def warned(caplog, words):
    return eventually(lambda: words in caplog.text)


@on_sqlite
def test_consumers_go_on_after_redis_is_restarted(consumers, producer, desk, redis_server, caplog):
    consumers.start(2)
    producer.send(3000)
    eventually(producer.answered)
    redis_server.stop()
    warned(caplog, "Waiting for Redis")
    redis_server.start()
    producer.send(100)
    producer.assert_nothing_lost(desk.export)
    assert desk.status().documents == 3100


@on_sqlite
def test_an_emptied_redis_loses_nothing_that_was_answered(consumers, producer, desk):
    consumers.start(2)
    producer.send(100)
    producer.assert_nothing_lost(desk.export)
    producer.redis.flushall()
    producer.redis.script_flush()
    producer.send(100)
    eventually(lambda: len(producer.answered()) == 100)
    assert desk.export().keys() == producer.sent.keys()


@on_sqlite
def test_consumers_make_room_in_a_redis_that_is_full(consumers, producer, desk):
    redis = producer.redis
    redis.xgroup_create(DOCUMENTS, "facetry", "0", mkstream=True)
    redis.xgroup_create(VERDICTS, "facetry", "0", mkstream=True)
    for n in range(200):
        redis.xadd(DOCUMENTS, {"id": n, "text": "word " * 10_000})
    with desk.runtime.database.write() as conn:
        outbox.add(conn, "facetry:changes", [{"id": "needs room"}])
    redis.config_set("maxmemory", redis.info()["used_memory"] // 2)
    with pytest.raises(Exception, match="maxmemory"):
        redis.xadd(DOCUMENTS, {"text": "one too many"})
    consumers.start()
    eventually(lambda: redis.xlen(SUGGESTIONS) == 200 and redis.xlen(DOCUMENTS) < 10)
    eventually(lambda: redis.xlen("facetry:changes"))
    assert (desk.status().documents, redis.xlen(DEAD)) == (200, 0)


@on_postgresql
def test_consumers_go_on_after_postgresql_crashes(consumers, producer, desk, postgres, caplog):
    consumers.start(2)
    producer.send(3000)
    eventually(producer.answered)
    postgres.stop()
    try:
        producer.send(100)
        warned(caplog, "database is not available")
    finally:
        postgres.start()
    producer.assert_nothing_lost(desk.export)
    assert desk.status().documents == 3100


@on_postgresql
def test_a_read_only_database_is_an_outage(consumers, producer, desk, postgres, caplog):
    name = desk.runtime.database.url.database
    with psycopg.connect(postgres.url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        consumers.start()
        producer.send(20)
        warned(caplog, "database is not available: cannot execute")
        admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    producer.assert_nothing_lost(desk.export)


@on_sqlite
def test_a_long_lock_makes_no_dead_letter_however_many_consumers_try(consumers, producer, desk):
    redis = producer.redis
    redis.xgroup_create(DOCUMENTS, "facetry", "0", mkstream=True)
    producer.send(1)
    ((_, ((entry, _),)),) = redis.xreadgroup("facetry", "gone", {DOCUMENTS: ">"})
    redis.xclaim(DOCUMENTS, "facetry", "gone", 0, [entry], retrycount=5)
    with desk.runtime.database.write():
        consumers.start(6)
        eventually(lambda: redis.hvals("facetry:strikes"))
        time.sleep(6)
    producer.assert_nothing_lost(desk.export)
    eventually(lambda: not redis.exists("facetry:strikes"))


@on_postgresql
@pytest.mark.parametrize("within_copy", [False, True])
def test_a_frozen_writer_loses_the_collections_row(consumers, producer, desk, within_copy):
    desk.submit({"id": "first", "text": "creates the collection"})
    with pytest.raises(Unavailable), ExitStack() as frozen:
        change = frozen.enter_context(desk.runtime.change("default"))
        change.collection.documents = 999
        if within_copy:
            cursor = change.conn.connection.cursor()
            frozen.enter_context(cursor.copy(f"COPY {documents.table.name} FROM STDIN"))
        consumers.start()
        producer.send(20)
        eventually(lambda: len(producer.answered()) == 20)
    assert desk.status().documents == 21


def test_four_consumers_a_reviewer_and_a_learner_lose_nothing(consumers, producer, trained):
    def patiently(work):
        while True:
            try:
                return work()
            except Unavailable:
                continue

    consumers.start(4)
    reviewed = news(10, labelled=False, prefix="r-")
    trained.submit(*reviewed)
    learner = threading.Thread(target=patiently, args=[lambda: trained.train(full=True)])
    learner.start()
    for document in reviewed:
        producer.send(50)
        patiently(lambda id=document["id"]: trained.judge("harden", id, "state/seen"))
    learner.join()
    producer.assert_nothing_lost(trained.export)
    stored = trained.export()
    assert all(stored[document["id"]]["labels"] == {"state": ["seen"]} for document in reviewed)
    assert trained.status().documents == len(stored) == 2100


def test_the_later_copy_is_stored_though_the_earlier_is_handled_last(consumers, producer, desk):
    redis = producer.redis
    redis.xgroup_create(DOCUMENTS, "facetry", "0", mkstream=True)
    redis.xadd(DOCUMENTS, {"id": "a", "text": "earlier"})
    redis.xreadgroup("facetry", "gone", {DOCUMENTS: ">"})
    redis.xadd(DOCUMENTS, {"id": "a", "text": "later"})
    consumers.start(2)
    eventually(lambda: redis.xlen(SUGGESTIONS) >= 2)
    assert desk.get("a")["text"] == "later"
