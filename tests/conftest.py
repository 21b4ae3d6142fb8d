import os

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings

from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.corpus import news
from support.desk import Desk
from support.servers import Postgres, Redis
from support.site import TOKEN, Site

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nUnder CI, a skipped test fails the run.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def redis_server(tmp_path):
    server = Redis(tmp_path)
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """None stands for the embedded database."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return None


@pytest.fixture
def runtime(tmp_path, database_url):
    """An empty installation, once on each database. No worker runs: call `desk.train()`."""
    runtime = Runtime(Settings(tmp_path / "data", database_url, admin_token=TOKEN))
    yield runtime
    runtime.close()


@pytest.fixture
def desk(runtime):
    return Desk(runtime)


@pytest.fixture
def trained(desk):
    """A desk whose model knows tennis, football, politics and cooking."""
    desk.submit(*news())
    desk.train()
    return desk


@pytest.fixture
def http(runtime):
    """The API within this process, as the admin, with paths relative to the default collection."""
    from facetry_workers.api import build_api

    url, headers = "http://testserver/api/collections/default", {"Authorization": f"Bearer {TOKEN}"}
    with TestClient(build_api(runtime), url, headers=headers) as client:
        yield client


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.close()


@pytest.fixture
def redis_site(site, redis_server):
    site.env["FACETRY_REDIS_URL"] = redis_server.url
    site.redis = redis_server.client
    return site
