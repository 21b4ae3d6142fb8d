import pytest
from fastapi.testclient import TestClient

from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.api import build_api
from support.site import TOKEN
from support.streaming import Consumers


@pytest.fixture
def on_redis(tmp_path, database_url, redis_server):
    """A runtime that has Redis, and the token `for-metrics`."""
    url = redis_server.url
    settings = Settings(
        tmp_path / "data", database_url, url, url, TOKEN, metrics_token="for-metrics"
    )
    runtime = Runtime(settings)
    yield runtime
    runtime.close()


@pytest.fixture
def api(on_redis):
    with TestClient(build_api(on_redis), headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        yield client


@pytest.fixture
def consumers(on_redis):
    consumers = Consumers(on_redis.settings, on_redis.settings.redis_url)
    yield consumers
    consumers.close()
