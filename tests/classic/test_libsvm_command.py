import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from facetry.classic.libsvm import parse_data
from facetry.domain.errors import BadInput
from facetry_workers.cli import build_app, libsvm

needs_libsvm = pytest.mark.skipif(not shutil.which("svm-predict"), reason="needs libsvm-tools")


def write_blobs(name, labels, count, seed):
    rng = np.random.default_rng(seed)
    codes = np.arange(count) % len(labels)
    rows = (rng.normal(size=(count, 5)) + 2 * np.eye(5)[codes]) * (rng.random((count, 5)) < 0.8)
    pairs = (" ".join(f"{n}:{v:.4f}" for n, v in enumerate(row, 1) if v) for row in rows)
    Path(name).write_text("".join(f"{labels[c]} {p}\n" for c, p in zip(codes, pairs, strict=True)))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACETRY_DATA", str(tmp_path / "store"))
    monkeypatch.delenv("FACETRY_DATABASE_URL", raising=False)
    for name, labels in (("two", [-1, 1]), ("four", [7, 0, 3, 2])):
        write_blobs(name, labels, 120, 0)
        write_blobs(f"{name}.t", labels, 200, 1)


def ours(line, status=0):
    app = typer.Typer()
    app.add_typer(libsvm.app)
    result = CliRunner().invoke(app, ["libsvm", *line.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def theirs(line):
    return subprocess.run(f"svm-{line}".split(), capture_output=True, text=True, check=True).stdout


def both_predictions(data, model, options=""):
    ours(f"predict {options} {data} {model} ours")
    theirs(f"predict {options} {data} {model} theirs")
    return [np.loadtxt(name, comments="labels") for name in ("ours", "theirs")]


@needs_libsvm
@pytest.mark.parametrize("data", ["two", "four"])
@pytest.mark.parametrize(
    "options",
    [
        "",
        "-t 0 -C 0.5",
        "-t 1 -d 2 -r 1 -g 0.3",
        "-t 3 -g 0.05 -r -0.2",
        "-s 1 -n 0.3",
        "-s 2 -n 0.2 -h 0",
        "-s 3 -p 0.3 -m 10",
        "-s 4 -C 2 -e 0.0001",
    ],
)
def test_models_pass_both_ways_and_predict_alike(data, options):
    ours(f"train {options} {data} our.model")
    theirs(f"train {options.replace('-C', '-c')} {data} their.model")
    from_ours, from_theirs = (both_predictions(f"{data}.t", f"{n}.model") for n in ("our", "their"))
    assert from_ours[0] == pytest.approx(from_ours[1], abs=1e-6)
    assert from_theirs[0] == pytest.approx(from_theirs[1], abs=1e-6)
    assert from_ours[0] == pytest.approx(from_theirs[0], abs=0.01)


@needs_libsvm
def test_class_weights_are_those_of_libsvm():
    ours("train -w 3=9 -w 0=0.2 four our.model")
    theirs("train -w3 9 -w0 0.2 four their.model")
    mine, other = (both_predictions("four.t", f"{name}.model")[0] for name in ("our", "their"))
    assert mine.tolist() == other.tolist()


@needs_libsvm
@pytest.mark.parametrize("data", ["two", "four"])
def test_probabilities_pass_both_ways(data):
    ours(f"train -b 1 {data} our.model")
    theirs(f"train -b 1 {data} their.model")
    found = [both_predictions(f"{data}.t", f"{name}.model", "-b 1") for name in ("our", "their")]
    for mine, other in found:
        assert mine[:, 1:] == pytest.approx(other[:, 1:], abs=0.005)
    assert np.abs(found[0][0] - found[1][0])[:, 1:].mean() < 0.05


@needs_libsvm
@pytest.mark.parametrize("options", ["", "-l 0 -u 3", "-y 0 1"])
def test_scaling_and_range_files_are_those_of_svm_scale(options):
    def table(text):
        data = parse_data(text)
        return np.column_stack([data.labels, data.rows.toarray()])

    mine, other = (
        ours(f"scale {options} -s our.range four"),
        theirs(f"scale {options} -s their.range four"),
    )
    assert table(mine) == pytest.approx(table(other), abs=1e-12)
    mine, other = ours("scale -r their.range four.t"), theirs("scale -r our.range four.t")
    assert table(mine) == pytest.approx(table(other), abs=1e-12)


@needs_libsvm
@pytest.mark.parametrize("options", ["", "--select 2"])
def test_libsvm_repeats_the_result_of_easy_from_its_files(options):
    ours(f"easy four four.t -log2c -1,3,2 -log2g -3,1,2 {options}")
    Path("scaled").write_text(theirs("scale -r four.range four.t"))
    theirs("predict scaled four.model theirs")
    assert Path("theirs").read_text() == Path("four.t.predict").read_text()


def test_easy_reports_fractions_and_leaves_its_files():
    result = json.loads(ours("easy two two.t --json"))
    right = np.loadtxt("two.t.predict") == parse_data(Path("two.t").read_text()).labels
    assert result["accuracy"] == right.mean() > 0.75
    lines = Path("two.scale.out").read_text().splitlines()
    best = max(float(line.rpartition("=")[2]) for line in lines)
    assert (len(lines), result["cv_accuracy"]) == (110, pytest.approx(best / 100, abs=1e-5))
    assert "<svg" in Path("two.scale.svg").read_text()
    assert f"gamma {result['gamma']:g}"[:10] in Path("two.model").read_text()


def test_the_linear_kernel_is_searched_over_the_cost_alone():
    result = json.loads(ours("grid -t 0 -log2c -3,3,2 two --plot curve.png --json"))
    assert (result["gamma"], len(result["points"])) == (None, 4)
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_select_cuts_both_files_to_the_training_files_best_features():
    assert json.loads(ours("select two two.t -k 2 --json")) == {"features": [1, 2]}
    assert parse_data(Path("two.t.selected").read_text()).rows.shape == (200, 2)


def test_sizes_names_the_size_that_tests_best():
    result = json.loads(ours("sizes two --size 4 --size 60 -C 1 -g 1 --plot p.svg --json"))
    assert result["best_size"] == 60


def test_libsvms_cost_option_is_not_taken_for_a_collection():
    assert "The cost is -C" in ours("train -c 2 two", status=2)


def test_a_categorical_column_becomes_a_feature_for_each_training_value():
    Path("a.csv").write_text("size;colour;kind\n1.5;red;cat\n0;blue;dog\n")
    Path("b.csv").write_text("KIND,colour,size\nDog,green,2\n")
    features = json.loads(ours("convert a.csv b.csv --label kind --json"))["features"]
    assert features == {"1": "size", "2": "colour=blue", "3": "colour=red"}
    assert Path("a.csv.libsvm").read_text() == "0 1:1.5 3:1\n1 2:1\n"
    assert Path("b.csv.libsvm").read_text() == "1 1:2\n"


def test_a_number_that_could_mean_two_things_is_not_guessed():
    Path("a.csv").write_text("size;kind\n1,500;cat\n")
    with pytest.raises(BadInput, match=r"a\.csv, line 2: '1,500' in 'size'"):
        ours("convert a.csv --label kind")


def test_export_writes_yes_as_1_and_no_as_0_and_keeps_the_unknown_apart():
    documents = [
        {"id": "yes", "text": "serve volley", "labels": {"topic": ["sport/tennis"]}},
        {"id": "no", "text": "serve dinner", "labels": {"topic": ["food"]}},
        {"id": "open", "text": "volley unheard"},
    ]
    Path("d.jsonl").write_text("\n".join(map(json.dumps, documents)))
    assert CliRunner().invoke(build_app(), ["import", "d.jsonl"]).exit_code == 0
    ours("export topic/sport -o out --unknown open --terms terms")
    assert Path("terms").read_text() == "1\tdinner\n2\tserve\n3\tvolley\n"
    assert Path("out.ids").read_text().split() == ["yes", "no"]
    data = parse_data(Path("out").read_text())
    assert data.labels.tolist() == [1, 0]
    assert data.rows[0, 2] > data.rows[0, 1] > data.rows[0, 0] == 0
    assert Path("open").read_text() == "0 3:1\n"
    ours("export topic/sport -o out --test held --test-share 0.5 --terms terms")
    assert len(Path("terms").read_text().splitlines()) == 2
    assert {Path(f"{name}.ids").read_text() for name in ("out", "held")} == {"yes\n", "no\n"}


def test_numbers_too_large_to_compute_with_are_refused():
    Path("vast").write_text("1 1:1e308\n-1 1:-1e308\n1 1:5\n")
    with pytest.raises(BadInput, match="too large to scale"):
        ours("scale vast")
    with pytest.raises(BadInput, match="degree"):
        ours("train two -t 1 -d 99999999999")


def test_more_folds_than_rows_leave_one_row_out_at_a_time():
    write_blobs("few", [-1, 1], 12, 0)
    assert ours(f"train few -v {10**30} --json") == ours("train few -v 12 --json")
