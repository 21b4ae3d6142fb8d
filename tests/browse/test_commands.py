import json

import pytest
from typer.testing import CliRunner

from facetry.domain.errors import NotFound
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry.store.database import run as run_sql
from facetry_workers.cli import build_app
from support.corpus import news, text
from support.desk import Desk


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETRY_DATA", str(tmp_path))
    monkeypatch.delenv("FACETRY_DATABASE_URL", raising=False)
    desk = Desk(Runtime(Settings.from_environment()))
    desk.submit(*news(5), *news(12, ["astronomy"], labelled=False))
    desk.submit({"id": "copy", "text": text("cooking", "0"), "source": "wire"})
    yield desk
    desk.runtime.close()


def run(*arguments):
    return CliRunner().invoke(build_app(), list(arguments), catch_exceptions=False)


def data(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_browse_shows_documents_counts_and_the_next_cursor(desk):
    shown = run("browse", "--category", "topic/sport", "--limit", "3")
    assert "football-4" in shown.stdout and "sport/tennis" in shown.stdout
    assert "10 documents. Next page: --cursor newest-" in shown.stderr
    assert data("browse", "--metadata", "source=wire")["total"] == 1
    assert run("browse", "--min-confidence", "80").exit_code == 2
    assert "topic/cooking" in run("categories", "coo").stdout


def test_browse_gives_a_verdict_on_all_that_match_and_never_on_one_page(desk):
    bulk = "browse", "--metadata", "source=wire", "--harden", "topic/cooking"
    assert run(*bulk, "--limit", "1").exit_code == run(*bulk, "--limit", "20").exit_code == 2
    assert data(*bulk)["applied"] == 1
    assert desk.get("copy")["labels"] == {"topic": ["cooking"]}


def test_similar_and_duplicates_take_an_id_or_a_text(desk):
    assert "cooking-0" in run("similar", "copy", "--limit", "1").stdout
    assert len(data("duplicates", "--text", text("cooking", "0"))["neighbours"]) == 2
    assert "cooking-0, copy" in run("duplicates").stdout
    assert run("similar").exit_code == 2


def test_a_proposed_group_is_accepted_by_its_key(desk, tmp_path):
    options = "propose", "--unfiled", "topic"
    group = data(*options)["groups"][0]
    assert group["key"] in run(*options, "--report", str(tmp_path / "groups.html")).stdout
    assert group["name"] in (tmp_path / "groups.html").read_text(encoding="utf-8")
    run(*options, "--accept", group["key"], "--as", "topic/space")
    assert desk.get(group["ids"][0])["labels"] == {"topic": ["space"]}
    with pytest.raises(NotFound, match="look at the groups again"):
        run(*options, "--accept", group["key"], "--as", "topic/again")


def test_deleting_without_a_server_empties_the_index_too(desk):
    def buckets():
        with desk.runtime.database.read() as conn:
            return run_sql(conn, "SELECT sum(length(data)) FROM search_buckets").fetchone()[0]

    run("index")
    assert buckets() > 0
    run("delete", *desk.export())
    assert buckets() == 0
