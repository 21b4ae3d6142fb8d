import json

import pytest
from typer.testing import CliRunner

from facetry.domain.errors import BadInput
from facetry_workers.cli.explain import app
from support.authors import essays, prose
from support.corpus import text

TENNIS = {"category": "topic/sport/tennis"}
VIEWS = {
    "": {},
    "/highlights": {},
    "/examples": {"feature": "racket"},
    "/chapters": {"words": 12},
}


def test_every_view_is_the_same_for_a_stored_and_a_posted_text(trained, http):
    document = {"id": "a/b", "text": text("sport/tennis", "new")}
    trained.submit(document)
    answers = {}
    for view, options in VIEWS.items():
        stored = http.get(f"/explain{view}", params=TENNIS | options | {"document": "a/b"})
        posted = http.post(f"/explain{view}", params=TENNIS | options, json=document)
        assert (stored.status_code, stored.json()) == (200, posted.json())
        answers[view] = stored.json()
    assert answers[""]["suggested"] and answers[""]["model"] == 1
    assert answers["/highlights"]["text"] == document["text"]
    assert answers["/examples"]["groups"][1]["total"] > 0
    assert [c["likeliest"] for c in answers["/chapters"]["chapters"]] == ["sport/tennis"] * 2
    stored = http.get("/explain/report", params={"document": "a/b", "words": 12})
    assert stored.headers["content-type"].startswith("text/html") and "Chapters" in stored.text
    assert stored.text == http.post("/explain/report?words=12", json=document).text


def test_bad_requests_get_problems(trained, http):
    def status(view="", **params):
        return http.get(f"/explain{view}", params={"document": "tennis-1"} | params).status_code

    assert status(category="topic/chess") == status(document="missing") == 404
    assert {status(limit=-1), status("/examples", feature="a b c"), status("/chapters")} <= {
        400,
        422,
    }
    assert status(limit=10**30) == status("/examples", feature="racket", limit=10**30) == 200
    assert http.get("/explain?document=x", headers={"Authorization": ""}).status_code == 401


def test_an_experiment_over_http_stores_nothing(desk, http):
    classes = {a: [{"text": prose(a, n)} for n in range(5)] for a in ("Ames", "Cole")}
    body = {"classes": classes, "test": {"text": prose("Cole", "new")}}
    assert http.post("/experiment", json=body).json()["category"] == "Cole"
    assert "The evidence for Cole" in http.post("/experiment/report", json=body).text
    assert "style_words" in http.post("/experiment", json=body | {"setup": {"style_words": 0}}).text
    assert desk.status().documents == 0


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("database_url", [None])
def test_the_command_explains_a_stored_a_typed_and_a_filed_text(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("FACETRY_DATA", str(tmp_path / "data"))
    (tmp_path / "note.txt").write_text(text("sport/tennis", 1))
    scores = {
        json.loads(run("explain", *source, "topic/cooking", "--json").stdout)["score"]
        for source in (
            ["tennis-1"],
            ["--text", text("sport/tennis", 1)],
            ["--file", tmp_path / "note.txt"],
        )
    }
    assert len(scores) == 1
    views = "--highlight", "--examples", "racket", "--words", 2, "--report", tmp_path / "r.html"
    shown = run("explain", "--text", "racket serve oven today", "topic/sport/tennis", *views).stdout
    for expected in "Under-represented", "Chapters", "+racket]", "[racket]", "Score":
        assert expected in shown
    assert "<svg" in (tmp_path / "r.html").read_text()
    assert run("explain").exit_code == run("explain", "a", "b", "--text", "c").exit_code == 2


def test_the_experiment_takes_classes_as_folders_files_or_labels(tmp_path):
    (tmp_path / "Ames").mkdir()
    for n in range(5):
        (tmp_path / "Ames" / f"{n}.txt").write_text(prose("Ames", n))
    (book := tmp_path / "book.txt").write_text(prose("Cole", 0, 1500))
    (test := tmp_path / "test.txt").write_text(prose("Cole", "new"))
    done = run("experiment", tmp_path / "Ames", f"Cole={book}", "--test", test, "--json")
    assert [json.loads(done.stdout)[key] for key in ("category", "others")] == ["Cole", "Ames"]

    (labelled := tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, essays())))
    command = "experiment", labelled, "--by-label", "author", "--test", tmp_path / "Ames"
    assert run(*command).stdout.count("high   Ames") == 5
    with pytest.raises(BadInput, match="--document"):
        run(*command, "--report", tmp_path / "r.html")
