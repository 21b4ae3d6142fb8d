import re

import pytest

from support.desk import Desk

ROOT = "http://testserver/api"
ADD = {"edit": "add", "path": "topic/new"}


def bearer(response):
    return {"Authorization": f"Bearer {response.json()['token']}"}


def test_each_role_may_do_what_the_one_before_it_may_and_more(http, person):
    http.post("/documents", json={"id": "a", "text": "x", "labels": {"topic": "old"}})
    statuses = {}
    for role in ("reader", "contributor", "editor"):
        headers = person(role + "-1", role)
        statuses[role] = [
            http.get("/schema", headers=headers).status_code,
            http.post("/documents", json={"text": role}, headers=headers).status_code,
            http.post("/schema/edits", json=ADD, headers=headers).status_code,
            http.post("/schema/undo", headers=headers).status_code,
            http.post("/tokens", json={"person": role + "-1"}, headers=headers).status_code,
        ]
    assert statuses == {
        "reader": [200, 403, 403, 403, 403],
        "contributor": [200, 200, 202, 403, 403],
        "editor": [200, 200, 200, 200, 403],
    }


def test_no_route_tells_a_stranger_whether_a_collection_exists(http, person, runtime):
    Desk(runtime, "secret").submit({"id": "1", "text": "x"})
    headers = person("ann", "admin")
    paths = http.get("http://testserver/openapi.json").json()["paths"]
    routes = [(m, p) for p in paths if "{collection}" in p for m in paths[p]]
    assert len(routes) > 20
    for method, path in routes:
        answers = set()
        for name in ("secret", "absent"):
            url = re.sub(r"{.*?}", "1", path.replace("{collection}", name))
            answer = http.request(method, f"http://testserver{url}", headers=headers)
            answers.add((answer.status_code, answer.text.replace(name, "")))
        assert [status for status, _ in answers] == [403], path
    assert [collection.name for collection in runtime.all_collections()] == ["default", "secret"]


def test_a_token_is_stored_hashed_and_stops_working_when_revoked(http, person, runtime):
    headers = person("ann", "reader")
    with runtime.database.read() as conn:
        stored = str(conn.exec_driver_sql("SELECT * FROM tokens").all())
    assert "ann" in stored and headers["Authorization"][-20:] not in stored
    (token,) = http.get("/tokens", headers=headers).json()["tokens"]
    assert "token" not in token
    other = person("bob", "editor")
    assert http.delete(f"/tokens/{token['number']}", headers=other).status_code == 404
    assert http.delete(f"/tokens/{token['number']}", headers=headers).status_code == 204
    assert http.get("/status", headers=headers).status_code == 401


def test_a_collections_admin_cannot_gain_a_persons_rights_elsewhere(http, person):
    http.post(f"{ROOT}/collections/other/people", json={"name": "Bob", "role": "editor"})
    admin = person("ann", "admin")
    http.post("/people", json={"name": " bob", "role": "reader"}, headers=admin)
    local = bearer(http.post("/tokens", json={"person": "BOB"}, headers=admin))
    assert http.get(f"{ROOT}/collections/other/status", headers=local).status_code == 403
    wide = {"person": "bob", "everywhere": True}
    assert http.post("/tokens", json=wide, headers=admin).status_code == 403
    assert http.get(f"{ROOT}/me", headers=bearer(http.post("/tokens", json=wide))).json() == {
        "name": "Bob",
        "installation_admin": False,
        "collections": [
            {"collection": "default", "role": "reader"},
            {"collection": "other", "role": "editor"},
        ],
    }
    assert len(http.get(f"{ROOT}/me", headers=local).json()["collections"]) == 1
    assert http.get(f"{ROOT}/me").json()["installation_admin"]


def test_a_removed_persons_token_stays_dead_when_they_are_added_again(http, person):
    old = person("a/b", "editor")
    assert http.delete("/people/a/b").status_code == 204
    assert http.get("/people").json() == {"people": []}
    person("a/b", "reader")
    assert http.get("/status", headers=old).status_code == 401


@pytest.mark.parametrize("member", [("Queue", "reader"), ("ann", "guest"), ("", "reader")])
def test_reserved_names_and_unknown_roles_are_refused(http, member):
    assert http.post("/people", json={"name": member[0], "role": member[1]}).status_code == 400


def test_a_contributor_replaces_only_their_own_text_until_others_label_it(http, person):
    ann, bob = person("ann", "contributor"), person("bob", "contributor")
    http.post("/schema/edits", json=ADD)

    def send(text, headers=None, id="a"):
        return http.post("/documents", json={"id": id, "text": text}, headers=headers).status_code

    assert [send("one", ann), send("one", bob), send("two", bob)] == [200, 200, 403]
    assert send("two", ann) == 200
    verdict = {"document": "a", "facet": "topic", "category": "new", "verdict": "harden"}
    http.post("/verdicts", json=verdict, headers=bob)
    assert send("three", ann) == 403
    assert http.get("/documents/a").json()["text"] == "two"
    assert [send("mine", ann, "b"), send("edited", id="b"), send("mine", ann, "b")] == [
        200,
        200,
        403,
    ]


def test_a_contributors_copy_leaves_other_peoples_labels_and_metadata_alone(http, person):
    http.post("/schema/edits", json={"edit": "add", "path": "place/Rome"})
    http.post("/documents", json={"id": "a", "text": "x", "labels": {"topic": "old"}, "by": "wire"})
    copy = {"id": "a", "text": "x", "labels": {"topic": [], "place": "Rome"}, "revision": 99}
    (result,) = http.post("/documents", json=copy, headers=person("ann", "contributor")).json()[
        "results"
    ]
    stored = http.get("/documents/a").json()
    assert "Give verdicts" in result["warnings"][0]
    assert stored["labels"] == {"topic": ["old"], "place": ["Rome"]}
    assert stored["metadata"] == {"by": "wire"} and "revision" not in stored
