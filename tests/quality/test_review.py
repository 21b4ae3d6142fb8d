import pytest

from facetry.domain.edits import Split
from facetry.domain.errors import Forbidden
from facetry.domain.people import ADMIN, Actor, Role
from facetry.service import intake
from facetry.service.quality.mistakes import probable_mistakes
from facetry.service.quality.review import Request, next_to_label
from facetry.store import review as stored
from support.corpus import TOPICS, news, text


def ids(desk, **asked):
    request = Request(**{"audit_share": 0} | asked)
    return [item.id for item in next_to_label(desk.runtime, "default", request, ADMIN).items]


def drawn(desk):
    with desk.runtime.view("default") as view:
        return stored.drawn(view.conn, view.collection.id)


def torn(n, first="cooking", second="politics"):
    return f"{text(first, n)} {text(second, n)}"


def test_before_any_model_the_first_picks_cover_every_subject(local):
    assert ids(local) == []
    local.submit(*news(20, labelled=False))
    assert {id.split("-")[0] for id in ids(local, limit=4)} == {t.split("/")[-1] for t in TOPICS}


def test_an_xml_document_is_listed_by_its_words(local):
    local.submit({"text": "<play><line>Good\n morrow</line></play>", "format": "xml"})
    (item,) = next_to_label(local.runtime, "default", Request(), ADMIN).items
    assert item.excerpt == "Good morrow"


def test_doubtful_documents_come_first_and_their_copies_do_not(trained, http):
    copies = [{"id": f"copy-{n}", "text": f"{torn(0)} {n}"} for n in range(10)]
    other = {"id": "other", "text": torn(0, "sport/tennis", "sport/football")}
    trained.submit(*news(10, labelled=False, prefix="easy"), *copies, other)
    items = http.post("/review", json={"limit": 2, "audit_share": 0}).json()["items"]
    assert sorted(item["id"].split("-")[0] for item in items) == ["copy", "other"]
    assert all(item["doubt"] > 0.2 and len(item["candidates"]) > 1 for item in items)


def test_labelled_deleted_skipped_and_shown_documents_are_left_out(trained):
    trained.submit(*({"id": str(n), "text": torn(n)} for n in range(6)))
    trained.judge("harden", "0", "topic/cooking")
    intake.delete(trained.runtime, "default", ["1"], ADMIN)
    first = ids(trained, limit=2, skip=("2", "no such id"))
    assert len(first) == 2 and set(first) < {"3", "4", "5"}
    assert sorted(first + ids(trained, fresh=True)) == ["2", "3", "4", "5"]
    assert ids(trained, fresh=True) == []


def test_a_review_can_keep_to_one_facet_or_category(trained):
    trained.submit(
        {"id": "court", "text": torn(1, "sport/tennis", "sport/football")},
        {"id": "kitchen", "text": torn(1), "labels": {"place": "home"}},
    )
    trained.train()
    assert ids(trained, path="topic/cooking", limit=1) == ["kitchen"]
    assert ids(trained, path="topic/sport/tennis", limit=1) == ["court"]
    assert sorted(ids(trained, path="topic")) == ["court", "kitchen"]
    assert len(ids(trained, path="place", limit=100)) == 61


def test_after_a_split_the_parent_s_documents_are_offered_for_sorting(local):
    local.submit(*news(5))
    local.edit(Split("topic/cooking", ("baking", "frying")))
    local.judge("harden", "cooking-0", "topic/cooking/baking")
    local.train()
    assert sorted(ids(local, path="topic/cooking")) == [f"cooking-{n}" for n in range(1, 5)]


def test_a_share_of_the_items_are_audits_which_come_back_until_answered(desk, http):
    desk.submit(*news(30, labelled=False))

    def audits():
        return [item["id"] for item in http.post("/review").json()["items"] if item["audit"]]

    first, second = audits()
    assert sorted(each.audit for each in drawn(desk).values()) == [False] * 18 + [True] * 2
    desk.judge("harden", first, "topic/any")
    assert (again := audits())[0] == second and first not in again


def test_audits_are_drawn_from_labelled_documents_too(local):
    local.submit(*news(50, labelled=False))
    for id in ids(local, limit=100):
        local.judge("harden", id, "topic/any")
    ids(local, limit=40, audit_share=1)
    assert 65 < sum(each.audit for each in drawn(local).values()) < 100


def test_a_reader_gets_no_review_and_a_bad_request_is_named(desk, http):
    with pytest.raises(Forbidden):
        next_to_label(desk.runtime, "default", Request(), Actor("someone", Role.READER))
    assert "limit" in http.post("/review", json={"limit": 501}).json()["detail"]
    assert http.post("/review", json={"path": "nothing"}).status_code == 404


def test_planted_mistakes_are_found_and_leave_once_corrected_or_confirmed(desk, http):
    planted = [{"id": f"bad{n}", "text": text("cooking", f"x{n}")} for n in range(2)]
    desk.submit(*news(), *(each | {"labels": {"topic": "politics"}} for each in planted))
    desk.train()
    found = http.get("/mistakes").json()["mistakes"]
    assert sorted(each["id"] for each in found) == ["bad0", "bad1"]
    assert (found[0]["doubted"]["category"], found[0]["missing"]["category"]) == (
        "politics",
        "cooking",
    )
    assert http.get("/mistakes?path=topic/sport").json()["mistakes"] == []
    desk.judge("harden", "bad0", "topic/politics")
    desk.judge("reject", "bad1", "topic/politics")
    desk.judge("harden", "bad1", "topic/cooking")
    assert http.get("/mistakes").json()["mistakes"] == []


def test_a_forgotten_label_is_found_where_documents_have_several(local):
    both = [{"text": torn(n), "labels": {"topic": ["cooking", "politics"]}} for n in range(20)]
    local.submit(*news(), *both, {"id": "half", "text": torn(99), "labels": {"topic": "cooking"}})
    local.train()
    first = probable_mistakes(local.runtime, "default").mistakes[0]
    assert (first.id, first.doubted, first.missing.category) == ("half", None, "politics")


def test_the_commands_list_what_to_label_and_what_to_check(local, command):
    bad = {"id": "bad", "text": text("cooking", "x"), "labels": {"topic": "politics"}}
    local.submit(*news(), bad, {"id": "torn", "text": torn(0)})
    local.train()
    assert "torn" in command("review")
    assert command("review", "topic", "--skip", "torn", "--json")["items"] == []
    assert "topic/cooking" in command("mistakes")
    assert command("mistakes", "-n", 1, "--json")["mistakes"][0]["id"] == "bad"
