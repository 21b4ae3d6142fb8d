import gzip
import threading
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from facetry.domain.errors import BadInput, Conflict
from facetry.domain.people import ADMIN
from facetry.service.running.backups import back_up, restore
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry.store.copying import all_tables
from support.corpus import news
from support.desk import Desk
from support.furnished import assert_goes_on_working, furnish


@pytest.fixture
def empty(tmp_path):
    with closing(Runtime(Settings(tmp_path / "empty"))) as runtime:
        yield runtime


def rows(runtime):
    with runtime.database.read() as conn:
        return {t.name: set(map(tuple, conn.execute(t.select()))) for t in all_tables()}


def test_every_row_moves_from_sqlite_and_back(runtime, empty, tmp_path):
    with closing(Runtime(Settings(tmp_path / "first"))) as first:
        token, original = furnish(first), rows(first)
        back_up(first, tmp_path / "there?", ADMIN)
    assert restore(runtime, tmp_path / "there?", ADMIN).documents == 37
    back_up(runtime, tmp_path / "back", ADMIN)
    restore(empty, tmp_path / "back", ADMIN)
    assert rows(runtime) == rows(empty) == original
    assert (tmp_path / "back").stat().st_mode & 0o077 == 0
    assert (tmp_path / "back").read_bytes()[18] == 1  # the header of a file without a log
    assert_goes_on_working(runtime, token)


def test_a_backup_taken_during_writes_is_one_moment(desk, empty, tmp_path):
    desk.submit(*news(200, labelled=False))
    done = threading.Event()

    def write():
        while not done.is_set():
            desk.submit(*news(1, labelled=False, prefix=f"{desk.status().documents}-"))

    (writer := threading.Thread(target=write)).start()
    try:
        copied = back_up(desk.runtime, tmp_path / "backup", ADMIN)
    finally:
        done.set()
        writer.join()
    restore(empty, tmp_path / "backup", ADMIN)
    assert len(Desk(empty).export()) == copied.documents >= 800


def test_a_backup_holds_little_in_memory(desk, tmp_path):
    desk.submit(*({"id": n, "text": "word " * 40_000} for n in range(300)), classify=False)
    tracemalloc.start()
    try:
        back_up(desk.runtime, tmp_path / "backup", ADMIN)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "backup").stat().st_size / 2


def test_nothing_is_overwritten(desk, tmp_path):
    desk.submit({"id": "a", "text": "words"})
    back_up(desk.runtime, tmp_path / "backup", ADMIN)
    with pytest.raises(Conflict, match="--replace"):
        back_up(desk.runtime, tmp_path / "backup", ADMIN)
    with pytest.raises(Conflict, match="already has collections"):
        restore(desk.runtime, tmp_path / "backup", ADMIN)


@pytest.mark.parametrize("end", ["", "-wal"])
def test_the_live_database_is_no_place_for_a_backup(empty, end):
    with pytest.raises(Conflict, match="live database"):
        back_up(empty, Path(f"{empty.database.file}{end}"), ADMIN, replace=True)


def test_a_gzipped_backup_is_restored(empty, tmp_path):
    with closing(Runtime(Settings(tmp_path / "first"))) as first:
        Desk(first).submit(*news(2))
        back_up(first, file := tmp_path / "backup", ADMIN)
    file.write_bytes(gzip.compress(file.read_bytes()))
    assert restore(empty, file, ADMIN).documents == 8


@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[1:]])
def test_a_file_that_is_no_whole_backup_restores_nothing(empty, tmp_path, spoil):
    with closing(Runtime(Settings(tmp_path / "first"))) as first:
        Desk(first).submit(*news())
        back_up(first, file := tmp_path / "backup", ADMIN)
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(BadInput, match="cut short or damaged"):
        restore(empty, file, ADMIN)
    assert empty.all_collections() == []


def test_commands_move_an_installation_under_a_running_api(site, postgres):
    site.run("import", site.file(news(2)))
    assert site.json("backup", "moved.db")["documents"] == 8
    site.env["FACETRY_DATABASE_URL"] = postgres.new_database()
    site.serve("api")
    assert site.http.get("/status").json()["documents"] == 0
    site.run("restore", "moved.db")
    assert site.http.get("/documents/cooking-1").json()["labels"] == {"topic": ["cooking"]}
