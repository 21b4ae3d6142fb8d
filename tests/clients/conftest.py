import threading

import pytest
import uvicorn

from facetry.domain.people import ADMIN
from facetry.service.collaboration import people
from facetry_workers.api import build_api
from facetry_workers.stream.consumer import Consumer
from support.servers import eventually, free_port


class Api:
    """The API on a real socket, in a thread. `failures` are statuses for a proxy to answer with."""

    def __init__(self, runtime):
        self.app, self.port, self.failures = build_api(runtime), free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        options = {"port": self.port, "interface": "asgi3", "lifespan": "off", "log_config": None}
        self.server = uvicorn.Server(uvicorn.Config(self._serve, "127.0.0.1", **options))
        self.thread = threading.Thread(target=self.server.run)
        self.thread.start()
        eventually(lambda: self.server.started)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()

    async def _serve(self, scope, receive, send):
        if self.failures and scope["method"] != "GET":
            await send({"type": "http.response.start", "status": self.failures.pop()})
            await send({"type": "http.response.body", "body": b"<h1>Proxy</h1>"})
        else:
            await self.app(scope, receive, send)


@pytest.fixture
def api(runtime):
    api = Api(runtime)
    yield api
    api.stop()


@pytest.fixture
def streams(runtime, redis_server):
    """Redis, with a consumer in a thread."""
    stop = threading.Event()
    consumer = Consumer(runtime, redis_server.url, stop)
    thread = threading.Thread(target=consumer.run)
    thread.start()
    yield redis_server
    stop.set()
    thread.join()


@pytest.fixture
def token_for(runtime):
    def make(role, collection="default"):
        people.set_role(runtime, collection, f"a {role}", role, ADMIN)
        return people.create_token(runtime, collection, f"a {role}", ADMIN).token

    return make


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
