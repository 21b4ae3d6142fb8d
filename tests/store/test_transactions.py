import shutil
from contextlib import closing

import pytest
import sqlalchemy as sa

from facetry.store import collections, documents
from facetry.store.backends import SQLite
from facetry.store.copying import is_whole
from facetry.store.database import run
from facetry.store.upgrade import upgrade


def names(database):
    with database.read() as conn:
        return [collection.name for collection in collections.every(conn)]


def create(database, name):
    with database.write() as conn:
        collections.lock(conn, name)


@pytest.mark.parametrize("fault", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("execute", [run, sa.Connection.exec_driver_sql])
def test_a_failed_write_leaves_nothing_for_the_next_one_to_commit(runtime, fault, execute):
    create(runtime.database, "first")
    with pytest.raises(fault), runtime.database.write() as conn:
        execute(conn, "UPDATE collections SET name = 'spoiled'")
        raise fault
    create(runtime.database, "second")
    assert names(runtime.database) == ["first", "second"]


def test_a_read_sees_one_moment_and_the_next_read_a_later_one(runtime):
    create(runtime.database, "first")
    with runtime.database.read() as conn:
        before = collections.every(conn)
        create(runtime.database, "second")
        assert collections.every(conn) == before
    assert names(runtime.database) == ["first", "second"]


def test_a_scan_that_failed_halfway_does_not_keep_later_reads_in_the_past(desk):
    desk.submit(*({"id": n, "text": "words"} for n in range(100)))
    with pytest.raises(MemoryError), desk.runtime.view("default") as view:
        half_read = documents.every(view.conn, view.collection)
        next(half_read)
        raise MemoryError
    create(desk.runtime.database, "later")
    assert names(desk.runtime.database) == ["default", "later"]
    half_read.close()


def test_the_files_of_a_warmed_up_database_open_whole_after_a_crash(tmp_path):
    (live := tmp_path / "live").mkdir()
    with closing(SQLite(live / "db")) as database:
        upgrade(database)
        create(database, "before")
        database.warm_up()
        grown = (live / "db-wal").stat().st_size
        create(database, "later")
        assert (live / "db-wal").stat().st_size == grown
        shutil.copytree(live, tmp_path / "crashed", ignore=shutil.ignore_patterns("*-shm"))
    with closing(SQLite(tmp_path / "crashed" / "db")) as database:
        assert names(database) == ["before", "later"]
        with database.read() as conn:
            assert is_whole(conn)
            assert not sa.inspect(conn).has_table("padding")
    assert (tmp_path / "crashed" / "db").stat().st_size < grown / 10
