import time
from datetime import UTC, datetime

import pytest

from facetry.domain.edits import Delete, Set
from facetry.domain.people import ADMIN, Actor, Role
from facetry.domain.times import DAY
from facetry.domain.verdicts import Queued, Verdict
from facetry.service import queued_verdicts, schedule
from facetry.service.collaboration import edits, history
from support.corpus import news
from support.desk import suggested

ANN, BOB = Actor("ann", Role.CONTRIBUTOR), Actor("bob", Role.CONTRIBUTOR)
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@pytest.fixture
def filed(desk):
    desk.submit(*news(1))
    return desk


def test_the_later_verdict_stands_and_the_dispute_is_listed_until_one_gives_way(filed, http):
    filed.judge("harden", "cooking-0", "topic/sport/tennis", ANN)
    filed.judge("reject", "cooking-0", "topic/sport", BOB)
    entries = http.get("/verdicts?document=cooking-0").json()["history"]
    assert [(e["who"], e["verdict"], e["category"]) for e in entries] == [
        ("admin", "harden", "cooking"),
        ("ann", "harden", "sport/tennis"),
        ("bob", "reject", "sport"),
    ]
    disputes = http.get("/disputes").json()["disputes"]
    assert {(d["stands"], *d["yes"], *d["no"]) for d in disputes} == {(False, "ann", "bob")}
    filed.judge("reject", "cooking-0", "topic/sport", ANN)
    assert http.get("/disputes").json() == {"disputes": [], "next": None}


def test_a_third_person_settles_a_dispute(filed, http):
    filed.judge("harden", "cooking-0", "topic/politics", ANN)
    filed.judge("reject", "cooking-0", "topic/politics", BOB)
    assert len(http.get("/disputes").json()["disputes"]) == 1
    filed.judge("harden", "cooking-0", "topic/politics")
    assert http.get("/disputes").json()["disputes"] == []


def test_disputes_come_in_pages(filed, http):
    for id in filed.export():
        filed.judge("harden", id, "topic/politics", ANN)
        filed.judge("reject", id, "topic/politics", BOB)
    first = http.get("/disputes?limit=3").json()
    second = http.get(f"/disputes?limit=3&after={first['next']}").json()
    assert [d["document"] for d in first["disputes"] + second["disputes"]] == list(filed.export())
    assert second["next"] is None


def test_withdrawing_a_persons_verdicts_since_a_time_keeps_their_earlier_ones(filed, http, person):
    filed.judge("harden", "cooking-0", "topic/politics", ANN)
    before, since = filed.export(), datetime.now(UTC).isoformat()
    for id in before:
        filed.judge("reject", id, "topic/sport", ANN)
        filed.judge("reject", id, "topic/politics", ANN)
    asked = {"person": "Ann", "since": since}
    assert (
        http.post("/withdrawals", json=asked, headers=person("bob", "contributor")).status_code
        == 403
    )
    assert http.post("/withdrawals", json=asked | {"dry_run": True}).json() == {"withdrawn": 8}
    assert filed.export() != before
    assert http.post("/withdrawals", json=asked).json() == {"withdrawn": 8}
    assert filed.export() == before
    assert http.get("/verdicts?document=tennis-0").json()["history"][-1]["withdrawn_at"]


def test_one_verdict_is_taken_back_by_its_author_or_an_editor(filed, http, person):
    ann, bob, before = person("ann", "contributor"), person("bob", "contributor"), filed.export()
    verdict = {"document": "tennis-0", "facet": "topic", "category": "sport", "verdict": "reject"}
    (id,) = http.post("/verdicts", json=verdict, headers=ann).json()["verdicts"]
    url = f"/verdicts?document=tennis-0&id={id}"
    assert [http.delete(url, headers=who).status_code for who in (bob, ann, ann)] == [403, 200, 404]
    assert filed.export() == before


def test_withdrawal_does_not_bring_back_a_label_that_a_later_copy_dropped(filed):
    filed.judge("reject", "cooking-0", "topic/cooking", ANN)
    filed.submit(
        filed.export()["cooking-0"]
        | {"labels": {"topic": "politics"}, "rejected": None, "verdicts": None}
    )
    history.withdraw_since(filed.runtime, "default", "ann", LONG_AGO, ADMIN)
    assert filed.get("cooking-0")["labels"] == {"topic": ["politics"]}


def test_a_replay_brings_back_neither_a_withdrawn_verdict_nor_a_deleted_category(filed):
    queued = [Queued(Verdict("cooking-0", "topic", "baking", "harden"), time.time_ns(), {})]
    queued_verdicts.judge_queued(filed.runtime, "default", queued)
    history.withdraw_since(filed.runtime, "default", "queue", LONG_AGO, ADMIN)
    queued_verdicts.judge_queued(filed.runtime, "default", queued)
    assert filed.get("cooking-0")["labels"] == {"topic": ["cooking"]}
    filed.edit(Delete("topic/baking"))
    queued_verdicts.judge_queued(filed.runtime, "default", queued)
    assert "baking" not in filed.schema.paths.values()
    assert history.label_history(filed.runtime, "default", "cooking-0")[-1].category == "baking"


def test_withdrawn_verdicts_are_unlearned(trained):
    stars = news(8, ["astronomy"], labelled=False)
    trained.submit(*stars)
    for document in stars[:7]:
        trained.judge("harden", document["id"], "topic/politics", ANN)
    trained.train()
    assert suggested(trained.get("astronomy-7")) == ["topic/politics"]
    history.withdraw_since(trained.runtime, "default", "ann", LONG_AGO, ADMIN)
    trained.train()
    assert suggested(trained.get("astronomy-7")) == []


def test_only_old_unlabelled_documents_expire_and_only_if_the_collection_says_so(desk):
    desk.submit(*({"id": id, "text": id} for id in ("old", "judged", "resent")), *news(1))
    desk.submit({"id": "waiting", "text": "x", "labels": {"topic": "new"}}, actor=ANN)
    desk.judge("reject", "judged", "topic/politics")
    desk.runtime.now = lambda: time.time_ns() + 10 * DAY
    desk.submit({"id": "young", "text": "x"}, {"id": "resent", "text": "again"})
    ids = set(desk.export())
    schedule.nightly(desk.runtime)
    assert set(desk.export()) == ids
    desk.edit(Set("", {"expire_days": 7}))
    schedule.nightly(desk.runtime)
    assert set(desk.export()) == ids - {"old"}
    assert desk.status().documents == len(ids) - 1


def test_a_copy_that_lists_a_rejected_category_with_its_child_does_not_overturn_the_verdict(filed):
    filed.judge("reject", "cooking-0", "topic/sport", ANN)
    filed.submit({"id": "cooking-0", "text": "x", "labels": {"topic": ["sport", "sport/tennis"]}})
    assert filed.get("cooking-0")["labels"] == {"topic": []}


@pytest.mark.parametrize("kind", ["harden", "reject", "clear"])
def test_a_label_that_was_hidden_from_a_later_copy_outlasts_a_withdrawn_verdict(desk, kind):
    desk.submit({"id": "a", "text": "x", "labels": {"topic": ["art"]}})
    desk.edit(Delete("topic/art"))
    desk.submit({"id": "a", "text": "x", "labels": {"topic": ["law"]}})
    edits.undo(desk.runtime, desk.name, ADMIN)
    assert desk.get("a")["labels"] == {"topic": ["art", "law"]}
    desk.judge(kind, "a", "topic/art")
    history.withdraw_verdict(desk.runtime, desk.name, "a", ADMIN)
    assert desk.get("a")["labels"] == {"topic": ["art", "law"]}

    desk.judge(kind, "a", "topic/art")
    desk.submit({"id": "a", "text": "x", "labels": {"topic": ["tax"]}})
    history.withdraw_verdict(desk.runtime, desk.name, "a", ADMIN)
    assert desk.get("a")["labels"] == {"topic": ["tax"]}
