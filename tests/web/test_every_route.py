"""What holds for every route, in a collection whose every name and text tries to be markup."""

import json

import pytest
from lxml import html

from facetry.domain.edits import Add, Describe
from facetry.domain.people import Actor, Role
from facetry.service.running import dead_letters
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.api import build_api
from support.corpus import news, text
from support.desk import Desk
from support.site import TOKEN
from support.web import Visitor, token_for

EVIL = """"'><evil onload=x>{{7*7}}"""
FACET, ID = f"topic{EVIL}", f"a/b?c#{EVIL}"
PATH = f"{FACET}/tennis{EVIL}"
FILE = [("file", (f"{EVIL}.txt", text("cooking") + EVIL))]
SINCE = "2100-01-01T00:00:00Z"
ROLES = ("reader", "contributor", "editor", "admin", "installation")

ROUTES = {
    "GET ": ("reader", {}),
    "GET pulse": ("reader", {}),
    "GET categories": ("reader", {"q": "tennis", "create": 1}),
    "GET start": ("reader", {}),
    "GET first-suggestions": ("reader", {}),
    "GET discover": ("reader", {"unfiled": EVIL}),
    "GET groups": ("reader", {}),
    "GET explore": ("reader", {"q": EVIL[:7], "category": PATH, "where": f"{EVIL}=evil"}),
    "GET explore-counts": ("reader", {}),
    "GET review": ("contributor", {"path": PATH}),
    "GET review-progress": ("contributor", {}),
    "GET contribute": ("reader", {}),
    "GET document": ("reader", {"id": ID}),
    "GET filing": ("reader", {"id": ID, "full": 1}),
    "GET history": ("reader", {"id": ID}),
    "GET similar": ("reader", {"id": "tennis-1"}),
    "GET why": ("reader", {"id": ID, "path": PATH, "against": f"{FACET}/cooking{EVIL}"}),
    "GET examples": ("reader", {"id": ID, "path": PATH, "feature": "evil"}),
    "GET chapters": ("reader", {"id": ID, "path": PATH, "words": 10}),
    "GET schema": ("reader", {"path": PATH}),
    "GET branches": ("reader", {"below": FACET}),
    "GET preview-reversal": ("editor", {"direction": "undo"}),
    "GET preview-proposal": ("editor", {"number": 1}),
    "GET reclassification": ("reader", {}),
    "GET quality": ("reader", {}),
    "GET scores": ("reader", {"ranking": "weakest"}),
    "GET tradeoff": ("reader", {"path": PATH}),
    "GET compare": ("reader", {"id": ID}),
    "GET compare-choices": ("reader", {"q": "evil"}),
    "GET operations": ("reader", {}),
    "GET activity": ("reader", {}),
    "GET tokens": ("reader", {}),
    "GET queues": ("installation", {}),
    "GET dead-letters": ("installation", {}),
    "POST suggest": ("reader", {"text": text("sport/tennis")}),
    "POST compare": ("reader", {"id": [ID, "tennis-1"], "files": FILE}),
    "POST questions": ("contributor", {"path": FACET}),
    "POST curve": ("editor", {}),
    "POST preview": ("contributor", {"edit": "rename", "path": PATH, "name": EVIL}),
    "POST upload": ("contributor", {"files": FILE, "dry_run": "true"}),
    "POST contribute": ("contributor", {"title": EVIL, "text": EVIL, "chosen": PATH}),
    "POST verdict": ("contributor", {"id": ID, "harden": PATH}),
    "POST withdraw": ("contributor", {"id": ID}),
    "POST answer": ("contributor", {"id": ID, "chosen": PATH}),
    "POST unanswer": ("contributor", {"id": ID, "proposal": 1}),
    "POST bulk": ("contributor", {"id": ID, "path": PATH, "kind": "harden"}),
    "POST bulk-undo": ("contributor", {"since": SINCE, "verdicts": 0}),
    "POST edit": ("contributor", {"edit": json.dumps({"edit": "add", "path": f"{PATH}/{EVIL}"})}),
    "POST accept": ("editor", {"number": 1}),
    "POST decline": ("editor", {"number": 2, "reason": EVIL}),
    "POST add-categories": ("editor", {"facet": FACET, "names": EVIL}),
    "POST reverse": ("editor", {"direction": "undo"}),
    "POST vocabulary": ("editor", {"facet": EVIL, "files": [("file", ("a.csv", "path\nfirst"))]}),
    "POST reclassification": ("editor", {}),
    "POST roll-back": ("editor", {"version": 1}),
    "POST release": ("editor", {}),
    "POST delete-document": ("editor", {"id": "cooking-0"}),
    "POST set-role": ("admin", {"person": EVIL, "role": "reader"}),
    "POST create-token": ("admin", {"person": EVIL, "note": EVIL}),
    "POST revoke-token": ("admin", {"number": 1}),
    "POST remove-person": ("admin", {"person": "leaver"}),
    "POST retry-letters": ("installation", {"all": "true"}),
    "POST drop-letters": ("installation", {"id": "1"}),
    "POST collections": ("installation", {"name": EVIL}),
}
OPEN = {"GET sign-in", "POST sign-in", "POST sign-out"}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    runtime = Runtime(Settings(tmp_path_factory.mktemp("web"), admin_token=TOKEN))
    desk, documents = Desk(runtime), news(8)
    for document in documents:
        topic = document["labels"]["topic"][0].split("/")[-1]
        document |= {"title": EVIL, "labels": {FACET: [topic + EVIL]}, "metadata": {EVIL: "evil"}}
    unlabelled = {"id": ID, "title": EVIL, "text": f"{text('sport/tennis', 99)} {EVIL}"}
    desk.submit(
        *documents, unlabelled | {"metadata": {EVIL: EVIL}}, *news(2, labelled=False, prefix="x")
    )
    desk.edit(Describe(PATH, EVIL))
    desk.judge("reject", ID, f"{FACET}/politics{EVIL}", Actor(EVIL, Role.CONTRIBUTOR))
    for name in ("first", "second"):
        desk.edit(Add(f"{FACET}/{name}{EVIL}"), Actor(EVIL, Role.CONTRIBUTOR))
    desk.train()
    dead_letters.keep(runtime, {"stream": EVIL, "error": EVIL, EVIL: EVIL})
    token_for(runtime, "reader", EVIL)
    token_for(runtime, "reader", "leaver")
    api = build_api(runtime)
    visitors = {role: Visitor(api, token_for(runtime, role).token) for role in ROLES[:-1]}
    yield api, visitors | {"installation": Visitor(api, TOKEN), "stranger": Visitor(api)}
    runtime.close()


def call(visitor, route, **changes):
    method, page = route.split(" ")
    return getattr(visitor, method.lower())(page, **ROUTES[route][1] | changes)


def test_the_table_above_has_every_route(world):
    (web,) = (route.app for route in world[0].routes if getattr(route, "path", "") == "/app")
    routes = [route for route in web.routes if hasattr(route, "methods")]
    assert {f"{min(r.methods)} {r.path[1:]}" for r in routes} == ROUTES.keys() | OPEN


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_needs_its_role_and_keeps_text_as_text(world, route):
    visitors, role = world[1], ROUTES[route][0]
    refusal = call(visitors["stranger"], route)
    assert refusal.status_code == 401 or refusal.headers["location"].startswith("/app/sign-in")
    for lesser in ROLES[: ROLES.index(role)]:
        assert call(visitors[lesser], route).status_code in (403, 404), lesser
    if route.startswith("POST"):
        for forged in ("", visitors["stranger"].csrf):
            assert "another site" in call(visitors[role], route, csrf=forged).text
    response = call(visitors[role], route)
    assert response.status_code in (200, 204, 303), response.text
    assert_safe(response)
    if response.status_code == 303:
        address = response.headers["location"].removeprefix("/app")
        assert_safe(visitors[role].client.get(address, follow_redirects=True))


@pytest.mark.parametrize("route", ROUTES)
def test_nonsense_in_any_field_is_never_a_fault_of_the_server(world, route):
    for field in sorted(ROUTES[route][1].keys() - {"files"}):
        for nonsense in (EVIL, "", "\0", "9" * 30, "//"):
            response = call(world[1]["installation"], route, **{field: nonsense})
            assert response.status_code < 500
            assert_safe(response)


@pytest.mark.parametrize("name", [EVIL + "2", "a\x01", "x" * 1000])
def test_a_collection_that_cannot_be_opened_is_refused_on_a_safe_page(world, name):
    refusal = world[1]["installation"].get("explore", collection=name)
    assert refusal.is_client_error
    assert_safe(refusal)


def assert_safe(response):
    assert "default-src 'none'" in (policy := response.headers["content-security-policy"])
    assert "unsafe" not in policy
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["referrer-policy"] == "same-origin"
    if "html" in response.headers.get("content-type", ""):
        page = html.fromstring(f"<div>{response.text}</div>")
        assert not page.xpath("//evil | //style | //script[not(@src)] | //@style")
        assert not page.xpath("//@*[starts-with(name(), 'on')]")
        assert all(url.startswith(("/app/", "#")) for url in page.xpath("//@href | //@src"))


def test_the_web_app_is_not_part_of_the_api(world):
    client = world[1]["installation"].client
    assert client.get("http://testserver/api/me").status_code == 401
    described = client.get(
        "http://testserver/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}
    )
    assert not [path for path in described.json()["paths"] if path == "/" or "/app" in path]
