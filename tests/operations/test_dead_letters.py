import pytest

from facetry.domain.people import ADMIN
from facetry.service.collaboration import people
from facetry.service.running import dead_letters
from support.desk import Desk
from support.servers import eventually
from support.streaming import DEAD, DOCUMENTS, SUGGESTIONS, VERDICTS

ROUTE = "/api/dead-letters"


def test_letters_in_redis_and_in_the_outbox_are_paged_read_and_dropped(api, on_redis, redis_server):
    for n in range(3):
        fields = {"stream": DOCUMENTS, "entry": "1-1", "error": f"cause {n}"}
        redis_server.client.xadd(DEAD, fields | {"text": b"\xff" + b"long " * 1000})
    for n in (3, 4):
        dead_letters.keep(on_redis, {"stream": "facetry.intake", "error": f"cause {n}"})
    letters, page = [], {"next": ""}
    while page["next"] is not None:
        page = api.get(ROUTE, params={"limit": 2, "after": page["next"]}).json()
        letters += page["letters"]
    assert [letter["error"] for letter in letters] == [f"cause {n}" for n in range(5)]
    assert [letter["retryable"] for letter in letters] == [True] * 3 + [False] * 2
    first, last = letters[0], letters[-1]
    assert len(first["fields"]["text"]) == 2000
    assert len(api.get(f"{ROUTE}/{first['id']}").json()["fields"]["text"]) == 5001

    assert api.post(f"{ROUTE}/retry", json={"ids": [last["id"]]}).status_code == 409
    assert api.post(f"{ROUTE}/drop", json={"ids": [first["id"], "9-9"]}).status_code == 404
    assert api.post(f"{ROUTE}/drop", json={}).status_code == 400
    assert api.get(ROUTE).json()["total"] == 5
    assert api.post(f"{ROUTE}/drop", json={"ids": [first["id"], last["id"]]}).json()["count"] == 2
    assert api.post(f"{ROUTE}/drop", json={"all": True}).json()["count"] == 3
    assert api.get(ROUTE).json() == {"total": 0, "letters": [], "next": None}


def test_a_retried_letter_takes_effect_and_overrides_nothing_newer(
    api, on_redis, consumers, redis_server
):
    redis, desk = redis_server.client, Desk(on_redis)
    desk.submit({"id": "a", "text": "first"}, {"id": "b", "text": "first"})
    for id in "ab":
        verdict = {"document": id, "facet": "state", "category": "seen", "verdict": "reject"}
        redis.xadd(VERDICTS, verdict)  # there is no such category yet
    redis.xadd(DOCUMENTS, {"text": b"\xff"})
    consumers.start()
    eventually(lambda: redis.xlen(DEAD) == 3)
    desk.judge("harden", "a", "state/seen")
    assert api.post(f"{ROUTE}/retry", json={"all": True}).json() == {"count": 3}
    eventually(lambda: desk.get("b").get("rejected") and redis.xlen(DEAD) == 1)
    assert desk.get("a")["labels"] == {"state": ["seen"]}
    assert redis.xlen(SUGGESTIONS) == 0


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_admin_of_a_collection_may_not_see_the_installation(api, on_redis):
    people.set_role(on_redis, "news", "ada", "admin", ADMIN)
    token = people.create_token(on_redis, "news", "ada", ADMIN).token
    api.headers["Authorization"] = f"Bearer {token}"
    answers = [api.get(route) for route in (ROUTE, f"{ROUTE}/1", "/api/operations", "/metrics")]
    answers += [api.post(f"{ROUTE}/{verb}", json={"all": True}) for verb in ("retry", "drop")]
    assert {answer.status_code for answer in answers} == {403}


def test_commands_list_retry_and_drop(redis_site):
    site = redis_site
    for text in ("one", "two"):
        site.redis.xadd(DEAD, {"stream": DOCUMENTS, "error": "a \x1b[2J cause", "text": text})
    first, second = site.json("dead", "list")["letters"]
    assert "a \ufffd[2J cause" in site.run("dead", "list")
    assert site.json("dead", "show", first["id"])["fields"] == {"text": "one"}
    assert site.attempt("dead", "drop").returncode == 2
    site.run("dead", "retry", second["id"])
    site.run("dead", "drop", "--all")
    assert [fields for _, fields in site.redis.xrange(DOCUMENTS)] == [{"text": "two"}]
    assert site.redis.xlen(DEAD) == 0
