import json
from pathlib import Path

import pytest
import typer
from lxml import etree
from typer.testing import CliRunner

from facetry.domain.errors import BadInput
from facetry_workers.cli import cts

TEXTS = {"a": "cat purr", "b": "cat fur", "c": "dog bark", "d": "dog tail"}
NAMES = ["cat", "cat", "dog", "dog"]
LABELS = [f'<label xmlns="http://marklogic.com/cts"><class name="{n}"/></label>' for n in NAMES]
AS_JSON = [{"classes": [{"name": name}]} for name in NAMES]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    Path("docs/doc.dtd").write_text("<!ELEMENT doc (#PCDATA)>")
    for name, text in TEXTS.items():
        Path(f"docs/{name}.xml").write_text(f'<!DOCTYPE doc SYSTEM "doc.dtd"><doc>{text}</doc>')
    Path("labels").write_text("\n".join(LABELS))


def run(line, *more):
    app = typer.Typer()
    app.add_typer(cts.app)
    result = CliRunner().invoke(app, ["cts", *line.split(), *more], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("form", ["", "--json"])
def test_train_classify_and_thresholds_feed_each_other(form):
    supports = '{"classifierType": "supports", "kernel": "gaussian"}'
    run(f"train docs --labels labels -o model {form} --options", supports)
    run(f"classify docs --classifier model --training docs -o computed {form}")
    run(f"thresholds computed labels --recall-weight inf -o tuned {form}")
    output = run("classify docs --classifier model --training docs --options tuned --json")
    assert [[one["name"] for one in row["classes"]] for row in json.loads(output)] == [
        [name] for name in NAMES
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f'<?xml version="1.0"?>\n<all>{"".join(LABELS)}</all>',
        json.dumps(AS_JSON, indent=2),
        "\r\n".join(map(json.dumps, AS_JSON)),
    ],
)
def test_every_form_of_labels_gives_the_same_classifier(text, encoding):
    Path("other").write_text(text, encoding)
    assert run("train docs --labels other") == run("train docs --labels labels")


def test_plain_text_is_classified_and_labels_carry_the_documents_ids():
    run("train docs --labels labels -o model")
    Path("new.txt").write_text("The dog barks.")
    [label] = etree.XML(run("classify new.txt --classifier model"))
    assert label.get("name") == "new.txt"
    assert max(label, key=lambda one: float(one.get("val"))).get("name") == "dog"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n".join(LABELS).replace('name="dog"', ""), "labels, line 3: a class needs a name"),
        ('{"classes": []}\n{"classes": [{}]}', "labels, line 2: a class needs a name"),
        ('[{"classes": []}, {"class": "A"}]', "labels, label 2: .*no attribute 'class'"),
        ('{"classes": []}\n{"classes"', "labels is neither XML nor valid JSON.*line 2"),
        (json.dumps([{"name": name} for name in "abdc"]), "Label 3 is named 'd'"),
    ],
)
def test_bad_labels_are_reported_with_their_place(text, message):
    Path("labels").write_text(text)
    with pytest.raises(BadInput, match=message):
        run("train docs --labels labels")
