import json
import os
import pty
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from facetry.domain.errors import Conflict
from facetry.domain.people import Actor, Role
from facetry.service.collaboration.people import authenticate
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.cli import build_app
from support.corpus import news
from support.desk import Desk

ANN = Actor("ann", Role.CONTRIBUTOR)


@pytest.fixture
def local(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETRY_DATA", str(tmp_path))
    monkeypatch.delenv("FACETRY_DATABASE_URL", raising=False)
    desk = Desk(Runtime(Settings(tmp_path)))
    desk.submit(*news(1))
    yield desk
    desk.runtime.close()


def run(line, status=0):
    result = CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in line else result.stdout


def test_every_edit_is_a_command_and_undo_walks_them_all_back(local):
    before = run("schema show --json")
    lines = [
        "add place/Rome --description 'The city'",
        "describe place 'Where it happens'",
        "rename topic/cooking food",
        "move topic/sport/tennis topic",
        "merge topic/sport/football topic/sport",
        "split topic/food sweet savoury",
        "retire topic/tennis",
        "delete topic/politics",
    ]
    for line in lines:
        assert "Labels affected" in run(f"schema {line} --preview")
        run(f"schema {line}")
    topics = ["food", "food/savoury", "food/sweet", "sport", "tennis"]
    assert run("schema show --json") == {"facets": {"topic": topics, "place": ["Rome"]}}
    assert "retired=True" in run("schema show --details")
    assert "rename topic/cooking to food" in run("schema history")
    for _ in lines:
        run("schema undo")
    assert run("schema show --json") == before
    assert run("schema redo --json")["summary"] == "add place/Rome"


def test_undo_tells_of_the_labels_that_it_would_hide(local):
    run("schema add topic/art")
    run("verdict harden cooking-0 topic/art")
    assert "hides 1 label" in run("schema undo --preview")
    with pytest.raises(Conflict, match=r"hides 1 label.*--if-version \d"):
        run("schema undo --yes")
    assert local.get("cooking-0")["labels"] == {"topic": ["art", "cooking"]}


def test_settings_are_set_and_unset(local):
    run("schema set topic --no-exclusive --no-inherits --learner rbf --profile style")
    run("schema set topic/cooking --other-name a --other-name b --further-parent topic/politics")
    run("schema set --reclassify on-request --learn-from caption --expire-days 3")
    shown = run("schema show --details --json")
    assert shown["settings"] == {
        "topic": {"exclusive": False, "inherits": False, "learner": "rbf", "profile": "style"},
        "topic/cooking": {"other_names": ["a", "b"], "further_parents": ["topic/politics"]},
    }
    assert (shown["options"]["reclassify"], shown["options"]["learn_from"]) == (
        "on-request",
        ["caption"],
    )
    run("schema set topic/cooking --unset other-name --unset further_parents")
    assert "topic/cooking" not in run("schema show --details --json")["settings"]
    run("schema set topic", status=2)
    run("schema set topic --closed --unset closed", status=2)


@pytest.mark.parametrize(("answer", "status", "left"), [(b"n\n", 1, 5), (b"y\n", 0, 2)])
def test_a_terminal_is_shown_the_preview_and_asked(local, answer, status, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "facetry_workers", "schema", "delete", "topic/sport"]
    done = subprocess.run(command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE)
    assert b"Labels affected: 2" in os.read(keyboard, 10_000)
    assert (done.returncode, done.stdout, len(local.schema.categories)) == (status, b"", left)
    os.close(keyboard), os.close(terminal)


def test_people_and_tokens(local):
    run("people add Ann --role contributor")
    token = run("tokens create ann --note laptop").strip()
    assert authenticate(local.runtime, token, "default").role is Role.CONTRIBUTOR
    assert "contributor" in run("people list") and "laptop" in run("tokens list")
    run("tokens revoke 1")
    assert run("tokens list --json")["tokens"][0]["revoked_at"]
    run("people remove ann")
    assert run("people list --json") == {"people": []}


def test_proposals_are_listed_previewed_accepted_and_declined(local):
    for name in ("baking", "frying"):
        local.judge("harden", "cooking-0", f"topic/cooking/{name}", ANN)
    assert "add topic/cooking/baking" in run("proposals list")
    version = run("proposals accept 1 --preview --json")["version"]
    run(f"proposals accept 1 --if-version {version}")
    run("proposals decline 2 --reason Later")
    assert local.get("cooking-0")["labels"] == {"topic": ["cooking", "cooking/baking"]}
    assert run("proposals list --state declined --json")["proposals"][0]["reason"] == "Later"


def test_verdicts_are_filed_listed_and_withdrawn(local):
    before = local.export()
    local.judge("reject", "cooking-0", "topic/politics", ANN)
    run("verdict file cooking-0 topic/politics")
    assert "politics" in run("verdict disputes") and "ann" in run("verdict history cooking-0")
    run("verdict undo cooking-0")
    run("verdict withdraw ann --since yesterday", status=2)
    run("verdict withdraw ann --since 2020-01-01")
    assert local.export() == before
