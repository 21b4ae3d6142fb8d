import json
import os
import subprocess
import sys

from support.corpus import news, text
from support.desk import suggested
from support.site import COMMAND


def test_import_train_suggest_judge_and_export(site):
    site.run("import", "-", "-c", "news", input=site.file(news()).read_text())
    site.run("train", "-c", "news")
    asked = site.file({"id": topic, "text": text(topic, 99)} for topic in ("politics", "cooking"))
    results = site.lines("suggest", asked, "-c", "news", "--json")
    assert list(map(suggested, results)) == [["topic/politics"], ["topic/cooking"]]
    assert "topic/cooking" in site.run("suggest", "--text", text("cooking", 98), "-c", "news")

    site.run("verdict", "harden", "tennis-0", r"place/R&D \/ EU", "-c", "news")
    verdict = {"document": "tennis-0", "facet": "topic", "category": "sport", "verdict": "reject"}
    site.run("verdict", "apply", "-", "-c", "news", input=json.dumps(verdict))
    assert site.lines("export", "-c", "news")[0]["labels"] == {"topic": [], "place": [r"R&D \/ EU"]}
    assert site.json("schema", "show", "-c", "news")["facets"]["place"] == [r"R&D \/ EU"]
    assert site.json("status", "-c", "news")["unlearned_verdicts"] == 1


def test_bad_input_names_file_and_line_and_stores_nothing(site):
    file = site.file([{"text": "fine"}, {"id": "no text"}])
    done = site.attempt("import", file)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{file}:2" in done.stderr
    assert site.json("status")["documents"] == 0
    site.run("import", file, "--skip-bad")
    assert site.json("status")["documents"] == 1


def test_wrong_usage_and_failure_have_their_own_exit_statuses(site):
    assert site.attempt("suggest").returncode == 2
    failed = site.attempt("verdict", "harden", "nobody", "topic/x")
    assert (failed.returncode, failed.stderr) == (1, "Error: There is no document 'nobody'.\n")


def test_help_and_status_load_no_numerics(site):
    for command in ("--help", "status"):
        arguments = [sys.executable, "-X", "importtime", "-m", "facetry_workers", command]
        done = subprocess.run(arguments, env=site.env, capture_output=True, text=True, check=True)
        loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert not loaded & {"numba", "numpy", "sklearn", "celery", "fastapi"}


def test_a_name_that_the_terminal_cannot_show_is_escaped(site):
    site.run("schema", "add", "topic/café")
    site.env["PYTHONIOENCODING"] = "ascii"
    assert r"caf\xe9" in site.run("schema", "show")


def test_a_closed_pipe_ends_a_command_quietly(site):
    site.run("import", site.file([{"text": "words"}]))
    site.env.pop("PYTHONUNBUFFERED", None)
    reader, writer = os.pipe()
    os.close(reader)
    for command in (["export"], ["status", "--json"]):
        done = subprocess.run(
            [*COMMAND, *command], env=site.env, stdout=writer, stderr=subprocess.PIPE
        )
        assert done.stderr == b""
    os.close(writer)
