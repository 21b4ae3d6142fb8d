import pkgutil
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import facetry.store
from facetry.domain.errors import BadSettings
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry.store.database import metadata


def test_the_migrations_build_the_tables_that_the_store_declares(runtime):
    for module in pkgutil.iter_modules(facetry.store.__path__):
        import_module(f"facetry.store.{module.name}")
    with runtime.database.read() as conn:
        assert compare_metadata(MigrationContext.configure(conn), metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(runtime):
    with runtime.database.write() as conn:
        conn.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BadSettings, match="newer release"):
        Runtime(runtime.settings)
    with runtime.database.read() as conn:
        assert conn.scalar(sa.text("SELECT version_num FROM alembic_version")) == "9999"


def test_processes_that_start_at_once_share_one_migration(site, database_url):
    site.env["FACETRY_DATABASE_URL"] = database_url or ""
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: site.json("status"), range(4)))
    assert [status["documents"] for status in statuses] == [0] * 4


def test_data_files_are_for_their_owner_alone(tmp_path):
    runtime = Runtime(Settings(tmp_path / "data"))
    assert len(runtime.admin_token) > 40
    assert runtime.admin_token == Runtime(runtime.settings).admin_token
    paths = [tmp_path / "data", *(tmp_path / "data").iterdir()]
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}
