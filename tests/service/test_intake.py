import pytest

from facetry.domain.edits import Add, Delete, Set
from facetry.domain.errors import Forbidden, NotFound
from facetry.domain.people import ADMIN, Actor, Role
from facetry.service import intake
from support.corpus import news, text
from support.desk import Desk, suggested


def labelled(*paths, **more):
    return {"id": "a", "text": "words", "labels": {"topic": list(paths)}} | more


def test_a_document_before_any_model_is_kept_and_classified_later(desk):
    (early,) = desk.submit({"id": "early", "text": text("cooking", 99)})
    assert (early["model"], early["suggestions"], desk.status().pending) == (None, [], 1)
    desk.submit(*news())
    desk.train()
    assert suggested(desk.export()["early"]) == ["topic/cooking"]
    assert desk.status().pending == 0


def test_a_result_names_its_model_and_the_most_specific_category(trained):
    (result,) = trained.submit({"text": text("sport/tennis", 99)})
    assert (result["model"], suggested(result)) == (1, ["topic/sport/tennis"])
    assert trained.status().pending == 0


@pytest.mark.parametrize("empty", ["", "  \n", "?!…"])
def test_empty_text_is_stored_and_gets_no_suggestion(trained, empty):
    (result,) = trained.submit({"id": "blank", "text": empty})
    assert result["suggestions"] == []
    assert result["abstained"]["topic"]
    assert trained.get("blank")["text"] == empty


def test_suggesting_stores_nothing(trained):
    before = trained.export()
    assert suggested(trained.suggest(text("politics", 99))) == ["topic/politics"]
    assert trained.export() == before


def test_decided_categories_are_not_suggested(trained):
    document = {"text": text("cooking", 99), "rejected": {"topic": "cooking"}}
    assert "topic/cooking" not in suggested(trained.submit(document)[0])


def test_the_same_id_replaces_the_text_and_keeps_the_labels(desk):
    desk.submit(labelled("x"))
    desk.submit({"id": "a", "text": "other words"})
    stored = desk.get("a")
    assert (stored["text"], stored["labels"]) == ("other words", {"topic": ["x"]})
    assert desk.status().documents == 1


def test_two_copies_in_one_batch_leave_the_later(desk):
    assert len(desk.submit(labelled("x"), labelled("y", text="later"))) == 2
    assert (desk.get("a")["text"], desk.get("a")["labels"]) == ("later", {"topic": ["y"]})


def test_a_lower_revision_is_ignored(desk):
    desk.submit(labelled("x", revision=2))
    desk.submit(labelled("y", revision=1, text="old"))
    assert (desk.get("a")["text"], desk.get("a")["labels"]) == ("words", {"topic": ["x"]})
    assert list(desk.schema.paths.values()) == ["x"]


def test_a_replayed_copy_is_not_applied_over_a_newer_one(desk):
    desk.submit({"id": "a", "text": "new"}, sent_at=[200])
    desk.submit({"id": "a", "text": "old"}, sent_at=[100])
    assert desk.get("a")["text"] == "new"


def test_sending_again_changes_nothing_however_much_later(trained):
    trained.edit(Add("topic/weather"))
    trained.edit(Delete("topic/cooking"))
    trained.judge("reject", "politics-0", "topic/politics")
    trained.train()
    before, model = trained.export(), trained.status().model
    trained.submit(*news(), classify=False)
    assert trained.status().unlearned_verdicts == 0
    trained.train()
    assert (trained.export(), trained.status().model) == (before, model)
    assert before["politics-1"]["unknown"] == {"topic": ["weather"]}


def test_changed_labels_never_change_what_a_verdict_decided(desk):
    desk.submit(labelled("x", "y"))
    desk.judge("reject", "a", "topic/x")
    desk.judge("harden", "a", "topic/z")
    desk.submit(labelled("x/deeper", "w"))
    assert desk.get("a")["labels"] == {"topic": ["w", "z"]}


def test_overruling_lets_labels_beat_verdicts(desk):
    desk.submit(labelled("x"))
    desk.judge("reject", "a", "topic/x")
    desk.judge("harden", "a", "topic/z")
    desk.submit(labelled("x"), overrule=True)
    assert desk.get("a")["labels"] == {"topic": ["x"]}


def test_a_batch_creates_all_its_categories_before_it_labels(desk):
    desk.submit(labelled("x"), labelled("y", id="b"))
    desk.submit(labelled("z", id="c"))
    assert desk.get("a")["unknown"] == {"topic": ["z"]}


def test_a_partial_facet_decides_only_what_it_lists(trained):
    document = {"text": text("cooking", 99), "labels": {"topic": "sport"}, "partial": ["topic"]}
    assert trained.get(trained.submit(document)[0]["id"])["partial"] == ["topic"]


def test_a_closed_facet_warns_and_still_stores(desk):
    desk.submit(labelled("x", id="b"))
    desk.edit(Set("topic", {"closed": True}))
    (result,) = desk.submit(labelled("X", "novel"))
    assert "'novel'" in result["warnings"][0]
    assert desk.get("a")["labels"] == {"topic": ["x"]}


def test_an_unknown_label_alone_does_not_mean_that_none_applies(desk):
    desk.submit(labelled("x", id="b"))
    desk.edit(Set("topic", {"closed": True}))
    desk.submit(labelled("novel"))
    assert desk.get("a")["labels"] == {}


def test_an_exclusive_facet_takes_no_two_labels(desk):
    desk.edit(Add("topic"))
    desk.edit(Set("topic", {"exclusive": True}))
    assert "exclusive" in desk.submit(labelled("x", "y"))[0]["warnings"][0]
    assert desk.get("a")["labels"] == {}


def test_a_deleted_document_stays_deleted_under_replay(desk):
    desk.submit(labelled("x"), sent_at=[100])
    assert intake.delete(desk.runtime, "default", ["a", "never"], ADMIN) == ["a"]
    desk.submit(labelled("x"), sent_at=[100])
    assert (desk.export(), desk.status().documents) == ({}, 0)
    desk.submit({"id": "a", "text": "reborn"})
    assert desk.get("a")["labels"] == {}


def test_collections_are_apart_and_match_in_any_case(desk):
    Desk(desk.runtime, "News").submit(labelled("x"))
    assert Desk(desk.runtime, " NEWS").status().collection == "News"
    assert desk.status().documents == 0
    with pytest.raises(NotFound, match="no collection 'typo'"):
        Desk(desk.runtime, "typo").status()


def test_a_reader_cannot_store(desk):
    with pytest.raises(Forbidden):
        desk.submit(labelled("x"), actor=Actor("reader", Role.READER))


def test_an_export_restores_exactly(trained):
    trained.edit(Add("topic/weather"))
    trained.judge("harden", "cooking-0", "topic/weather")
    trained.judge("reject", "tennis-0", "topic/sport")
    trained.judge("clear", "politics-0", "topic/sport/tennis")
    trained.submit({"title": "T", "labels": {"place": "eu"}, "partial": "place", "source": "wire"})
    exported, copy = trained.export(), Desk(trained.runtime, "copy")
    copy.submit(*exported.values(), classify=False)
    results = {"model": None, "suggestions": None, "abstained": None}
    assert [d | results for d in copy.export().values()] == [d | results for d in exported.values()]
    copy.submit({"id": "tennis-0", "text": "again", "labels": {"topic": "sport/tennis"}})
    assert copy.get("tennis-0")["labels"] == {"topic": []}


def test_copies_stored_out_of_order_end_as_they_would_in_order(desk):
    desk.submit({"id": "a", "text": "new", "labels": {"place": "eu"}}, sent_at=[200])
    desk.submit({"id": "a", "text": "old", "labels": {"place": "us", "topic": "x"}}, sent_at=[100])
    stored = desk.get("a")
    assert (stored["text"], stored["labels"]) == ("new", {"place": ["eu"], "topic": ["x"]})


def test_rejecting_what_a_label_implies_gives_a_warning(desk):
    (result,) = desk.submit(labelled("sport/tennis", rejected={"Topic": "sport"}))
    assert "'sport' is rejected" in result["warnings"][0]
    assert desk.get("a")["labels"] == {"topic": ["sport/tennis"]}
