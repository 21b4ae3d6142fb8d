import random

import pytest

from facetry.domain import edits
from facetry.domain.errors import BadInput, Conflict, Forbidden, NotFound, TooLarge
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN, Actor, Role
from facetry.domain.times import SECOND
from facetry.service import intake
from facetry.service.runtime import Runtime
from facetry.service.search import browsing, index_upkeep, indexing
from facetry.service.search.type_ahead import find_categories
from facetry.store.database import run
from support.corpus import TOPICS, news
from support.desk import Desk


def page(desk, order=None, limit=1000, cursor=None, **filter):
    return browsing.browse(
        desk.runtime, desk.name, Filter(**filter), ADMIN, order=order, limit=limit, cursor=cursor
    )


def ids(desk, **filter):
    return [hit.id for hit in page(desk, **filter).documents]


def counts(desk, **filter):
    facets = page(desk, **filter).facets
    return {f"{f.facet}/{c.category}": (c.hard, c.soft) for f in facets for c in f.categories}


def index_bytes(desk):
    with desk.runtime.database.read() as conn:
        return sum(len(data) for (data,) in run(conn, "SELECT data FROM search_buckets"))


@pytest.fixture
def mixed(trained):
    """Fifteen labelled and three suggested documents of each topic."""
    trained.submit(*news(3, labelled=False, prefix="new-"))
    return trained


def test_an_empty_collection_has_an_empty_page(desk):
    assert page(desk) == page(desk, query="word") == browsing.Page(0, [], [], None)


def test_a_parent_includes_its_descendants_hard_and_soft_apart(mixed):
    assert counts(mixed, categories=("topic/sport",)) == {
        "topic/sport": (30, 6),
        "topic/sport/football": (15, 3),
        "topic/sport/tennis": (15, 3),
    }
    assert page(mixed, categories=("Topic/SPORT",), filed="hard").total == 30
    soft = ids(mixed, categories=("topic/cooking",), filed="soft")
    assert soft == ["new-cooking-2", "new-cooking-1", "new-cooking-0"]


def test_confidence_filters_and_orders_suggestions(mixed):
    found = page(mixed, filed="soft", order="doubtful").documents
    confidences = [hit.suggestions[0].confidence for hit in found]
    assert confidences == sorted(confidences)
    middle = confidences[6]
    assert page(mixed, filed="soft", min_confidence=middle).total == sum(
        confidence >= middle for confidence in confidences
    )
    assert ids(mixed, filed="soft", order="surest", max_confidence=middle)[0] in {
        hit.id for hit in found if hit.suggestions[0].confidence == middle
    }


def test_facets_combine_and_a_document_counts_once_under_a_shared_parent(desk):
    desk.submit(
        {"id": "a", "text": "x", "labels": {"topic": ["sport/golf", "sport/polo"], "place": "uk"}},
        {"id": "b", "text": "x", "labels": {"topic": "sport/golf"}},
    )
    assert counts(desk)["topic/sport"] == (2, 0)
    assert ids(desk, categories=("topic/sport", "place/uk")) == ["a"]
    assert ids(desk, unfiled=("place",)) == ["b"]


def test_a_page_shows_a_verdict_that_was_just_given(mixed):
    assert counts(mixed)["topic/cooking"] == (15, 3)
    mixed.judge("harden", "new-cooking-0", "topic/cooking")
    mixed.judge("reject", "new-cooking-1", "topic/cooking")
    assert counts(mixed)["topic/cooking"] == (16, 1)


def test_a_suggestion_moved_below_a_rejected_category_no_longer_counts(mixed):
    mixed.judge("reject", "new-cooking-0", "topic/politics")
    assert counts(mixed)["topic/cooking"] == (15, 3)
    mixed.edit(edits.Move("topic/cooking", "topic/politics"))
    assert counts(mixed)["topic/politics/cooking"] == (15, 2)


def test_counts_agree_with_the_export_through_verdicts_edits_and_deletions(mixed):
    chance = random.Random(1)
    changes = [
        edits.Merge("topic/sport/football", "topic/sport/tennis"),
        edits.Move("topic/politics", "topic/sport"),
        edits.Delete("topic/cooking"),
    ]
    for edit in changes:
        for id in chance.sample(sorted(mixed.export()), 12):
            path = mixed.schema.full_path(chance.choice(list(mixed.schema.categories)))
            mixed.judge(chance.choice(["harden", "reject", "clear"]), id, path)
        intake.delete(mixed.runtime, mixed.name, [id], ADMIN)
        page(mixed)
        mixed.edit(edit)
        expected = {}
        for path in mixed.schema.paths.values():
            filed = [
                (d["labels"].get("topic", []), [s["category"] for s in d["suggestions"]])
                for d in mixed.export().values()
            ]
            expected[f"topic/{path}"] = tuple(
                sum(any(f"{p}/".startswith(f"{path}/") for p in paths) for paths in kind)
                for kind in zip(*filed, strict=True)
            )
        assert counts(mixed) == {path: pair for path, pair in expected.items() if any(pair)}


@pytest.mark.parametrize("indexed", [False, True])
def test_a_query_is_words_in_any_script_and_never_syntax(desk, indexed):
    texts = {
        "cafe": "Un CAFE\u0301 à Genève",
        "plain": "the cafe is NOT open",
        "beijing": "我在北京大学学习Python",
        "apart": "北方的京剧",
        "hebrew": "בְּרֵאשִׁית בָּרָא",
        "street": "Große Straße",
    }
    desk.submit(*({"id": id, "text": text} for id, text in texts.items()))
    desk.submit({"id": "xml", "title": "Ode", "text": "<poem>urn</poem>", "format": "xml"})
    if indexed:
        indexing.catch_up(desk.runtime, desk.name)
    expected = {
        "café": {"cafe"},
        "Cafe": {"cafe", "plain"},
        "geneve cafe": {"cafe"},
        'NOT "cafe* -open': {"plain"},
        "北京": {"beijing"},
        "京": {"beijing", "apart"},
        "python": {"beijing"},
        "בראשית": {"hebrew"},
        "STRASSE": {"street"},
        "ode urn": {"xml"},
        "poem": set(),
        "'; --%": set(),
    }
    assert {query: set(ids(desk, query=query)) for query in expected} == expected


def test_the_excerpt_marks_the_words_and_the_closest_text_comes_first(desk):
    desk.submit(
        {"id": "short", "text": "a comet"}, {"id": "long", "text": "dust " * 200 + "Comet!"}
    )
    short, long = page(desk, query="comet").documents
    assert (short.id, long.id) == ("short", "long")
    assert [long.excerpt.text[a:b] for a, b in long.excerpt.marks] == ["Comet"]


def test_metadata_matches_any_listed_value_of_every_field(desk):
    desk.submit(
        {"id": "a", "text": "x", "year": 2020, "tags": ["Red", "blue"], "by": {"name": "Ann"}},
        {"id": "b", "text": "x", "year": 2021.0, "draft": True, "caption": "a heron"},
    )
    assert ids(desk, metadata={"year": ["2020", 2021]}) == ["b", "a"]
    assert ids(desk, metadata={"tags": "red", "by.name": "ann"}) == ["a"]
    assert ids(desk, metadata={"draft": "true", "year": 2020}) == []
    indexing.catch_up(desk.runtime, desk.name)
    assert ids(desk, query="heron") == []
    desk.edit(edits.Set("", {"learn_from": ["caption"]}))
    assert ids(desk, query="heron") == ["b"]


def test_search_follows_new_replaced_and_deleted_documents_at_once(desk):
    desk.submit({"id": "a", "text": "heron"}, {"id": "b", "text": "heron"})
    indexing.catch_up(desk.runtime, desk.name)
    desk.submit({"id": "a", "text": "stork"}, {"id": "c", "text": "heron"})
    intake.delete(desk.runtime, desk.name, ["b"], ADMIN)
    assert (ids(desk, query="heron"), ids(desk, query="stork")) == (["c"], ["a"])


def test_the_background_removes_a_deleted_text_from_the_index_once_intake_pauses(desk):
    desk.submit({"id": "a", "text": "a secret"})
    indexing.catch_up(desk.runtime, desk.name)
    intake.delete(desk.runtime, desk.name, ["a"], ADMIN)
    index_upkeep.keep_up(desk.runtime)
    assert index_bytes(desk) > 0
    later = desk.runtime.now() + index_upkeep.QUIET_SECONDS * SECOND
    desk.runtime.now = lambda: later
    index_upkeep.keep_up(desk.runtime)
    assert index_bytes(desk) == 0


@pytest.mark.parametrize("flood", [False, True])
def test_steady_intake_delays_the_background_and_only_a_flood_stops_it(desk, flood, monkeypatch):
    monkeypatch.setattr(index_upkeep, "FLOOD_PER_SECOND", 10 if flood else 30)
    start, indexed = desk.runtime.now(), []
    for second in range(index_upkeep.PATIENCE_SECONDS + 1):
        desk.runtime.now = lambda second=second: start + second * SECOND
        desk.submit(*({"text": f"{second} {n}"} for n in range(20)))
        index_upkeep.keep_up(desk.runtime)
        indexed.append(index_bytes(desk) > 0)
    assert indexed == [False] * index_upkeep.PATIENCE_SECONDS + [not flood]


def test_another_process_continues_from_the_saved_indexes(desk):
    for start in (0, 5500):
        labels = [{"parity": "odd" if n % 2 else "even"} for n in range(start, start + 5500)]
        desk.submit(
            *(
                {"id": n, "text": f"n{n} m{n % 100}", "labels": x}
                for n, x in enumerate(labels, start)
            )
        )
    assert page(desk, query="m7").total == 110
    assert index_bytes(desk) > 0
    desk.judge("reject", "10907", "parity/odd")
    other = Desk(Runtime(desk.runtime.settings))
    assert counts(other, query="m7") == {"parity/odd": (109, 0)}
    assert ids(other, query="n10999") == ["10999"]
    other.runtime.close()


@pytest.mark.parametrize("order", ["newest", "oldest", "relevance", "surest", "doubtful"])
def test_paging_visits_each_document_once_while_more_arrive(mixed, order):
    before, seen, cursor = ids(mixed, query="the", order=order), [], None
    while True:
        current = page(mixed, query="the", order=order, limit=7, cursor=cursor)
        seen += [hit.id for hit in current.documents]
        mixed.submit({"id": f"late-{len(seen)}", "text": "the goal"})
        if not (cursor := current.next):
            break
    assert [id for id in seen if not id.startswith("late")] == before


def test_bad_filters_are_refused_with_the_cause(trained):
    with pytest.raises(NotFound, match="sport/tennis"):
        page(trained, categories=("topic/tennis",))
    with pytest.raises(BadInput, match="cursor"):
        page(trained, order="oldest", cursor=page(trained, limit=1).next)
    with pytest.raises(BadInput, match="0 to 1"):
        page(trained, min_confidence=80)
    with pytest.raises(TooLarge, match="similar"):
        page(trained, query="word " * 100)


def test_a_bulk_verdict_reaches_all_that_match_or_none(mixed):
    def harden(actor=ADMIN, **options):
        filter = Filter(categories=("topic/cooking",), filed="soft")
        arguments = mixed.runtime, mixed.name, filter, "topic/cooking", "harden", actor
        return browsing.judge_matching(*arguments, **options).applied

    with pytest.raises(Conflict, match="3 documents match now"):
        harden(expected=2)
    with pytest.raises(Forbidden):
        harden(Actor("guest", Role.READER))
    assert (harden(expected=3), harden()) == (3, 0)
    assert counts(mixed)["topic/cooking"] == (18, 0)


def test_type_ahead_finds_beginnings_of_names_other_names_and_paths(desk):
    paths = [*TOPICS, "sport/table tennis", "Économie", "体育/网球"]
    desk.submit({"text": "x", "labels": {"topic": paths, "place": "Tenerife"}})
    desk.edit(edits.Rename("topic/sport/football", "soccer"))

    def found(typed, **options):
        return [m.path for m in find_categories(desk.runtime, desk.name, typed, ADMIN, **options)]

    assert found("TEN", facet="topic") == ["topic/sport/tennis", "topic/sport/table tennis"]
    assert found("ten", limit=2) == ["topic/sport/tennis", "place/Tenerife"]
    assert found("foot") == found("sport/soc") == ["topic/sport/soccer"]
    assert (found("econ"), found("网"), found("ennis")) == (
        ["topic/Économie"],
        ["topic/体育/网球"],
        [],
    )


def test_browsing_over_http(mixed, http):
    asked = {"category": "topic/sport", "filed": "soft", "limit": 4}
    first = http.get("/browse", params=asked).json()
    second = http.get("/browse", params=asked | {"cursor": first["next"]}).json()
    assert (first["total"], len(second["documents"]), second["next"]) == (6, 2, None)
    assert http.get("/browse", params={"metadata": "year"}).status_code in (400, 422)
    found = http.get("/browse/categories", params={"query": "cook"}).json()["categories"]
    assert [match["path"] for match in found] == ["topic/cooking"]
    bulk = {"filter": {"filed": "soft"}, "path": "state/new", "verdict": "harden"}
    assert http.post("/browse/verdicts", json=bulk).json()["applied"] == 12
    mistyped = http.post("/browse/verdicts", json=bulk | {"filter": {"qeury": "goal"}})
    assert "qeury" in mistyped.json()["detail"]
