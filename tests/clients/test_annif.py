import io
from contextlib import suppress

import pytest
from annif_client import AnnifClient
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain import subjects
from facetry.domain.edits import Delete
from facetry.domain.errors import BadInput
from facetry.domain.schema import Category, Facet, Schema
from facetry.service.exchange import projects
from facetry.service.exchange.vocabularies import export_vocabulary
from facetry_workers.api import build_api
from support.corpus import news, text
from support.desk import Desk
from support.site import TOKEN

TOPIC = "/projects/default.topic"
PAGE = "https://catalogue.example.org"
SKOS = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:sport a skos:Concept ; skos:prefLabel "sport"@en, "urheilu"@fi .
:football a skos:Concept ; skos:broader :sport ; skos:notation "79.1" ;
    skos:prefLabel "football"@en, "jalkapallo"@fi .
:cooking a skos:Concept ; skos:prefLabel "cooking"@en .
"""


@pytest.fixture
def stranger(runtime):
    with TestClient(build_api(runtime), "http://testserver/v1") as client:
        yield client


@pytest.fixture
def v1(runtime):
    with TestClient(build_api(runtime), "http://testserver/v1") as client:
        client.auth = ("anyone", TOKEN)
        yield client


def suggest(client, topic="cooking", project=TOPIC, **form):
    answer = client.post(f"{project}/suggest", data={"text": text(topic, "new"), **form})
    assert answer.status_code == 200, answer.text
    return answer.json()["results"]


def offer(http, facet="topic", **settings):
    return http.patch("/projects", params={"facet": facet}, json=settings)


def test_every_facet_is_a_project_with_a_vocabulary(trained, v1):
    Desk(trained.runtime, "a.b").submit({"text": "x", "labels": {"c.d\\/e": ["y"]}})
    listed = {p["project_id"]: p for p in v1.get("/projects").json()["projects"]}
    assert {id: p["is_trained"] for id, p in listed.items()} == {
        "a.b.c.d\\/e": False,
        "default.topic": True,
    }
    assert listed["default.topic"]["modification_time"].endswith("Z")
    assert all(v1.get(f"/projects/{id.upper()}").json() == listed[id] for id in listed)
    assert [vocab["size"] for vocab in v1.get("/vocabs").json()["vocabs"]] == [1, 5]
    assert v1.get("/").json()["title"] == "Annif REST API"
    assert v1.post("/projects/a.b.c.d\\/e/suggest", data={"text": "x"}).status_code == 503
    assert "default.place" in v1.get("/projects/default.place").json()["detail"]


def test_results_are_the_candidates_of_one_facet_cut_by_limit_and_threshold(desk, v1):
    desk.submit(*(d | {"labels": d["labels"] | {"desk": d["id"][0]}} for d in news()))
    desk.train()
    results = suggest(v1, "sport/tennis")
    candidates = desk.suggest(text("sport/tennis", "new"), top=10)["candidates"]
    assert [(r["label"], r["score"]) for r in results] == [
        (c["category"], c["confidence"])
        for c in candidates
        if c["facet"] == "topic" and c["confidence"]
    ]
    assert results[0]["label"] == "sport/tennis" and results[0]["notation"] is None
    assert suggest(v1, "sport/tennis", limit=1, language="") == results[:1]
    assert suggest(v1, "sport/tennis", threshold=results[0]["score"]) == results[:1]
    assert suggest(v1, limit=0) == suggest(v1, text="") == suggest(v1, text=" ?! ") == []
    documents = [{"text": text("sport/tennis", "new"), "document_id": "a"}, {"text": ""}]
    assert v1.post(f"{TOPIC}/suggest-batch", json={"documents": documents}).json() == [
        {"results": results, "document_id": "a"},
        {"results": [], "document_id": None},
    ]


def test_a_made_up_uri_is_the_one_in_the_skos_export(trained, v1):
    uri, file = suggest(v1)[0]["uri"], io.BytesIO()
    export_vocabulary(trained.runtime, "DEFAULT", "topic", file, "nt")
    assert f'<{uri}> <http://www.w3.org/2004/02/skos/core#prefLabel> "cooking"' in (
        file.getvalue().decode()
    )


def test_a_made_up_uri_outlives_renaming_and_follows_a_merge():
    facet, scheme = Facet(1, "topic"), "https://facetry.invalid/default/1/"
    nodes = [facet, Category(2, 1, "new name"), Category(3, 1, "gone", merged_into=2)]
    schema = Schema([*nodes, Facet(4, "place"), Category(5, 4, "Oslo")])
    found = [subjects.with_uri(schema, facet, scheme, f"{scheme}{id}") for id in (2, 3, 5, 1, 9)]
    assert [category and category.id for category in found] == [2, 2, None, None, None]
    assert subjects.with_uri(schema, facet, scheme, "new name") is None


def test_the_id_of_a_deleted_facet_is_free_again(desk, http):
    desk.submit({"text": "x", "labels": {"old": ["a"], "new": ["b"]}})
    offer(http, "old", id="subjects").raise_for_status()
    desk.edit(Delete("old"))
    assert offer(http, "new", id="subjects").json()["id"] == "subjects"


def test_labels_come_in_the_language_asked_for(desk, http, v1):
    http.post("/vocabulary?facet=topic&name=v.ttl&language=en", content=SKOS).raise_for_status()
    desk.submit(*news(topics=("sport/football", "cooking")))
    desk.train()
    project = v1.get(TOPIC).json()
    assert (project["language"], project["vocab"]["languages"]) == ("en", ["en", "fi"])
    best = suggest(v1, "sport/football", language="FI")[0]
    assert (best["uri"], best["notation"]) == ("http://example.org/football", "79.1")
    assert best["label"] == "urheilu/jalkapallo"
    assert suggest(v1, "cooking", language="fi")[0]["label"] == "cooking"
    refused = v1.post(f"{TOPIC}/suggest", data={"text": "x", "language": "sv"})
    assert refused.status_code == 400 and "only in en, fi" in refused.json()["detail"]
    offer(http, language="fi")
    assert suggest(v1, "sport/football")[0]["label"] == "urheilu/jalkapallo"


def test_learn_stores_each_text_once_and_counts_what_it_left_out(trained, v1):
    known, unknown = {"uri": suggest(v1)[0]["uri"], "label": "ignored"}, {"uri": "urn:x"}
    before = trained.export()
    items = [
        {"text": "braised leeks", "subjects": [known, unknown]},
        {"text": "about nothing", "subjects": []},
        {"text": "only strangers", "subjects": [unknown]},
        {"text": "no subjects"},
        {"subjects": [known]},
    ]
    for _ in range(2):
        answer = v1.post(f"{TOPIC}/learn", json=items)
    assert (answer.status_code, answer.content) == (204, b"")
    assert answer.headers["Facetry-Omitted-Documents"] == "3"
    assert answer.headers["Facetry-Omitted-Subjects"] == "2"
    assert {d["text"]: d["labels"] for id, d in trained.export().items() if id not in before} == {
        "braised leeks": {"topic": ["cooking"]},
        "about nothing": {"topic": []},
    }


def test_bad_requests_are_refused_with_their_cause(trained, v1):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    cases = [
        ("suggest", {"data": {"limit": 3}}, 400, "text"),
        ("suggest", {"data": {"text": "x", "limit": -1}}, 400, "limit"),
        ("suggest", {"data": {"text": "x", "threshold": "nan"}}, 400, "threshold"),
        ("suggest", {"content": "text=%ff", "headers": form}, 400, "UTF-8"),
        ("suggest", {"content": "text=x" + "&y" * 2000, "headers": form}, 400, "1,000"),
        ("suggest", {"json": {"text": "x"}}, 415, "urlencoded"),
        ("suggest-batch", {"json": {"documents": [{"text": "x"}] * 33}}, 400, "32"),
        ("learn", {"json": [{"text": "x", "subjects": [{}]}]}, 400, "uri"),
        ("learn", {"content": "[]", "headers": {"Content-Type": "text/plain"}}, 415, "json"),
    ]
    for call, request, status, cause in cases:
        answer = v1.post(f"{TOPIC}/{call}", **request)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), request


def test_without_a_good_token_nothing_shows_which_projects_exist(trained, stranger):
    for header in (None, "Bearer wrong", "Basic eDp5", "Basic ?", "Basic /w==", "Digest x"):
        headers = {"Authorization": header} if header else {}
        answers = [stranger.get(path, headers=headers) for path in ("/", "/vocabs", "/projects")]
        for project in (TOPIC, "/projects/none"):
            answers.append(stranger.get(project, headers=headers))
            for call in ("suggest", "suggest-batch", "learn"):
                answers.append(stranger.post(f"{project}/{call}", headers=headers))
        assert {(a.status_code, a.headers["WWW-Authenticate"][:5]) for a in answers} == {
            (401, "Basic")
        }
    assert stranger.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).is_success


def test_people_see_their_own_collections_and_do_what_their_role_allows(
    trained, http, v1, token_for
):
    Desk(trained.runtime, "other").submit({"text": "x", "labels": {"topic": ["y"]}})
    for role, learning in (("reader", 403), ("contributor", 204), ("editor", 204)):
        token = token_for(role)
        v1.auth, http.headers["Authorization"] = ("", token), f"Bearer {token}"
        assert [p["project_id"] for p in v1.get("/projects").json()["projects"]] == [
            "default.topic"
        ]
        assert v1.get("/projects/other.topic").status_code == 404
        assert v1.post("/projects/other.topic/suggest", data={"text": "x"}).status_code == 404
        items = [{"text": "leeks", "subjects": suggest(v1, limit=1)}]
        assert v1.post(f"{TOPIC}/learn", json=items).status_code == learning
        assert offer(http, open=True).status_code == 403


def test_an_open_project_suggests_without_a_token_and_does_nothing_else(trained, http, stranger):
    offer(http, open=True)
    assert suggest(stranger)[0]["label"] == "cooking"
    assert stranger.post(f"{TOPIC}/suggest-batch", json={"documents": []}).json() == []
    assert stranger.post(f"{TOPIC}/learn", json=[]).status_code == 401
    assert stranger.get("/projects").status_code == stranger.get(TOPIC).status_code == 401
    assert stranger.post(f"{TOPIC}/suggest", data={"text": "ä" * 2**19}).is_success
    too_long = stranger.post(f"{TOPIC}/suggest", data={"text": "x" * 2**22})
    assert too_long.status_code == 413 and "4 MB" in too_long.json()["detail"]
    offer(http, open=False)
    assert stranger.post(f"{TOPIC}/suggest", data={"text": "x"}).status_code == 401


def test_only_named_origins_may_read_answers_and_refusals(trained, http, stranger):
    assert offer(http, open=True, origins=[f" {PAGE.upper()}:443/"]).json()["origins"] == [PAGE]
    for origin, allowed in ((PAGE, PAGE), (f"{PAGE}.example.net", None), ("null", None)):
        stranger.headers["Origin"] = origin
        answers = [
            stranger.options(f"{TOPIC}/suggest-batch"),
            stranger.post(f"{TOPIC}/suggest", data={"text": "x"}),
            stranger.post(f"{TOPIC}/suggest", data={"limit": "x"}),
            stranger.post(f"{TOPIC}/suggest-batch?limit=x", json={"documents": []}),
        ]
        assert [answer.status_code for answer in answers] == [204, 200, 400, 400]
        assert {a.headers.get("Access-Control-Allow-Origin") for a in answers} == {allowed}
    assert offer(http, origins=["*"]).status_code == 400
    assert offer(http, origins=[f"{PAGE}/search"]).status_code == 400


def test_a_project_takes_another_id_that_no_other_project_has(trained, http, v1):
    trained.submit({"text": "x", "labels": {"place": ["Oslo"]}})
    Desk(trained.runtime, "other").submit({"text": "x", "labels": {"topic": ["y"]}})
    assert offer(http, id="yso-en").json()["id"] == "yso-en"
    assert suggest(v1, project="/projects/yso-en") == suggest(v1)
    assert [p["id"] for p in http.get("/projects").json()] == ["yso-en", "default.place"]
    for taken in ("YSO-en", "default.topic", "other.later"):
        assert offer(http, "place", id=taken).status_code == 409
    assert offer(http, id="a b").status_code == 400
    assert offer(http, id=None).json()["id"] == "default.topic"
    assert v1.get("/projects/yso-en").status_code == 404


@given(st.text() | st.from_regex(r"https?://[a-zA-Z.*]{1,9}(:80|:443|:8443)?/?", fullmatch=True))
def test_an_origin_is_refused_or_takes_a_form_that_stays(typed):
    with suppress(BadInput):
        origin = projects._origin(typed)
        assert projects._origin(origin) == origin and origin.count("/") == 2
        assert origin.isascii() and "*" not in origin


def test_annifs_own_client_works_under_an_id_given_by_command(site):
    site.run("import", site.file(news()))
    site.run("train")
    assert site.json("annif", "set", "topic", "--id", "news", "--open", "--origin", PAGE)["open"]
    assert site.json("annif", "set", "topic", "--no-open", "--origin", "")["origins"] == []
    assert "with a token" in site.run("annif", "list")
    site.serve()
    client = AnnifClient(f"http://token:{TOKEN}@127.0.0.1:{site.port}/v1/")
    assert [project["project_id"] for project in client.projects] == ["news"]
    (best,) = client.suggest("news", text("politics", "new"), limit=1, threshold=0.1)
    assert best["label"] == "politics"
    assert client.suggest_batch("news", [{"text": text("politics", "new")}], limit=1) == [
        {"results": [best], "document_id": None}
    ]
    client.learn("news", [{"text": "a new decree", "subjects": [best]}])
    assert site.settle()["documents"] == len(news()) + 1
    with pytest.raises(ValueError, match="no project 'olds'"):
        client.get_project("olds")
