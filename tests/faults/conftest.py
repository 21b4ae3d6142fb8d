import pytest
from msgspec.structs import replace

from facetry.store.database import Database
from facetry_workers.stream import streams
from support.servers import Redis
from support.streaming import Consumers, Producer


@pytest.fixture
def redis_server(tmp_path):
    """One that keeps what it has acknowledged."""
    server = Redis(tmp_path, "--appendonly", "yes", "--appendfsync", "always")
    yield server
    server.stop()


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the waits. Ask for it before the runtime."""
    monkeypatch.setattr(streams, "ABANDONED_MS", 1000)
    monkeypatch.setattr(Database, "lock_wait_seconds", 1)


@pytest.fixture
def consumers(impatient, runtime, redis_server):
    consumers = Consumers(replace(runtime.settings, redis_url=redis_server.url), redis_server.url)
    yield consumers
    consumers.close()


@pytest.fixture
def producer(redis_server):
    return Producer(redis_server.client)
