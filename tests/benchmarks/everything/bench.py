"""One installation, and the ways into it."""

import re
from contextlib import ExitStack, closing
from copy import copy
from itertools import count

import httpx
from celery import Celery

from benchmarks.everything.inputs import BATCH
from facetry.client import Client
from facetry.service import schedule
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.servers import Redis
from support.site import TOKEN, Site

_PATIENCE_SECONDS = 600


class Bench(ExitStack):
    """Without `postgres` it is on SQLite."""

    def __init__(self, folder, inputs, postgres):
        super().__init__()
        folder.mkdir()
        self.folder, self.inputs, self.postgres = folder, inputs, postgres
        self.collection, self.text, self._numbers = "default", inputs.batch[0], count()
        self._unlabelled = list(inputs.unlabelled)
        self.site = self.enter_context(closing(Site(folder)))
        self.site.http.timeout = _PATIENCE_SECONDS
        url = postgres and postgres.new_database()
        if url:
            self.site.env["FACETRY_DATABASE_URL"] = url
        self.runtime = self.enter_context(closing(Runtime(Settings(folder / "data", url))))
        self.redis = None

    def serve(self):
        """Every role but the background worker, whose work would count towards other features."""
        self.redis = Redis(self.folder)
        self.callback(self.redis.stop)
        self.site.env["FACETRY_REDIS_URL"] = url = self.redis.url
        self.site.start("stream")
        self.site.start("worker", "--queue", "intake")
        self.site.serve("api")
        self._celery = self.enter_context(Celery(broker=url, backend=url, set_as_current=False))
        self.stream = self.enter_context(Client(url))
        self._browser = self.enter_context(
            httpx.Client(
                base_url=f"{self.site.url}/app/", trust_env=False, timeout=_PATIENCE_SECONDS
            )
        )
        self._csrf = self._form_token()
        self.form("sign-in", token=TOKEN)
        self._csrf = self._form_token()

    def servers(self, is_served):
        """The ids of the processes that work for a call."""
        processes = [self.postgres.process] if self.postgres else []
        if is_served:
            processes += [self.redis.process, *self.site.processes]
        return [process.pid for process in processes if process.returncode is None]

    def another(self):
        """An empty installation on the same kind of database."""
        return Bench(self.folder / self.new_name(), self.inputs, self.postgres)

    def on(self, collection=None):
        """The same installation, with calls going to another collection: by default a new one."""
        other = copy(self)
        other.collection = collection or self.new_name()
        return other

    @property
    def at(self):
        return self.runtime, self.collection

    def new_name(self):
        return f"new-{next(self._numbers)}"

    def batch(self, size=BATCH):
        """Documents that are new in both id and text."""
        names = [(self.new_name(), text) for text in self.inputs.batch[:size]]
        return [{"id": name, "text": f"{name} {text}"} for name, text in names]

    def unlabelled(self):
        """The id of a stored document that no call has used yet."""
        return self._unlabelled.pop()

    def train(self):
        list(schedule.train(*self.at))

    def command(self, line, *more):
        return self.site.run(*line.split(), *more, "-c", self.collection)

    def get(self, route, **query):
        return self.request("GET", route, params=query)

    def post(self, route, body=None, file=None, **query):
        return self.request("POST", route, params=query, json=body, files=_upload(file))

    def request(self, method, route, **options):
        """A route that does not begin with a slash is within the collection."""
        path = route if route[0] == "/" else f"/api/collections/{self.collection}/{route}"
        return _checked(self.site.http.request(method, self.site.url + path, **options))

    def page(self, name, /, **query):
        query["collection"] = self.collection
        return _checked(self._browser.get(name, params=query).raise_for_status())

    def form(self, name, /, file=None, **fields):
        sent = {"data": fields | {"csrf": self._csrf}, "files": _upload(file)}
        return _checked(self._browser.post(name, params={"collection": self.collection}, **sent))

    def task(self, name, items):
        sent = self._celery.send_task(
            f"facetry.{name}", [items], {"collection": self.collection}, queue="facetry.intake"
        )
        return sent.get(_PATIENCE_SECONDS)

    def _form_token(self):
        return re.search(r'name="csrf" value="([^"]+)"', self._browser.get("sign-in").text)[1]


def _upload(file):
    return file and {"file": (file.name, file.read_bytes())}


def _checked(answer):
    is_turned_away = "sign-in" in answer.headers.get("location", "")
    assert not (answer.is_error or is_turned_away), f"{answer.status_code}: {answer.text[-500:]}"
    return answer
