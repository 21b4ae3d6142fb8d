"""What the pages do, within this process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.edits import Add, Retire, Set, Split
from facetry.domain.paths import join_path
from facetry.domain.people import Actor, Role
from facetry.service.collaboration import tree
from facetry.service.search.browsing import CategoryCount, FacetCounts
from support.corpus import news, text
from support.web import Visitor, parsed, token_for, words


@pytest.fixture
def filled(trained):
    trained.submit(*news(2, labelled=False, prefix="new-"))
    return trained


def fields(form):
    found = {}
    for name, value in form.form_values():
        found.setdefault(name, []).append(value)
    return found


def confirm(visitor, preview):
    (form,) = parsed(preview).xpath("//form")
    return visitor.follow(visitor.post(form.action.removeprefix("/app/"), **fields(form)))


def cards(visitor, **values):
    found = parsed(visitor.post("questions", **values)).xpath("//article")
    return {card.get("data-id"): card.xpath(".//*[@name='offered']/@value") for card in found}


@pytest.mark.parametrize(
    ("page", "says"),
    [
        ("explore", "No documents yet"),
        ("review", "Nothing to review yet"),
        ("contribute", "There is no model yet"),
        ("schema", "No facets yet"),
        ("groups", "No group stands out"),
        ("quality", "No model yet"),
        ("compare", "None chosen"),
        ("operations", "Nothing is learned yet"),
    ],
)
def test_an_empty_installation_says_what_to_do(admin, page, says):
    assert says in words(admin.read(page))


def test_a_refusal_is_a_page_that_names_the_cause(admin, filled):
    refusal = admin.get("explore", category="topic/cookng")
    assert refusal.status_code == 404
    assert "Did you mean" in refusal.text and "<nav" in refusal.text
    assert "There is no such page" in admin.get("nothing/here").text


def test_a_bulk_verdict_on_all_matches_is_undone_unless_more_have_followed(admin, filled):
    def harden():
        sent = admin.post(
            "bulk?category=topic/cooking&filed=soft", path="mood/warm", kind="harden", all=2
        )
        return fields(admin.follow(sent).xpath("//*[@class='notice']//form")[0])

    undo = harden()
    assert filled.get("new-cooking-0")["labels"] == {"mood": ["warm"]}
    assert "Took back 2 verdicts" in words(admin.follow(admin.post("bulk-undo", **undo)))
    assert filled.get("new-cooking-0")["labels"] == {}
    undo = harden()
    filled.judge("harden", "new-tennis-0", "topic/politics")
    assert admin.post("bulk-undo", **undo).status_code == 409
    assert filled.get("new-tennis-0")["labels"] == {"topic": ["politics"]}


def test_an_answer_rejects_what_was_passed_over_but_not_the_parent(admin, filled):
    id, offered = cards(admin, path="topic").popitem()
    admin.post("answer", id=id, offered=offered, chosen="topic/sport/tennis")
    assert filled.get(id)["labels"] == {"topic": ["sport/tennis"]}
    assert filled.get(id)["rejected"] == {"topic": ["cooking", "politics", "sport/football"]}


def test_in_an_exclusive_facet_an_answer_is_one_verdict(admin, filled):
    filled.edit(Set("topic", {"exclusive": True}))
    id, offered = cards(admin, path="topic").popitem()
    assert (
        admin.post("answer", id=id, offered=offered, chosen="topic/cooking").json()["applied"] == 1
    )


def test_after_a_split_the_category_s_queue_offers_its_parts(admin, trained):
    trained.edit(Split("topic/cooking", ("baking", "roasting")))
    for id, offered in (asked := cards(admin, path="topic/cooking")).items():
        assert id.startswith("cooking")
        assert offered == ["topic/cooking/baking", "topic/cooking/roasting", "topic/cooking"]
    assert asked and not asked.keys() & cards(admin, path="topic/cooking", skip=list(asked)).keys()


def test_the_queues_of_mistakes_and_disputes_ask_about_the_labels_in_doubt(admin, desk):
    desk.submit(*news(), {"id": "odd", "text": text("cooking"), "labels": {"topic": "politics"}})
    desk.train()
    assert cards(admin, queue="mistakes") == {"odd": ["topic/politics", "topic/cooking"]}
    for person, kind in (("one", "reject"), ("other", "harden")):
        desk.judge(kind, "tennis-0", "topic/sport/tennis", Actor(person, Role.CONTRIBUTOR))
    assert cards(admin, queue="disputes") == {"tennis-0": ["topic/sport/tennis"]}
    assert cards(admin, queue="disputes", path="topic/cooking") == {}


def test_a_contributor_s_new_category_waits_for_an_editor(runtime, api, admin, filled):
    contributor = Visitor(api, token_for(runtime, "contributor").token)
    sent = contributor.post("contribute", text="Comets\r\nand planets", chosen="topic/astronomy")
    assert "waits for an editor" in words(contributor.follow(sent))
    assert "Accepted" in words(confirm(admin, admin.get("preview-proposal", number=1)))
    (labelled,) = (d for d in filled.export().values() if d["text"] == "Comets\nand planets")
    assert labelled["labels"] == {"topic": ["astronomy"]}


def test_an_undone_answer_is_not_applied_when_its_proposal_is_accepted(runtime, api, admin, filled):
    contributor = Visitor(api, token_for(runtime, "contributor").token)
    for id in ("new-cooking-0", "new-cooking-1"):
        judged = contributor.post("answer", id=id, chosen="topic/baking").json()
    assert contributor.post("unanswer", id=id, proposal=judged["proposals"]).status_code == 204
    confirm(admin, admin.get("preview-proposal", number=1))
    assert filled.get("new-cooking-0")["labels"] == {"topic": ["baking"]}
    assert filled.get("new-cooking-1")["labels"] == {}


@pytest.mark.parametrize(
    ("edit", "selected"),
    [
        ({"edit": "rename", "name": "squash"}, "topic/sport/squash"),
        ({"edit": "merge", "into": "topic/politics"}, "topic/politics"),
        ({"edit": "delete"}, "topic/sport"),
    ],
)
def test_after_an_edit_the_tree_stays_open_at_that_place(admin, filled, edit, selected):
    page = confirm(admin, admin.post("preview", path="topic/sport/tennis", **edit))
    assert page.xpath("//*[@id='selected']/h2/span/@title") == [selected]


def test_a_preview_warns_only_of_labels_that_would_disappear(admin, filled):
    merge = admin.post("preview", edit="merge", path="topic/sport", into="topic/politics")
    assert "disappear" not in merge.text
    filled.edit(Add("topic/late"))
    filled.judge("harden", "new-cooking-0", "topic/late")
    undo = admin.read("preview-reversal", direction="undo")
    assert "1 label that people gave would disappear" in words(undo)


def test_retired_categories_come_last_in_the_tree(desk):
    for edit in (Add("topic/a"), Add("topic/b"), Retire("topic/a")):
        desk.edit(edit)
    branches = tree.level(desk.runtime, desk.name, "topic").branches
    assert [branch.path for branch in branches] == ["topic/b", "topic/a"]


def test_the_settings_form_changes_only_what_was_changed(admin, filled):
    (form,) = admin.read("schema", path="topic").xpath("//form[input[@value='set']]")
    assert "No setting is changed" in admin.post("preview", **fields(form)).text
    page = confirm(admin, admin.post("preview", **fields(form) | {"closed": "true"}))
    assert "Done: set closed to true for topic." in words(page)


def test_an_edit_is_refused_if_the_schema_changed_since_its_preview(admin, filled):
    preview = admin.post("preview", edit="delete", path="topic/sport")
    filled.edit(Add("topic/sport/golf"))
    assert admin.post("edit", **fields(parsed(preview).xpath("//form")[0])).status_code == 409


def test_a_proposed_group_is_accepted_under_a_new_name_with_its_examples(admin, desk):
    desk.submit(*news(labelled=False))
    group = admin.read("groups").xpath("//*[contains(@class, 'group')]")[0]
    key, *examples = group.xpath(".//*[@type='checkbox']/@value")
    ticked = {"group": key, f"name-{key}": "first", f"example-{key}": examples}
    admin.follow(admin.post("add-categories", facet="kind", exclusive="false", **ticked))
    assert {id for id, d in desk.export().items() if d["labels"]} == set(examples)
    assert desk.schema.facet("kind").exclusive is False


def test_an_upload_reads_the_columns_that_the_form_names(admin, desk):
    files = [("file", ("a.csv", "said,desk\nHello there,sport\n"))]
    admin.post("upload", files=files, text_columns="said", facet_columns="desk")
    assert [(d["text"], d["labels"]) for d in desk.export().values()] == [
        ("Hello there", {"desk": ["sport"]})
    ]


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        ("golf", ["topic/golf"]),
        ("Topic/sport/golf", ["topic/sport/golf"]),
        ("place/Rome", ["topic/place/Rome", "place/Rome"]),
        ("cooking", []),
        ("sport/", []),
    ],
)
def test_the_type_ahead_offers_to_create_what_is_not_there(desk, typed, paths):
    desk.edit(Add("topic/cooking"))
    assert tree.new_paths(desk.runtime, "default", typed) == paths


@given(st.integers(1, 80), st.data())
def test_a_tree_of_any_size_shows_the_chosen_category_and_accounts_for_the_rest(size, data):
    tops = [CategoryCount(join_path([f"a/{n}"]), f"a/{n}", None, n, 0, n) for n in range(size)]
    top = data.draw(st.sampled_from(tops))
    leaf = CategoryCount(f"{top.category}/leaf", "leaf", top.category, 0, 0, 0)
    shown = tree.counted(FacetCounts("f", 0, 0, 0, [*tops, leaf]), [f"f/{leaf.category}"])
    assert [below.count for each in shown.children for below in each.children] == [leaf]
    assert len(shown.children) + shown.left_out == size
    assert len(shown.children) <= tree.SMALL_FACET
