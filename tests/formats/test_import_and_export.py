import csv
import io
import json
import re
import zipfile

import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from facetry.domain.errors import BadInput
from facetry.domain.people import ADMIN
from facetry.formats.spreadsheets import Column, write_table
from facetry.service.collaboration.edits import undo
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.cli import build_app

WORDS = {"sport": "match goal team coach", "food": "bread soup oven cheese"}
LABELLED = "id,text,topic\n" + "".join(
    f"{topic}{n},{words} {words.split()[n % 4]} day{n},{topic}\n"
    for topic, words in WORDS.items()
    for n in range(12)
)
FORMULAS = ["=1+1", "+SUM(A1)", "-A1", "@SUM(1)", "a;=1+1", "'=x", "{=A1}", "<r>&</r>"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACETRY_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("FACETRY_DATABASE_URL", raising=False)
    app = build_app()

    def run(command, given=None, status=0):
        result = CliRunner().invoke(app, command.split(), input=given, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def stored(run, collection="default"):
    lines = run(f"export -c {collection}").stdout.splitlines()
    return {document["id"]: document for document in map(json.loads, lines)}


def rows_of(path):
    if path.suffix == ".xlsx":
        header, *rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        return [dict(zip(header, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def correct(path, id, cells):
    rows = [row | cells if row["id"] == id else row for row in rows_of(path)]
    with path.open("wb") as file:
        write_table(({Column(k): v for k, v in row.items()} for row in rows), file, path.suffix[1:])


def test_a_dry_run_shows_the_reading_and_stores_nothing(run):
    shown = run("import - --dry-run", LABELLED).stdout
    assert "labels in topic: 'topic'" in shown
    assert "Would import 24 documents; 2 new categories." in shown
    assert stored(run) == {}
    assert json.loads(run("schema show --json").stdout) == {"facets": {}}


def test_a_bad_row_stores_nothing_unless_it_is_skipped_and_counted(run):
    table = "id,text\n1,a\n2,b,c\nTotal,\n"
    with pytest.raises(BadInput, match="standard input:3: The row has 3 cells"):
        run("import -", table)
    assert stored(run) == {}
    report = json.loads(run("import - --skip-bad --json", table).stdout)
    assert (report["documents"], report["skipped"], report["empty"]) == (1, 1, 1)


def test_repeated_rows_pool_their_labels_and_are_reported(run):
    table = "id,text,topic\n1,a,x\n2,b,x\n1,a,y\n1,,z\n2,c,y\n"
    report = json.loads(run("import - --json", table).stdout)
    assert (report["documents"], report["merged"]) == (2, 3)
    assert report["duplicates"][0].startswith("standard input:4 repeats standard input:2")
    assert "another text" in report["duplicates"][2]
    assert [(d["text"], d["labels"]["topic"]) for d in stored(run).values()] == [
        ("a", ["x", "y", "z"]),
        ("c", ["y"]),
    ]


def test_a_column_named_after_a_facet_holds_its_labels(run):
    run("import - --facet-column place", "id,text,place\n1,a,Rome\n")
    run("import -", "id,text,Place\n2,b,Oslo\n")
    assert stored(run)["2"]["labels"] == {"place": ["Oslo"]}


def test_a_uri_that_no_vocabulary_explains_yields_to_the_name_beside_it(run):
    run("import -", '{"text": "a", "subjects": [{"uri": "http://e.org/1", "label": "swords"}]}')
    assert [d["labels"] for d in stored(run).values()] == [{"subject": ["swords"]}]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_suggesting_for_a_table_keeps_its_rows_and_columns(run, tmp_path, name):
    run("import -", LABELLED)
    run("train")
    run(
        f"suggest - -o {name}", "ref,text,labels\n007,soup bread,a//b\n8,,\n9,?!,\n007,goal team,\n"
    )
    rows = rows_of(tmp_path / name)
    assert [(row["ref"], row["suggested.topic"]) for row in rows] == [
        ("007", "food"),
        ("8", ""),
        ("9", ""),
        ("007", "sport"),
    ]
    assert 0.5 < float(rows[0]["confidence.topic"]) <= 1
    assert [bool(row["abstained.topic"]) for row in rows] == [False, True, True, False]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_corrected_export_changes_only_what_was_corrected(run, tmp_path, name):
    run("import -", LABELLED + "new,soup bread,\nother,goal team,\n")
    run("train")
    before = stored(run)
    assert before["new"]["suggestions"]
    run(f"export -o {name}")
    correct(tmp_path / name, "sport0", {"labels.topic": "food"})
    correct(tmp_path / name, "other", {"labels.topic": "(none)"})
    run(f"import {name}")
    labels = {id: document["labels"] for id, document in before.items()}
    labels |= {"sport0": {"topic": ["food"]}, "other": {"topic": []}}
    assert {id: document["labels"] for id, document in stored(run).items()} == labels
    run(f"import {name} --accept-suggestions")
    labels["new"] = {"topic": ["food"]}
    assert {id: document["labels"] for id, document in stored(run).items()} == labels


def test_a_verdict_outranks_a_correction_and_the_import_says_so(run, tmp_path):
    run("import -", "id,text\n1,a\n")
    run("verdict harden 1 topic/x")
    run("export -o out.csv")
    assert "verdict" not in run("import out.csv").stderr
    correct(tmp_path / "out.csv", "1", {"labels.topic": "y"})
    assert "--overrule" in run("import out.csv").stderr
    assert "x" in stored(run)["1"]["labels"]["topic"]
    run("import out.csv --overrule")
    assert stored(run)["1"]["labels"] == {"topic": ["y"]}


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.tsv", "out.xlsx"])
def test_every_export_restores_its_documents(run, name):
    documents = [
        {
            "id": "007",
            "title": "T",
            "text": "é 😀 " * 20_000 + "x",
            "labels": {"t": ["a|b", "C++"]},
        },
        {"id": "b", "text": "<a>b</a>", "format": "xml", "labels": {"t": []}, "revision": 3},
        {
            "id": "c",
            "text": "c",
            "labels": {"t": [r"R&D \/ EU"]},
            "partial": ["t"],
            "n": 1,
            "s": "x",
        },
        {"id": "d", "text": "two\nlines", "rejected": {"t": ["C++"]}, "language": "en"},
        *({"id": text, "text": text, "labels": {"u": [text[:2]]}} for text in FORMULAS),
    ]
    run("import -", "\n".join(map(json.dumps, documents)))
    run("verdict harden d t/a|b")
    run(f"export -o {name}")
    run(f"import {name} -c copy")
    assert stored(run, "copy") == stored(run)


def test_no_exported_cell_can_run_as_a_formula(run, tmp_path):
    run("import -", "\n".join(json.dumps({"id": f, "text": f, f: f}) for f in FORMULAS))
    run("export -o out.csv")
    for delimiter in ",;":
        cells = csv.reader(io.StringIO((tmp_path / "out.csv").read_text()), delimiter=delimiter)
        assert [cell for row in cells for cell in row if cell.startswith(tuple("=+-@"))] == []
    run("export -o out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert not re.search(b"<f[ >]", book.read("xl/worksheets/sheet1.xml"))
    assert [row["text"].strip() for row in rows_of(tmp_path / "out.xlsx")] == FORMULAS


def test_suggesting_for_documents_gives_a_table_of_them(run, tmp_path):
    run(
        "suggest - --text b -o out.csv", '{"id": 1, "text": "a", "desk": "x", "labels": {"t": "y"}}'
    )
    rows = rows_of(tmp_path / "out.csv")
    assert rows[0] == {"id": "1", "text": "a", "metadata.desk": "x"}
    assert rows[1]["text"] == "b"


def test_a_failed_run_leaves_the_earlier_output(run, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(BadInput):
        run("suggest - -o out.csv", '{"text": "a"}\n{"text"')
    assert [p.read_text() for p in tmp_path.glob("*.csv")] == ["earlier"]
    run("suggest - -o out.doc", status=2)


def test_labels_follow_a_vocabulary_through_an_edition_and_its_undoing(run):
    first = "uri,name,code\nhttp://e.org/1,rackets,01\nhttp://e.org/2,tennis,02\n"
    second = "uri,name,replaced_by\nhttp://e.org/1,rackets,tennis\nhttp://e.org/2,tennis,\n"
    run("schema import - --facet topic", first)
    assert "closed" in run("import -", "id,text,topic\n1,a,01\n2,b,golf\n").stderr
    assert "1 merged" in run("schema import - --facet topic --dry-run", second).stderr
    assert stored(run)["1"]["labels"] == {"topic": ["rackets"]}
    run("schema import - --facet topic", second)
    assert stored(run)["1"]["labels"] == {"topic": ["tennis"]}
    assert "dct:isReplacedBy <http://e.org/2>" in run("schema export").stdout
    undo(Runtime(Settings.from_environment()), "default", ADMIN)
    assert stored(run)["1"]["labels"] == {"topic": ["rackets"]}


def test_files_go_in_and_out_over_http(http):
    assert http.post("/import", content=LABELLED, headers={"Authorization": ""}).status_code == 401
    loaded = http.post("/vocabulary?facet=desk&name=v.txt", content="sport\nfood\n")
    assert loaded.json()["added"] == 2
    assert http.post("/import?facet_column=desk=topic", content=LABELLED).json()["documents"] == 24
    assert http.post("/import", files={"file": ("a.md", "# Tea")}).json()["documents"] == 1
    refused = http.post("/import?name=a.csv", content="id,text\n1,a,b\n")
    assert refused.is_client_error
    assert "a.csv:2" in refused.json()["detail"]
    exported = list(csv.DictReader(io.StringIO(http.get("/export?format=csv").text[1:])))
    assert (exported[0]["labels.desk"], exported[-1]["id"]) == ("sport", "a.md")
    answered = http.post("/suggest/file?output=csv", content="ref,text\n007,soup\n")
    assert answered.text.splitlines()[1].startswith("007,soup,")
    assert '"food"' in http.get("/vocabulary?facet=desk").text
    assert http.get("/vocabulary?facet=none").status_code == 404


def test_a_verdict_that_a_corrected_export_brings_along_is_named_too(run, tmp_path):
    run("import -", "id,text\n1,a\n")
    run("verdict harden 1 topic/x")
    run("export -o out.csv")
    correct(tmp_path / "out.csv", "1", {"labels.topic": "y"})
    assert "verdict on topic/x stands" in run("import out.csv -c copy").stderr


def test_a_mistyped_facet_in_partial_is_named(run):
    line = '{"text": "a", "labels": {"topic": "x"}, "partial": ["%s"]}'
    assert "`partial` names 'topik'" in run("import - --dry-run", line % "topik").stdout
    assert "`partial` names 'topik'" in run("import -", line % "topik").stderr
    assert "partial" not in run("import -", line % "Topic").stderr


def test_importing_again_brings_no_deleted_category_back_and_a_dry_run_knows_it(run):
    run("import -", LABELLED)
    run("schema delete topic/food")
    assert "new categories" not in run("import - --dry-run", LABELLED).stdout
    run("import -", LABELLED)
    assert json.loads(run("schema show --json").stdout) == {"facets": {"topic": ["sport"]}}


def undo_as_previewed(run):
    version = json.loads(run("schema undo --preview --json").stdout)["version"]
    run(f"schema undo --if-version {version}")


@pytest.mark.parametrize("header", ["path", "path,uri"])
@pytest.mark.parametrize("earlier", [[], ["sport"]])
def test_verdicts_return_when_an_undone_edition_is_loaded_again(run, header, earlier):
    def load(*paths):
        rows = (path if header == "path" else f"{path},http://e.org/{path}" for path in paths)
        return run("schema import - --facet topic --json", "\n".join([header, *rows])).stdout

    if earlier:
        load(*earlier)
    load("sport", "sport/golf", "sport/polo", "art")
    run("import -", "id,text\n1,a\n")
    for verdict in ("harden 1 topic/sport/golf", "reject 1 topic/sport/polo", "harden 1 topic/art"):
        run(f"verdict {verdict}")
    before = stored(run)
    undo_as_previewed(run)
    undone = stored(run)
    assert json.loads(load("sport", "sport/golf", "sport/polo", "art"))["added"] == 4 - len(earlier)
    assert stored(run) == before
    undo_as_previewed(run)
    assert stored(run) == undone


def test_another_vocabulary_takes_nothing_over_from_an_undone_one(run):
    run("schema import - --facet topic", "path\nsport\n")
    run("import -", "id,text,topic\n1,a,sport\n")
    undo_as_previewed(run)
    run("schema import - --facet topic", "path\nart\n")
    assert stored(run)["1"]["labels"] == {}


def test_documents_that_say_the_same_are_labelled_alike_and_then_part_ways(desk):
    same = {"text": "words", "labels": {"topic": "x"}}
    desk.submit(*(same | {"id": id} for id in "abc"), same | {"id": "b", "labels": {"topic": "y"}})
    desk.judge("reject", "c", "topic/x")
    assert [desk.get(id)["labels"]["topic"] for id in "abc"] == [["x"], ["y"], []]
    assert desk.status().unlearned_verdicts == 3
