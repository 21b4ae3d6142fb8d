import json

import pytest

from facetry.domain.edits import Add, Set
from facetry.domain.errors import NotFound
from facetry.domain.people import ADMIN, Actor, Role
from facetry.domain.times import SECOND
from facetry.domain.verdicts import Queued, Verdict
from facetry.service import intake, queued_verdicts, verdicts
from facetry.service.collaboration import proposals
from facetry.service.collaboration.history import label_history
from facetry.service.running import deliveries
from support.desk import Desk


@pytest.fixture(autouse=True)
def document(desk):
    desk.submit({"id": "a", "text": "words"})


def queue(desk, kind, path, at, document="a"):
    queued = Queued(Verdict(document, "topic", path, kind), at, {"entry": str(at)})
    return queued_verdicts.judge_queued(desk.runtime, "default", [queued])


def said(desk, id="a"):
    stored = desk.get(id)
    return stored["labels"].get("topic", []), stored.get("rejected", {}).get("topic", [])


def dead_letters(desk):
    letters = []
    deliveries.relay(desk.runtime, letters.extend)
    return [fields for stream, fields in letters if stream == "facetry:dead"]


def test_a_later_verdict_clears_whatever_it_contradicts(desk):
    desk.judge("harden", "a", "topic/sport/tennis")
    desk.judge("reject", "a", "topic/sport")
    assert said(desk) == ([], ["sport"])
    desk.judge("harden", "a", "topic/sport/tennis")
    assert said(desk) == (["sport/tennis"], [])
    desk.judge("clear", "a", "topic/sport")
    assert said(desk) == ([], [])


def test_hardening_in_an_exclusive_facet_replaces_the_earlier_yes(desk):
    desk.judge("harden", "a", "topic/x")
    desk.edit(Set("topic", {"exclusive": True}))
    desk.judge("harden", "a", "topic/y")
    assert said(desk)[0] == ["y"]


def test_a_batch_with_one_bad_verdict_changes_nothing(desk):
    batch = [Verdict("a", "topic", "x", "harden"), Verdict("b", "topic", "x", "harden")]
    with pytest.raises(NotFound, match="no document 'b'"):
        verdicts.judge(desk.runtime, "default", batch, ADMIN)
    assert not desk.schema.facets


def test_rejecting_an_unknown_category_offers_the_near_match(desk):
    desk.judge("harden", "a", "topic/sport/tennis")
    with pytest.raises(NotFound, match="Did you mean 'sport/tennis'"):
        desk.judge("reject", "a", "topic/tennis")


def test_a_replayed_verdict_is_never_applied_over_a_newer_one(desk):
    queue(desk, "harden", "sport/tennis", 100)
    queue(desk, "reject", "sport", 200)
    queue(desk, "clear", "sport", 300)
    queue(desk, "harden", "sport/tennis", 100)
    queue(desk, "reject", "sport", 200)
    assert said(desk) == ([], [])


def test_a_verdict_in_person_wins_even_if_the_clock_is_behind(desk):
    queue(desk, "harden", "x", desk.runtime.now() + 3600 * SECOND)
    desk.judge("reject", "a", "topic/x")
    assert said(desk) == ([], ["x"])


def test_a_verdict_waits_for_its_document(desk):
    assert queue(desk, "harden", "x", 100, document="late") == 1
    desk.submit({"id": "late", "text": "words"})
    queued_verdicts.settle_waiting(desk.runtime)
    assert said(desk, "late") == (["x"], [])


def test_a_verdict_whose_document_never_comes_is_a_dead_letter_after_ten_minutes(desk):
    queue(desk, "harden", "x", 100, document="never")
    queued_verdicts.expire_waiting(desk.runtime)
    assert dead_letters(desk) == []
    later = desk.runtime.now() + 601 * SECOND
    desk.runtime.now = lambda: later
    queued_verdicts.expire_waiting(desk.runtime)
    (letter,) = dead_letters(desk)
    assert letter["entry"] == "100"
    assert "did not arrive" in letter["error"]


def test_a_replayed_verdict_does_not_reach_a_new_document_of_the_same_id(desk):
    queue(desk, "harden", "x", 100)
    intake.delete(desk.runtime, "default", ["a"], ADMIN)
    desk.submit({"id": "a", "text": "another"})
    queue(desk, "harden", "x", 100)
    assert "harden" not in json.dumps(desk.get("a"))


def test_an_export_restores_verdicts_that_share_a_microsecond(desk):
    desk.edit(Add("topic/sport/tennis"))
    queue(desk, "clear", "sport/tennis", at=SECOND)
    queue(desk, "harden", "sport", at=SECOND + 1)
    twin = Desk(desk.runtime, "twin")
    twin.submit(*desk.export().values())
    assert [v["verdict"] for v in twin.get("a")["verdicts"]] == ["clear", "harden"]
    assert twin.export() == desk.export()


def test_no_verdict_expires_once_its_document_has_come(desk):
    early = [Queued(Verdict("late", "topic", "x", "harden"), at, {}) for at in range(1, 1001)]
    early.append(Queued(Verdict("late", "topic", "y", "harden"), 1001, {}))
    queued_verdicts.judge_queued(desk.runtime, "default", early)
    desk.submit({"id": "late", "text": "words"})
    later = desk.runtime.now() + 601 * SECOND
    desk.runtime.now = lambda: later
    queued_verdicts.expire_waiting(desk.runtime)
    assert (said(desk, "late"), dead_letters(desk)) == ((["x", "y"], []), [])


def test_verdicts_that_wait_for_proposals_outlast_those_given_with_them(desk):
    desk.edit(Add("topic/x"))
    given = [Verdict("a", "topic", path, "harden") for path in "xyz"]
    judged = verdicts.judge(desk.runtime, "default", given, Actor("ann", Role.CONTRIBUTOR))
    for number in judged.proposals:
        proposals.accept(desk.runtime, "default", number, ADMIN)
    assert said(desk) == (["x", "y", "z"], [])
    assert len({entry.id for entry in label_history(desk.runtime, "default", "a")}) == 3
