import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from facetry.client import Client, Document, Verdict
from facetry.client.batching import batches
from facetry.client.retrying import Sender
from facetry.domain import errors
from facetry.domain.people import ADMIN
from facetry.domain.streams import DEAD, DOCUMENTS, REPLIES, VERDICTS
from facetry.service import intake
from support.corpus import text
from support.desk import Desk
from support.servers import Redis, eventually
from support.site import TOKEN


@pytest.fixture
def database_url():
    """A producer does the same whatever the database."""


@pytest.fixture(params=["api", "streams"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(server):
    with Client(server.url, TOKEN, batch_size=3, patience_seconds=20) as client:
        yield client


def settle(server):
    """Wait until the consumer, if there is one, has applied every entry."""

    def is_done(stream):
        groups = server.client.xinfo_groups(stream) if server.client.exists(stream) else []
        last = groups and server.client.xinfo_stream(stream)["last-generated-id"]
        return [(g["last-delivered-id"], g["pending"]) for g in groups] == [(last, 0)]

    if isinstance(server, Redis):
        eventually(lambda: is_done(VERDICTS) and is_done(DOCUMENTS), 10)


@pytest.fixture(params=["the request", "the answer"])
def lose_once(request, client, server, monkeypatch):
    """The first attempt at a call fails, and something else happens before the second."""

    def lose(call, meanwhile):
        real, attempts = getattr(client._door, call), count()

        def failing(*arguments):
            if next(attempts):
                return real(*arguments)
            if request.param == "the answer":
                real(*arguments)
                settle(server)
            time.sleep(0.005)  # stream entries are ordered only to the millisecond
            meanwhile()
            raise errors.Unavailable("The connection was reset.")

        monkeypatch.setattr(client._door, call, failing)

    return lose


def test_results_come_in_order_whatever_the_form_of_the_documents(trained, client):
    topics = ["cooking", "politics", "sport/tennis"] * 3
    documents = ({"id": n, "text": text(topic, "new")} for n, topic in enumerate(topics))
    results = client.submit(documents)
    assert [(r.id, r.suggestions[0].category) for r in results] == [
        (str(n), topic) for n, topic in enumerate(topics)
    ]
    stored = trained.status().documents
    for one in (text("cooking"), {"title": text("cooking")}, Document(text("cooking"))):
        assert [r.suggestions[0].category for r in client.suggest(one)] == ["cooking"]
    assert trained.status().documents == stored
    assert client.submit([]) == []


def test_tuples_and_numpys_values_count_as_plain_ones(desk, client):
    labels = {"topic": ("cooking", np.str_("politics")), "place": {"europe"}}
    client.submit({"id": np.int64(7), "text": "words", "labels": labels, "rank": np.float32(0.5)})
    stored = desk.get("7")
    assert stored["labels"] == {"topic": ["cooking", "politics"], "place": ["europe"]}
    assert stored["metadata"] == {"rank": 0.5}
    assert len(client.suggest(np.array(["one text", "another"]))) == 2


def test_a_table_is_refused_rather_than_read_as_its_column_names(client):
    class Table(list):
        columns = ("id", "text")

    with pytest.raises(errors.BadInput, match="as its rows"):
        client.submit(Table(Table.columns))


def test_every_key_arrives_and_none_is_taken_for_an_instruction(desk, client, server):
    metadata = {"action": "delete", "collection": "other", "counts_from": 1, "n": [1.5, None]}
    document = {"id": "007", "title": "Ü", "text": "[1]", "revision": 2, "labels": {"topic": "a"}}
    assert client.enqueue(document | metadata | {"partial": "topic"}) == ["007"]
    client.judge([Verdict("007", "topic", "b", kind) for kind in ("reject", "clear", "harden")])
    settle(server)
    stored = eventually(lambda: desk.get("007").get("verdicts") and desk.get("007"))
    assert stored | document | {"labels": {"topic": ["a", "b"]}, "metadata": metadata} == stored
    assert stored["partial"] == ["topic"]


def test_a_retried_verdict_yields_to_a_later_one(desk, client, server, lose_once):
    desk.submit({"id": "a", "text": "x", "labels": {"topic": "cooking"}})
    lose_once("judge", lambda: desk.judge("reject", "a", "topic/cooking"))
    client.judge(Verdict("a", "topic", "cooking", "harden"))
    settle(server)
    assert desk.get("a")["rejected"] == {"topic": ["cooking"]}
    client.judge(Verdict("a", "topic", "cooking", "harden"))
    settle(server)
    assert desk.get("a")["labels"] == {"topic": ["cooking"]}


def test_a_retried_verdict_spares_a_document_that_took_the_id(desk, client, server, lose_once):
    def replace():
        intake.delete(desk.runtime, "default", ["a"], ADMIN)
        desk.submit({"id": "a", "text": "another"})

    desk.submit({"id": "a", "text": "x"})
    lose_once("judge", replace)
    client.judge(Verdict("a", "topic", "cooking", "harden"))
    settle(server)
    assert desk.get("a")["labels"] == {}


def test_a_retried_document_yields_to_a_newer_copy_and_to_a_deletion(desk, client, lose_once):
    def meanwhile():
        desk.submit({"id": "a", "text": "newer"}, {"id": "b", "text": "newer"})
        intake.delete(desk.runtime, "default", ["b"], ADMIN)

    lose_once("submit", meanwhile)
    assert len(client.submit([{"id": id, "text": "older"} for id in "abc"])) == 3
    assert {id: d["text"] for id, d in desk.export().items()} == {"a": "newer", "c": "older"}


def test_a_retried_deletion_spares_a_newer_copy(desk, client, lose_once):
    desk.submit({"id": "a", "text": "older"})
    lose_once("delete", lambda: desk.submit({"id": "a", "text": "newer"}))
    client.delete("a")
    assert desk.get("a")["text"] == "newer"


def test_the_last_of_a_clients_own_writes_wins(desk, client):
    for n in range(10):
        client.delete("a")
        client.submit([{"id": "a", "text": f"{n} {copy}"} for copy in range(4)])
        assert desk.get("a")["text"] == f"{n} 3"
    client.delete("a")
    assert desk.export() == {}


def test_a_write_waits_for_the_server_and_dates_from_when_it_was_asked(desk, client, server):
    def come_back():
        desk.submit({"id": "a", "text": "newer"})
        server.start()

    server.stop()
    timer = threading.Timer(0.3, come_back)
    timer.start()
    client.submit([{"id": id, "text": "older"} for id in "ab"])
    timer.join()
    assert {id: d["text"] for id, d in desk.export().items()} == {"a": "newer", "b": "older"}


def test_patience_ends(server):
    server.stop()
    with (
        Client(server.url, TOKEN, patience_seconds=0.2) as client,
        pytest.raises(errors.Unavailable),
    ):
        client.submit("x")


def test_a_list_with_a_bad_document_sends_nothing(desk, client):
    with pytest.raises(errors.BadInput, match="Document 8: `text` is missing"):
        client.submit([*"abcdefg", {"body": "x"}])
    assert desk.export() == {}


def test_threads_get_their_own_answers_and_leave_no_reply_stream(streams, desk):
    with Client(streams.url, collection="News") as client, ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: client.submit({"id": n, "text": "x"}), range(20))
        assert [result.id for (result,) in results] == list(map(str, range(20)))
    assert Desk(desk.runtime, "news").status().documents == 20
    assert streams.client.keys(f"{REPLIES}*") == []


def test_the_streams_say_what_they_cannot_do(streams):
    with Client(streams.url, collection="none") as client:
        with pytest.raises(errors.BadInput, match="no collection 'none'"):
            client.suggest("x")
        for call in (client.status, lambda: client.suggest("x", top=1)):
            with pytest.raises(errors.BadInput, match="HTTP"):
                call()


def test_a_time_in_the_wrong_unit_is_refused_rather_than_lost(streams, http):
    milliseconds = int(time.time() * 1000)
    assert http.post(f"/documents?counts_from={milliseconds}", json=[]).status_code == 400
    streams.client.xadd(DOCUMENTS, {"text": "x", "counts_from": milliseconds})
    assert "microseconds" in eventually(lambda: streams.client.xrange(DEAD))[0][1]["error"]


def test_a_time_in_the_future_blocks_no_later_write(desk, http, api):
    http.post(f"/documents?counts_from={10**30}", json={"id": "a", "text": "x"}).raise_for_status()
    with Client(api.url, TOKEN) as client:
        client.submit({"id": "a", "text": "later"})
    assert desk.get("a")["text"] == "later"


@pytest.mark.parametrize("id", ["a/b", "..", "a/../b", "50% ?#", "a/", "ü\n"])
def test_any_id_can_be_read_and_deleted_over_http(trained, api, id):
    with Client(f"{api.url}/", f"{TOKEN}\n") as client:
        client.submit([{"id": id, "text": text("cooking")}, {"id": "ü", "text": "bystander"}])
        assert client.get(id).suggestions[0].category == "cooking"
        before = client.status().documents
        client.delete(id)
        assert client.status().documents == before - 1
        with pytest.raises(errors.NotFound):
            client.get(id)
        assert client.get("ü").text == "bystander"


def test_a_contributors_new_category_comes_back_as_a_proposal(trained, api, token_for):
    with Client(api.url, token_for("contributor")) as client:
        verdicts = [Verdict("cooking-1", "topic", name, "harden") for name in ("cooking", "soup")]
        assert client.judge(verdicts[0]) == []
        assert len(client.judge(verdicts[1])) == 1


def test_a_proxys_faults_are_retried_and_refusals_are_not(trained, api):
    with Client(api.url, TOKEN) as client:
        api.failures += [429, 502, 503, 504]
        assert len(client.suggest(text("cooking"), top=2)[0].candidates) == 2
        with pytest.raises(errors.NotFound, match="no document 'none'"):
            client.judge({"document": "none", "facet": "a", "category": "b", "verdict": "harden"})
        api.failures += [404]
        with pytest.raises(errors.FacetryError, match="Check the URL"):
            client.delete("cooking-1")
    with Client(api.url, "wrong") as client, pytest.raises(errors.Unauthenticated):
        client.status()


@given(st.lists(st.text(max_size=30)), st.integers(1, 5), st.integers(1, 60))
def test_batches_keep_everything_in_order_and_within_their_limits(items, most, size):
    cut = list(batches(items, most, size))
    assert [item for batch in cut for item in json.decode(batch.body())] == items
    assert all(1 <= len(batch.items) <= most for batch in cut)
    assert all(sum(map(len, b.encoded)) <= size or len(b.items) == 1 for b in cut)


@given(st.lists(st.tuples(st.integers(10**15, 10**15 + 50), st.integers(1, 20))))
def test_a_clients_times_only_grow_however_the_servers_clocks_jump(writes):
    readings = iter([reading for reading, _ in writes])
    sender = Sender(lambda: next(readings), 0)
    times = [at for _, n in writes for at in sender.write(lambda n, at: range(at, at + n), n, n)]
    assert times == sorted(set(times))


def test_the_client_imports_nothing_heavy():
    script = """
import sys
from facetry.client import Client
Client("http://127.0.0.1", "token"), Client("redis://127.0.0.1")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"numpy", "numba", "scipy", "sklearn", "sqlalchemy", "lxml", "celery", "fastapi"}
    assert not heavy.intersection(loaded)
    assert {m.split(".")[1] for m in loaded if m.startswith("facetry.")} == {"client", "domain"}
