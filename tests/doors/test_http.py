import pytest

from facetry.domain.limits import MAX_BATCH, MAX_TEXT_BYTES
from support.corpus import text
from support.desk import suggested


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", "Bearer é".encode()])
def test_no_route_but_health_answers_without_the_token(http, authorization):
    paths = http.get("http://testserver/openapi.json").json()["paths"]
    http.headers.update({b"Authorization": authorization})
    for path, operations in paths.items():
        url = "http://testserver" + path.replace("{", "").replace("}", "")
        for method in operations:
            response = http.request(method, url)
            assert response.status_code == (200 if path == "/healthz" else 401), (method, path)


def test_documents_are_stored_classified_read_and_deleted(http, trained):
    document = {"id": "wire/2027/1 ü", "text": text("cooking", 99)}
    (result,) = http.post("/documents", json=document).json()["results"]
    assert suggested(result) == ["topic/cooking"]
    assert http.get("/documents/wire%2F2027%2F1 ü").json().items() >= (document | result).items()
    assert http.delete("/documents/wire/2027/1 ü").status_code == 200
    assert http.get("/documents/wire/2027/1 ü").status_code == 404
    assert http.delete("/documents/wire/2027/1 ü").status_code == 404


def test_without_waiting_documents_are_stored_for_a_worker(http, trained):
    response = http.post("/documents?wait=false", json=[{"id": 1, "text": text("cooking", 99)}])
    assert (response.status_code, response.json()) == (202, {"accepted": ["1"]})
    assert http.get("/status").json()["pending"] == 1


def test_candidates_come_only_when_asked_for(http, trained):
    body = {"text": text("politics", 99)}
    assert "candidates" not in http.post("/suggest", json=body).json()["results"][0]
    candidates = http.post("/suggest?top=2", json=body).json()["results"][0]["candidates"]
    assert (len(candidates), candidates[0]["category"]) == (2, "politics")


def test_a_verdict_shows_in_the_stored_document(http, trained):
    verdict = {
        "document": "cooking-0",
        "facet": "Topic",
        "category": "COOKING",
        "verdict": "reject",
    }
    assert http.post("/verdicts", json=verdict).status_code == 200
    assert http.get("/documents/cooking-0").json()["rejected"] == {"topic": ["cooking"]}


@pytest.mark.parametrize(
    ("route", "body", "status", "named"),
    [
        ("/documents", b'[{"text": "x"}, {"id": 1}]', 400, "Document 2: `text` is missing"),
        ("/documents", b"{not json", 400, "not valid JSON"),
        ("/documents", b'{"text": "\xff"}', 400, "not valid JSON"),
        ("/documents", b"[" * 100_000, 413, "nested"),
        ("/documents", b"[" + b"{}," * MAX_BATCH + b"{}]", 413, "at most 10,000"),
        ("/documents", b'{"text": "' + b"x" * MAX_TEXT_BYTES + b'x"}', 413, "20 MB"),
        ("/suggest?top=-1", b'{"text": "x"}', 400, "`top`"),
        ("/verdicts", b'{"document": "a", "facet": "f", "category": "c"}', 400, "`verdict`"),
    ],
    ids=range(8),
)
def test_a_bad_request_names_its_cause_and_leaves_nothing(http, route, body, status, named):
    response = http.post(route, content=body)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == status
    assert named in response.json()["detail"]
    assert http.get("/status").json()["documents"] == 0


def test_text_at_the_limit_is_classified(http, trained):
    long = ((text("cooking") + " ") * 200_000)[:MAX_TEXT_BYTES]
    (result,) = http.post("/documents", json={"text": long}).json()["results"]
    assert suggested(result) == ["topic/cooking"]
