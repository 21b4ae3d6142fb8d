import pytest

from facetry.domain.edits import Add
from facetry.domain.people import ADMIN, Actor, Role
from facetry.domain.verdicts import Verdict
from facetry.service import verdicts
from facetry.service.collaboration import history, proposals
from support.corpus import text
from support.desk import suggested


@pytest.fixture
def ann(person):
    return person("ann", "contributor")


def send(http, headers, *paths, id="new", facet="topic"):
    document = {"id": id, "text": text("cooking"), "labels": {facet: paths}}
    return http.post("/documents", json=document, headers=headers).json()["results"][0]


def open_proposals(http):
    return http.get("/proposals").json()["proposals"]


def test_a_document_with_a_new_category_is_classified_at_once_and_labelled_on_approval(
    trained, http, ann
):
    result = send(http, ann, "baking")
    send(http, ann, "Baking", id="other")
    (proposal,) = open_proposals(http)
    assert suggested(result) == ["topic/cooking"] and "waits for proposal" in result["warnings"][0]
    assert (proposal["who"], proposal["documents"]) == ("ann", 2)
    assert trained.get("new")["labels"] == {}

    url = f"/proposals/{proposal['number']}"
    preview = http.get(f"{url}/preview").json()
    assert preview["labels_affected"] == preview["categories"][0]["examples_after"] == 2
    assert http.post(f"{url}/accept", headers=ann).status_code == 403
    assert http.post(f"{url}/accept", params={"version": preview["version"]}).status_code == 200
    assert trained.get("new")["labels"] == trained.get("other")["labels"] == {"topic": ["baking"]}
    assert trained.status().unlearned_verdicts == 2
    assert http.post(f"{url}/accept").status_code == 409


def test_a_new_facet_and_two_new_categories_are_approved_one_by_one(desk, http, ann):
    send(http, ann, "Rome", "Oslo", facet="place")
    for proposal, labels in zip(open_proposals(http), (["Oslo"], ["Oslo", "Rome"]), strict=True):
        http.post(f"/proposals/{proposal['number']}/accept")
        assert desk.get("new")["labels"] == {"place": labels}


def test_a_verdict_on_a_new_category_waits_and_yields_to_a_later_one(desk, http, ann):
    desk.submit(*({"id": id, "text": id, "labels": {"topic": "sport"}} for id in "ab"))
    given = [
        {"document": id, "facet": "topic", "category": "sport/golf", "verdict": "harden"}
        for id in "ab"
    ]
    answer = http.post("/verdicts", json=given, headers=ann).json()
    assert answer["applied"] == 0
    desk.judge("reject", "b", "topic/sport")
    http.post(f"/proposals/{answer['proposals'][0]}/accept")
    assert [(v["category"], v["who"]) for v in desk.export()["a"]["verdicts"]] == [
        ("sport/golf", "ann")
    ]
    assert desk.get("b")["labels"] == {"topic": []}


def test_a_declined_category_is_not_proposed_again_by_a_resent_document(desk, http, ann):
    send(http, ann, "baking")
    http.post(f"/proposals/{open_proposals(http)[0]['number']}/decline?reason=Too+narrow")
    assert "was declined" in send(http, ann, "baking")["warnings"][0]
    assert open_proposals(http) == [] and not desk.schema.categories
    assert http.get("/proposals?state=declined").json()["proposals"][0]["reason"] == "Too narrow"


def test_a_waiting_label_goes_with_a_newer_copy_or_with_its_document(desk, http, ann):
    desk.submit({"text": "x", "labels": {"topic": "cooking"}})
    for id in ("changed", "deleted", "overtaken"):
        send(http, ann, "cooking", "baking", id=id)
    send(http, ann, "cooking", id="changed")
    http.delete("/documents/deleted")
    send(http, None, id="overtaken")
    assert http.post(f"/proposals/{open_proposals(http)[0]['number']}/accept").status_code == 200
    assert desk.get("changed")["labels"] == {"topic": ["cooking"]}
    assert desk.get("overtaken")["labels"] == {"topic": []}


def test_a_contributors_edit_is_checked_at_once_and_made_only_on_approval(desk, http, ann, person):
    desk.submit({"id": "a", "text": "x", "labels": {"topic": "sprot"}})
    edit = {"edit": "rename", "path": "topic/sprot", "name": "sport"}
    assert (
        http.post("/schema/edits", json=edit | {"path": "topic/x"}, headers=ann).status_code == 404
    )
    url = f"/proposals/{http.post('/schema/edits', json=edit, headers=ann).json()['proposal']}"
    assert desk.get("a")["labels"] == {"topic": ["sprot"]}
    assert http.post(f"{url}/decline", headers=person("bob", "contributor")).status_code == 403
    http.post(f"{url}/accept")
    assert desk.get("a")["labels"] == {"topic": ["sport"]}
    assert "as ann proposed" in http.get("/schema/edits").json()["edits"][0]["summary"]


def test_a_closed_facet_takes_no_proposal_from_a_label(http, ann):
    http.post("/schema/edits", json={"edit": "add", "path": "topic"})
    http.post("/schema/edits", json={"edit": "set", "path": "topic", "settings": {"closed": True}})
    assert "closed" in send(http, ann, "baking")["warnings"][0]
    assert open_proposals(http) == []


def test_one_call_approves_the_suggestions_or_files_the_document_elsewhere(trained, http, ann):
    a, _, _ = (
        http.post("/documents", json={"id": id, "text": text("cooking", id)}, headers=ann).json()[
            "results"
        ][0]
        for id in "abc"
    )

    def file(**filing):
        return http.post("/filings", json=filing, headers=ann).json()

    assert file(document="a", approve=a["suggestions"])["document"]["labels"] == {
        "topic": ["cooking"]
    }
    elsewhere = file(document="b", reject=True, labels={"topic": "politics"})["document"]
    assert (elsewhere["labels"], elsewhere["rejected"]) == (
        {"topic": ["politics"]},
        {"topic": ["cooking"]},
    )
    both = file(document="c", approve=True, labels={"meal": ["lunch"]})
    assert both["document"]["labels"] == {"topic": ["cooking"]} and len(both["proposals"]) == 1
    assert file(document="c")["status"] == 400


def test_approval_does_not_bring_back_a_verdict_that_was_repeated_and_then_withdrawn(desk):
    here, ann = (desk.runtime, desk.name), Actor("ann", Role.CONTRIBUTOR)
    desk.submit({"id": "a", "text": "x", "labels": {"topic": "sport"}})
    # Both wait under one time, and only the first is repeated.
    given, at = [Verdict("a", "topic", new, "harden") for new in ("art", "law")], desk.runtime.now()
    waiting = verdicts.judge(*here, given, ann, sent_at=[at, at]).proposals
    desk.edit(Add("topic/art"))
    verdicts.judge(*here, given[:1], ann, sent_at=[at])
    history.withdraw_verdict(*here, "a", ann)
    for number in waiting:
        proposals.accept(*here, number, ADMIN)
    assert desk.get("a")["labels"] == {"topic": ["law", "sport"]}
