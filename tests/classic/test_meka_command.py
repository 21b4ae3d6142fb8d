import gzip
import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from facetry.classic.meka import Dataset, read_arff
from facetry.domain.errors import BadInput
from facetry_workers.cli import meka

HEADER = (
    "@relation 'r: -C 2'\n@attribute low {0,1}\n@attribute high {0,1}\n@attribute x real\n@data\n"
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    numbers = [n * 7 % 10 for n in range(60)]
    rows = "".join(f"{int(x < 5)},{int(x > 6)},{x}\n" for x in numbers)
    (tmp_path / "train.arff.gz").write_bytes(gzip.compress((HEADER + rows).encode()))
    (tmp_path / "wrong.arff").write_text(HEADER + "0,1,0\n1,0,9\n" * 50)
    (tmp_path / "new.arff").write_text(HEADER + "?,?,1\n?,?,9\n")
    (tmp_path / "other.arff").write_text(HEADER.replace(" x ", " z ") + "0,1,9\n")


def run(line):
    app = typer.Typer()
    app.add_typer(meka.app)
    return CliRunner().invoke(app, ["meka", *line.split()], catch_exceptions=False)


def test_options_reach_the_third_level_and_json_may_come_last():
    good = json.loads(run("em -t train.arff.gz --json").stdout)
    assert (good["accuracy"], good["without_em"]["f1_micro"], good["test_rows"]) == (1, 1, 24)
    stump = json.loads(run("em -t train.arff.gz -W BR -- -W J48 -- -M 99 -c any --json").stdout)
    assert stump["accuracy"] < 0.6


def test_em_never_sees_the_labels_of_the_test_rows():
    result = run("em -t train.arff.gz -T wrong.arff -threshold 0.5 --json")
    assert json.loads(result.stdout)["accuracy"] == 0


def test_predictions_for_unlabelled_rows_are_written_as_arff():
    run("em -t train.arff.gz -T new.arff -predictions out.arff")
    assert Dataset.from_arff(read_arff("out.arff")).labels.tolist() == [[1, 0], [0, 1]]


def test_shuffled_folds_predict_every_row_in_the_order_of_the_file():
    assert "60 test rows" in run("cc -t train.arff.gz -x 3 -R -predictions out.arff").stdout
    written = Dataset.from_arff(read_arff("out.arff"))
    x = written.features.toarray().ravel()
    assert x[:3].tolist() == [0, 7, 4]
    assert (written.labels == np.column_stack([x < 5, x > 6])).all()


def test_the_model_and_progress_are_printed_on_request():
    result = run("br -t train.arff.gz -num-decimal-places 4 -- -output-debug-info")
    assert "x <= 4: 1 (18.0)" in result.stdout
    assert "high (true for 0.3056 " in result.stdout
    assert "J48: 36 rows" in result.stderr


def test_a_test_file_with_another_header_is_refused():
    with pytest.raises(BadInput, match=r"other\.arff needs the header .* 'z'"):
        run("cc -t train.arff.gz -T other.arff")


def test_predictions_to_a_dash_are_all_that_is_printed(tmp_path):
    printed = run("br -t train.arff.gz -T train.arff.gz -predictions -").stdout
    run("br -t train.arff.gz -T train.arff.gz -predictions saved.arff")
    assert printed == (tmp_path / "saved.arff").read_text()
    assert not (tmp_path / "-").exists()
