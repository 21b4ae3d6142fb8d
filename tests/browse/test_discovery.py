import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.content import Content
from facetry.domain.errors import BadInput, Conflict, Forbidden, NotFound
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN, Actor, Role
from facetry.insight.search import duplicates, postings
from facetry.insight.search.excerpts import excerpt
from facetry.insight.search.groups import clusters
from facetry.service import intake
from facetry.service.search import discovery, indexing, similarity
from facetry.text.tokens import fold, words
from support.corpus import WORDS, news, text
from support.desk import suggested

texts = st.text(st.sampled_from("ab É\u0301ß北京ก.\n\u05d0\u05b0") | st.characters(), max_size=30)


def ask(desk, function, *arguments, **options):
    return function(desk.runtime, desk.name, *arguments, ADMIN, **options)


def found(neighbours):
    return [neighbour.document.id for neighbour in neighbours]


def subjects(ids):
    return {id.split("-")[-2] for id in ids}


def prose(seed, length=100):
    return [f"w{n}" for n in random.Random(seed).choices(range(2000), k=length)]


@given(texts, texts)
def test_the_index_has_every_word_of_the_tokeniser_at_its_document(first, second):
    keys = postings.index([(0, first, ()), (1, second, ())])
    for place, written in enumerate((first, second)):
        held = set(postings.terms_of(keys[postings.places_of(keys) == place]).tolist())
        assert bool(held) == bool(words(written))
        assert set(postings.query_terms(written).tolist()) <= held
        for word in words(written):
            assert set(postings.hashed([word])[0].tolist()) <= held


@given(texts, texts)
def test_an_excerpt_is_its_pieces_and_is_no_longer_for_a_long_text(written, query):
    shown = excerpt(written * 50, query)
    assert "".join(piece for piece, _ in shown.pieces()) == shown.text
    assert len(shown.text) < 250


@given(st.lists(texts, max_size=4))
def test_a_signature_does_not_depend_on_the_texts_beside_it(written):
    together = duplicates.signatures(written).tolist()
    assert together == [duplicates.signatures([fold(one)])[0].tolist() for one in written]


@pytest.mark.parametrize("indexed", [False, True])
def test_similar_documents_need_no_model_and_leave_out_the_document_itself(desk, indexed):
    desk.submit(*news(labelled=False))
    if indexed:
        indexing.catch_up(desk.runtime, desk.name)
    near = ask(desk, similarity.similar, "cooking-0")
    assert subjects(found(near)) == {"cooking"}
    assert len(near) == 10 and "cooking-0" not in found(near)
    assert [n.similarity for n in near] == sorted((n.similarity for n in near), reverse=True)
    (best,) = ask(desk, similarity.similar, Content(text("politics", "3").upper()), limit=1)
    assert (best.document.id, best.similarity) == ("politics-3", 1)
    assert ask(desk, similarity.similar, Content("?!")) == []


def test_similar_documents_keep_to_a_filter_and_omit_the_deleted(desk):
    assert ask(desk, similarity.similar, Content("nothing is stored")) == []
    desk.submit(*news(3))
    indexing.catch_up(desk.runtime, desk.name)
    intake.delete(desk.runtime, desk.name, ["politics-0"], ADMIN)
    near = ask(desk, similarity.similar, "tennis-0", filter=Filter(categories=("topic/politics",)))
    assert sorted(found(near)) == ["politics-1", "politics-2"]
    with pytest.raises(NotFound):
        ask(desk, similarity.similar, "politics-0")


def test_near_duplicates_share_wording_and_not_merely_words(desk):
    original = prose("original")
    variants = {
        "original": original,
        "shouted": [word.upper() + "!" for word in original],
        "edited": [*original[:50], "changed", *original[51:]],
        "shuffled": sorted(original),
        "half": original[:60],
        "empty": ["…"],
        "also empty": ["?"],
    }
    variants |= {f"other {n}": prose(n) for n in range(200)}
    desk.submit(*({"id": id, "text": " ".join(parts)} for id, parts in variants.items()))
    assert found(ask(desk, similarity.duplicates_of, "original")) == ["shouted", "edited"]
    assert found(ask(desk, similarity.duplicates_of, "original", threshold=0.5))[2:] == ["half"]
    (group,) = ask(desk, similarity.duplicate_groups).groups
    assert (group.ids, group.similarity) == (["original", "shouted", "edited"], round(98 / 102, 4))
    with pytest.raises(BadInput, match="similar"):
        ask(desk, similarity.duplicate_groups, threshold=0.1)


def test_many_copies_make_one_group_from_no_more_pairs_than_copies():
    pairs = duplicates.likely_pairs(duplicates.signatures(["the same words"] * 5000), 0.8)
    assert len(pairs) == 4999
    assert [len(group) for group in duplicates.linked(pairs)] == [5000]


def test_a_collection_without_a_schema_falls_into_its_subjects(desk):
    desk.submit(*news(30, WORDS, labelled=False))
    groups = ask(desk, discovery.propose_groups, Filter()).groups
    assert sorted((len(subjects(group.ids)), group.size) for group in groups) == [(1, 30)] * 5
    for group in groups:
        assert any(set(group.terms[:5]) <= set(known.split()) for known in WORDS.values())
    assert len(ask(desk, discovery.propose_groups, Filter(), groups=2).groups) == 2


def test_an_accepted_group_of_unfiled_documents_becomes_a_category_that_is_learned(trained):
    trained.submit(*news(20, ["astronomy"], labelled=False))
    grouping = ask(trained, discovery.propose_groups, Filter(unfiled=("topic",)))
    assert len(grouping.groups) == 1
    examples = [example.id for example in grouping.groups[0].examples]
    assert subjects(examples) == {"astronomy"}
    ask(trained, discovery.accept_group, "topic/space", examples)
    trained.train()
    assert suggested(trained.suggest(text("astronomy", "unseen"))) == ["topic/space"]


def test_a_broad_category_is_divided(desk):
    sport = [d | {"labels": {"topic": "sport"}} for d in news(20, list(WORDS)[:2])]
    desk.submit(*sport, *news(20, ["cooking"]))
    groups = ask(desk, discovery.propose_groups, Filter(categories=("topic/sport",))).groups
    assert sorted(map(sorted, (subjects(g.ids) for g in groups))) == [["football"], ["tennis"]]


def test_a_refused_acceptance_changes_nothing(trained):
    before = trained.export(), trained.schema.paths
    with pytest.raises(NotFound, match="gone"):
        ask(trained, discovery.accept_group, "topic/new", ["tennis-0", "gone"])
    with pytest.raises(Conflict, match="already exists"):
        ask(trained, discovery.accept_group, "topic/cooking", ["tennis-0"])
    with pytest.raises(Forbidden):
        contributor = Actor("guest", Role.CONTRIBUTOR)
        discovery.accept_group(trained.runtime, "default", "topic/new", ["tennis-0"], contributor)
    assert (trained.export(), trained.schema.paths) == before


def test_terms_are_spelled_as_people_wrote_them():
    written = [f"{start} {n}" for n, start in enumerate(("NASA Straße", "北京，大学") * 8)]
    assert sorted(sorted(cluster.terms)[:2] for cluster in clusters(written)) == [
        ["NASA", "Straße"],
        ["北京", "大学"],
    ]


def test_a_footer_does_not_name_a_group():
    footer = " kindly sent using my trusty portable phone"
    written = [text(topic, n) + footer * (topic == "cooking") for topic in WORDS for n in range(20)]
    (cooking,) = (cluster for cluster in clusters(written) if 60 in cluster.members)
    assert set(cooking.terms[:3]) <= set(WORDS["cooking"].split())


@pytest.mark.parametrize("written", [[], ["one"], ["", "", ""], ["same text"] * 9, list("abcd")])
def test_texts_without_structure_form_no_groups(written):
    assert clusters(written) == []


def test_discovery_over_http(desk, http):
    desk.submit(*news(labelled=False), {"id": "a/<b>", "text": text("cooking", "0")})
    pasted = http.post("/similar?limit=2", json={"text": "oven flour"}).json()["neighbours"]
    assert len(pasted) == 2
    (copy,) = http.post("/duplicates", json="a/<b>").json()["neighbours"]
    assert copy["document"]["id"] == "cooking-0"
    assert [g["ids"] for g in http.get("/duplicates").json()["groups"]] == [["cooking-0", "a/<b>"]]
    assert http.post("/similar", json="missing").status_code == 404
    examples = [hit["id"] for hit in http.get("/groups").json()["groups"][0]["examples"]]
    accepted = http.post("/groups", json={"path": "topic/first", "examples": examples})
    assert accepted.json()["applied"] == len(examples)
    assert desk.get(examples[0])["labels"] == {"topic": ["first"]}
    report = http.get("/groups", params={"format": "html"}).text
    assert "a/&lt;b&gt;" in report and "<mark>" in report


def test_comparing_stored_and_pasted_documents_over_http(desk, http):
    desk.submit({"id": "a", "text": "red sky"})
    body = ["a", {"id": "b", "text": "red sea"}, {"id": "a", "text": "Red sky!"}]
    compared = http.post("/compare?idf=false", json=body).json()
    assert (compared["ids"], compared["similarity"][0]) == (["a", "b", "a #3"], [1, 0.5, 1])
    assert "<svg" in http.post("/compare?format=html", json=body).text
    assert "at least two" in http.post("/compare", json=["a"]).json()["detail"]
    assert "60 s" in http.post("/compare?time_limit_seconds=999", json=body).json()["detail"]
    assert http.post("/compare", json=["a", "missing"]).status_code == 404
