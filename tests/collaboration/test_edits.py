import pytest

from facetry.domain.edits import Add, Delete, Merge, Move, Rename, Retire, Set, Split
from facetry.domain.people import ADMIN
from facetry.service import learning
from facetry.service.collaboration import edits, previews
from facetry.service.runtime import Runtime
from support.corpus import news, text
from support.desk import Desk, suggested

TENNIS = text("sport/tennis", "unseen")


def undo(desk):
    edits.undo(desk.runtime, desk.name, ADMIN)


def test_a_rename_changes_no_score_and_the_old_path_still_works(trained):
    before = trained.suggest(TENNIS, top=4)
    trained.edit(Rename("topic/sport/tennis", "lawn tennis"))
    trained.edit(Rename("topic", "subject"))
    trained.train()
    after = trained.suggest(TENNIS, top=4)
    assert after["model"] == before["model"] and suggested(after) == ["subject/sport/lawn tennis"]
    assert [c["confidence"] for c in after["candidates"]] == [
        c["confidence"] for c in before["candidates"]
    ]
    trained.submit({"id": "a", "text": "x", "labels": {"topic": "sport/tennis"}})
    assert trained.get("a")["labels"] == {"subject": ["sport/lawn tennis"]}


def test_verdicts_follow_a_move_and_a_merge_and_survive_their_undoing(desk):
    desk.submit(*news(1))
    desk.judge("harden", "cooking-0", "topic/sport/tennis")
    desk.edit(Move("topic/sport/tennis", "topic"))
    desk.edit(Merge("topic/tennis", "topic/politics"))
    assert desk.get("cooking-0")["labels"] == {"topic": ["cooking", "politics"]}
    desk.judge("harden", "football-0", "topic/sport/tennis")
    undo(desk), undo(desk)
    assert desk.get("cooking-0")["labels"] == {"topic": ["cooking", "sport/tennis"]}
    assert desk.get("football-0")["labels"] == {"topic": ["politics", "sport/football"]}


def test_the_id_of_a_deleted_category_is_never_used_again(desk):
    desk.submit(*news(1))
    old = desk.schema.category_at("topic/cooking").id
    desk.edit(Delete("topic/cooking"))
    desk.edit(Add("topic/cooking"))
    assert desk.schema.category_at("topic/cooking").id > old
    assert desk.get("cooking-0")["labels"] == {"topic": []}


@pytest.mark.parametrize("edit", [Delete, Retire])
def test_no_process_suggests_a_deleted_or_retired_category_even_before_it_learns(trained, edit):
    other = Desk(Runtime(trained.runtime.settings))
    first = other.submit({"id": "a", "text": TENNIS})[0]
    assert suggested(first) == ["topic/sport/tennis"]
    trained.edit(edit("topic/sport/tennis"))
    assert "topic/sport/tennis" not in suggested(other.suggest(TENNIS)) + suggested(
        other.export()["a"]
    )
    trained.train()
    assert other.suggest(TENNIS)["model"] > first["model"]
    assert bool(trained.get("tennis-0")["labels"]["topic"]) == (edit is Retire)
    other.runtime.close()


def test_a_cycle_that_overlaps_a_deletion_publishes_nothing_for_the_category(desk, monkeypatch):
    desk.submit(*news(), {"id": "a", "text": TENNIS})
    publish = learning._publish

    def delete_first(*arguments, **options):
        desk.edit(Delete("topic/sport/tennis"))
        publish(*arguments, **options)

    monkeypatch.setattr(learning, "_publish", delete_first)
    learning.learn(desk.runtime, desk.name)
    assert desk.status().model and desk.status().unlearned_verdicts
    assert "topic/sport/tennis" not in suggested(desk.get("a"))


def test_reclassification_keeps_what_was_hardened_and_never_suggests_what_was_rejected(trained):
    trained.submit({"id": "no", "text": TENNIS}, {"id": "yes", "text": TENNIS + " "})
    trained.judge("reject", "no", "topic/sport/tennis")
    trained.judge("harden", "yes", "topic/cooking")
    trained.edit(Move("topic/sport/tennis", "topic/politics"))
    trained.train(full=True)
    stored = trained.export()
    assert "topic/politics/tennis" not in suggested(stored["no"])
    assert stored["yes"]["labels"] == {"topic": ["cooking"]}
    assert not {"topic/politics", "topic/politics/tennis"} & set(suggested(stored["tennis-0"]))


def test_awkward_names_survive_edits_and_an_export(desk):
    for name in (r"R&D \/ EU", "C++", "a|b"):
        desk.edit(Add(f"topic/one/{name}"))
        desk.edit(Add(f"topic/two/{name}"))
    desk.edit(Rename("topic/two/c++", "C# / F#"))
    labels = [r"ONE/r&d \/ eu", "one/c++", "two/C++", " two / A|B "]
    desk.submit({"id": "a", "text": "x", "labels": {"Topic": labels}})
    twin = Desk(desk.runtime, "twin")
    twin.submit(*desk.export().values())
    expected = {"topic": ["one/C++", r"one/R&D \/ EU", r"two/C# \/ F#", "two/a|b"]}
    assert desk.get("a")["labels"] == twin.get("a")["labels"] == expected


def test_after_a_split_a_few_examples_sort_the_parents_documents(desk):
    desk.submit(*news())
    for child in ("tennis", "football"):
        desk.edit(Merge(f"topic/sport/{child}", "topic/sport"))
    split = Split("topic/sport", ("net", "pitch"))
    assert previews.preview(desk.runtime, desk.name, split).documents_to_sort == 30
    desk.edit(split)
    for n in range(4):
        desk.judge("harden", f"tennis-{n}", "topic/sport/net")
        desk.judge("harden", f"football-{n}", "topic/sport/pitch")
    desk.train()
    stored = desk.export()
    for old, new in (("tennis", "net"), ("football", "pitch")):
        found = [suggested(stored[f"{old}-{n}"]) for n in range(4, 15)]
        assert found.count([f"topic/sport/{new}"]) >= 9
    assert suggested(stored["cooking-0"]) == []


def test_a_new_category_does_not_take_older_documents_for_a_no(desk):
    stars = [d | {"labels": {"topic": []}} for d in news(15, ["astronomy"])]
    desk.submit(*news(), *stars)
    for document in stars[:5]:
        desk.judge("harden", document["id"], "topic/space")
    desk.train()
    stored = desk.export()
    assert sum(suggested(stored[d["id"]]) == ["topic/space"] for d in stars[5:]) >= 8


def test_a_collection_learns_from_the_metadata_fields_that_it_names(desk):
    desk.submit(*(d | {"text": "photo", "caption": d["text"]} for d in news()))
    desk.submit({"id": "a", "text": "photo", "caption": TENNIS})
    desk.train()
    desk.edit(Set("", {"learn_from": ["caption"]}))
    desk.train()
    assert suggested(desk.export()["a"]) == ["topic/sport/tennis"]


def test_a_preview_counts_labels_examples_and_suggestions_and_changes_nothing(trained, http):
    trained.submit(*news(3, labelled=False, prefix="new-"))
    before = trained.export(), http.get("/schema").json()
    merge = {"edit": "merge", "path": "topic/sport/tennis", "into": "topic/politics"}
    preview = http.post("/schema/preview", json=merge).json()
    assert (trained.export(), http.get("/schema").json()) == before
    assert (preview["labels_affected"], preview["suggestions_changed"]) == (15, 3)
    assert [tuple(category.values()) for category in preview["categories"]] == [
        ("topic/sport", "topic/sport", 30, 15),
        ("topic/sport/tennis", None, 15, 0),
        ("topic/politics", "topic/politics", 15, 30),
    ]
    trained.edit(Add("topic/late"))
    assert http.post(f"/schema/edits?version={preview['version']}", json=merge).status_code == 409
    assert "sport/tennis" in trained.schema.paths.values()


def test_undo_walks_back_and_redo_forward_until_a_new_edit(http):
    for name in "ab":
        http.post("/schema/edits", json={"edit": "add", "path": f"topic/{name}"})
    assert http.get("/schema/undo").json()["summary"] == "undo: add topic/b"
    assert [http.post("/schema/undo").status_code for _ in range(3)] == [200, 200, 409]
    assert http.get("/schema/redo").json()["summary"] == "redo: add topic/a"
    assert http.post("/schema/redo").json()["summary"] == "add topic/a"
    http.post("/schema/edits", json={"edit": "describe", "path": "topic/a", "description": "A."})
    assert http.post("/schema/redo").status_code == 409
    schema = http.get("/schema").json()
    assert (schema["facets"], schema["settings"]) == (
        {"topic": ["a"]},
        {"topic/a": {"description": "A."}},
    )
    assert [e["undone_by"] for e in http.get("/schema/edits").json()["edits"]] == [
        None,
        "admin",
        None,
    ]


def test_a_bad_edit_is_refused_with_its_cause(desk, http):
    desk.submit(*news(1))
    for edit, status, words in [
        ({"edit": "shuffle"}, 400, "shuffle"),
        ({"edit": "delete", "path": "topic/sport/tenis"}, 404, "Did you mean 'sport/tennis'"),
        ({"edit": "set", "path": "topic", "settings": {"learner": "forest"}}, 400, "linear, rbf"),
        ({"edit": "set", "path": "topic", "settings": {"\0": "\0"}}, 400, "has no setting"),
        ({"edit": "set", "path": "", "settings": {"expire_days": 1e300}}, 400, "expire_days"),
    ]:
        answer = http.post("/schema/edits", json=edit)
        assert answer.status_code == status and words in answer.json()["detail"]
    assert http.get("/schema/edits").json() == {"edits": []}


@pytest.mark.parametrize("trigger", ["request", "setting"])
def test_reclassification_on_request_waits_until_it_is_asked_for(trained, http, trigger):
    trained.edit(Set("", {"reclassify": "on-request"}))
    trained.submit(*news(1, ["astronomy"], labelled=False, prefix="old-"))
    trained.submit(*news(15, ["astronomy"]))
    trained.train()
    assert suggested(trained.export()["old-astronomy-0"]) == []
    assert not http.get("/reclassification").json()["done"]
    if trigger == "request":
        assert http.post("/reclassification").status_code == 202
    else:
        trained.edit(Set("", {"reclassify": None}))
    assert http.get("/reclassification").json()["stale"] == 76
    trained.train()
    assert suggested(trained.export()["old-astronomy-0"]) == ["topic/astronomy"]
    assert http.get("/reclassification").json()["done"]


@pytest.mark.parametrize("path", ["topic/art", "place/Rome"])
def test_an_undo_that_hides_labels_needs_the_version_of_its_preview(desk, http, path):
    desk.submit(*news(1))
    desk.edit(Add(path))
    desk.judge("harden", "cooking-0", path)
    before = desk.export()
    refusal, preview = http.post("/schema/undo"), http.get("/schema/undo").json()
    assert refusal.status_code == 409 and desk.export() == before
    assert "hides 1 label" in refusal.text and f"?version={preview['version']}" in refusal.text
    assert "hides 1 label" in preview["summary"] and preview["labels_removed"] == 1
    assert http.post(f"/schema/undo?version={preview['version']}").status_code == 200
    assert desk.get("cooking-0")["labels"] == {"topic": ["cooking"]}
    assert http.post("/schema/redo").status_code == 200
    assert desk.get("cooking-0")["labels"] == before["cooking-0"]["labels"]


def test_an_undo_that_hands_its_labels_to_a_parent_needs_no_version(desk):
    desk.submit(*news(1))
    desk.edit(Add("topic/sport/golf"))
    desk.judge("harden", "cooking-0", "topic/sport/golf")
    undo(desk)
    assert desk.get("cooking-0")["labels"] == {"topic": ["cooking", "sport"]}
