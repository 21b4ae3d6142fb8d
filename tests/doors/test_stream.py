import json
import threading

import pytest
from msgspec.structs import replace

from facetry_workers.stream import streams
from facetry_workers.stream.consumer import Consumer
from support.corpus import news, text
from support.desk import suggested
from support.servers import eventually

DOCUMENTS, SUGGESTIONS, DEAD = "facetry:documents", "facetry:suggestions", "facetry:dead"


@pytest.fixture
def redis(redis_server):
    return redis_server.client


@pytest.fixture
def consume(trained, redis_server):
    """Starts a consumer in a thread."""
    stop = threading.Event()
    consumer = Consumer(trained.runtime, redis_server.url, stop)
    thread = threading.Thread(target=consumer.run)
    yield thread.start
    stop.set()
    thread.join()


def read(redis, stream, count):
    eventually(lambda: redis.xlen(stream) >= count)
    return [fields for _, fields in redis.xrange(stream)]


def test_entries_from_before_the_start_are_stored_and_answered(redis, consume, trained):
    labels = json.dumps({"place": "eu"})
    redis.xadd(DOCUMENTS, {"id": "a", "text": text("cooking", 99), "labels": labels, "via": "wire"})
    consume()
    (answer,) = read(redis, SUGGESTIONS, 1)
    assert (answer["id"], answer["collection"]) == ("a", "default")
    assert suggested(json.loads(answer["result"])) == ["topic/cooking"]
    stored = trained.get("a")
    assert (stored["labels"], stored["metadata"]) == ({"place": ["eu"]}, {"via": "wire"})


def test_bad_entries_become_dead_letters_and_spoil_no_neighbour(redis, consume):
    bad = [
        ({"text": "x", "labels": "{not json"}, "`labels` is not valid JSON"),
        ({"text": b"\xff\xfe"}, "`text` is not valid UTF-8"),
        ({"text": "x", "note": b"\xff"}, "`metadata`"),
        ({"text": "x", "collection": b"\xff"}, "`collection`"),
        ({"text": "x", "ref": b"\xff"}, "`ref`"),
        ({"nothing": "useful"}, "`text` is missing"),
        ({"text": "x", "action": "explode"}, "`action`"),
        ({"text": "x", "reply_to": "two words"}, "`reply_to`"),
        ({"text": "x", "action": "suggest", "collection": "nowhere"}, "no collection"),
    ]
    ids = [
        (redis.xadd(DOCUMENTS, fields), redis.xadd(DOCUMENTS, {"text": "fine"}))[0]
        for fields, _ in bad
    ]
    consume()
    letters = {letter["entry"]: letter for letter in read(redis, DEAD, len(bad))}
    for id, (fields, cause) in zip(ids, bad, strict=True):
        assert cause in letters[id]["error"]
        assert letters[id].keys() == fields.keys() | {"stream", "entry", "error"}
    assert letters[ids[1]]["text"].encode(errors="surrogateescape") == b"\xff\xfe"
    assert len(read(redis, SUGGESTIONS, len(bad))) == len(bad)


def test_a_consumer_in_reserve_takes_what_is_left_waiting(redis, redis_server, trained):
    stop = threading.Event()
    consumer = Consumer(trained.runtime, redis_server.url, stop, reserve=True)
    (thread := threading.Thread(target=consumer.run, daemon=True)).start()
    redis.xadd(DOCUMENTS, {"id": "left", "text": "words"})
    assert read(redis, SUGGESTIONS, 1)[0]["id"] == "left"
    stop.set()
    thread.join()


def test_a_producer_reads_only_its_own_replies(redis, consume):
    consume()
    redis.xadd(DOCUMENTS, {"text": "words", "reply_to": "desk", "ref": "r1"})
    redis.xadd(DOCUMENTS, {"reply_to": "desk", "ref": "r2"})
    replies = {reply["ref"]: reply for reply in read(redis, "facetry:replies:desk", 2)}
    assert "result" in replies["r1"]
    assert "error" in replies["r2"]
    assert not redis.exists(SUGGESTIONS)


def test_actions_suggest_and_delete(redis, consume, trained):
    redis.xadd(DOCUMENTS, {"id": "a", "text": text("politics", 99), "action": "suggest"})
    redis.xadd(DOCUMENTS, {"id": "cooking-0", "action": "delete"})
    consume()
    first, second = (json.loads(answer["result"]) for answer in read(redis, SUGGESTIONS, 2))
    assert (suggested(first), second["deleted"]) == (["topic/politics"], True)
    assert not trained.export().keys() & {"a", "cooking-0"}


def test_a_verdict_may_come_before_its_document(redis, consume, trained):
    consume()
    verdict = {"document": "late", "facet": "topic", "category": "novel", "verdict": "harden"}
    redis.xadd("facetry:verdicts", verdict)
    eventually(lambda: [g for g in redis.xinfo_groups("facetry:verdicts") if g["entries-read"]])
    redis.xadd(DOCUMENTS, {"id": "late", "text": "words"})
    read(redis, SUGGESTIONS, 1)
    assert eventually(lambda: trained.get("late")["labels"]) == {"topic": ["novel"]}


def test_the_entries_of_a_dead_consumer_are_taken_over(redis, consume, monkeypatch):
    monkeypatch.setattr(streams, "ABANDONED_MS", 50)
    redis.xadd(DOCUMENTS, {"id": "orphan", "text": "words"})
    redis.xgroup_create(DOCUMENTS, "facetry", "0")
    redis.xreadgroup("facetry", "gone", {DOCUMENTS: ">"})
    consume()
    assert read(redis, SUGGESTIONS, 1)[0]["id"] == "orphan"


def test_trimming_keeps_what_a_group_has_not_acknowledged(redis, consume, trained):
    trained.runtime.settings = replace(trained.runtime.settings, stream_length=100)
    redis.xgroup_create(SUGGESTIONS, "reader", "0", mkstream=True)
    for document in news(250, labelled=False, prefix="bulk-"):
        redis.xadd(DOCUMENTS, document)
    consume()
    eventually(lambda: redis.xlen(DOCUMENTS) < 100)
    assert len(read(redis, SUGGESTIONS, 1000)) == 1000
    redis.xreadgroup("reader", "one", {SUGGESTIONS: ">"}, noack=True)
    eventually(lambda: redis.xlen(SUGGESTIONS) < 250)
    assert redis.xlen(SUGGESTIONS) >= 100
