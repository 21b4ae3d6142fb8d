"""One installation of a given size, and the ways into it."""

import json
import re
from functools import cached_property
from itertools import count

import httpx
from celery import Celery

from benchmarks.everything.text import documents
from facetry.client import Client
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.servers import Redis
from support.site import TOKEN, Site

BATCH = 500


class Bench:
    def __init__(self, folder, size, database_url):
        self.size, self.site, self.redis = size, Site(folder), None
        if database_url:
            self.site.env["FACETRY_DATABASE_URL"] = database_url
        self.site.http.timeout = 3600
        self.runtime = Runtime(Settings(folder / "data", database_url))
        self.at = self.runtime, "default"
        self.corpus = self.site.file(documents(size, labelled_share=0.5))
        self.unseen = self.site.file(documents(size // 10, "unseen-", labelled_share=1))
        self.few = self.site.file(documents(min(size // 10, 2000), "few-"))
        self.texts = [document["text"] for document in documents(BATCH, "batch-")]
        self.text, self._numbers = self.texts[0], count()
        self._unlabelled = [d["id"] for d in self.read(self.corpus) if "labels" not in d]

    def new_name(self):
        return f"new-{next(self._numbers)}"

    def batch(self, size=BATCH):
        return [{"id": self.new_name(), "text": text} for text in self.texts[:size]]

    def verdict(self):
        """On a document without labels, so that there is something to learn."""
        id = self._unlabelled.pop()
        return {"document": id, "facet": "place", "category": "place3", "verdict": "harden"}

    def read(self, file):
        return [json.loads(line) for line in file.read_text().splitlines()]

    def serve(self):
        self.redis = Redis(self.site.folder)
        self.site.env["FACETRY_REDIS_URL"] = self.redis.url
        self.site.serve()

    def command(self, line):
        self.site.run(*line.split())

    def get(self, route, **query):
        self.site.http.get(route, params=query).raise_for_status()

    def post(self, route, body=None, file=None, **query):
        sent = {"files": {"file": (file.name, file.read_bytes())}} if file else {"json": body}
        self.site.http.post(route, params=query, **sent).raise_for_status()

    def page(self, name, **query):
        self._browser.get(name, params=query).raise_for_status()

    def form(self, name, file=None, **fields):
        files = file and {"file": (file.name, file.read_bytes())}
        answer = self._browser.post(name, data=fields | {"csrf": self._csrf}, files=files)
        assert not answer.is_error, answer.text

    def task(self, name, items):
        self._celery.send_task(f"facetry.{name}", [items], queue="facetry.intake").get(600)

    @cached_property
    def stream(self):
        return Client(self.redis.url)

    @cached_property
    def _celery(self):
        return Celery(broker=self.redis.url, backend=self.redis.url, set_as_current=False)

    @cached_property
    def _browser(self):
        browser = httpx.Client(base_url=f"{self.site.url}/app/", trust_env=False, timeout=3600)
        browser.post("sign-in", data={"token": TOKEN, "csrf": _form_token(browser)})
        return browser

    @cached_property
    def _csrf(self):
        return _form_token(self._browser)

    def close(self):
        self.site.close()
        self.runtime.close()
        if self.redis:
            self.redis.stop()


def _form_token(browser):
    return re.search(r'name="csrf" value="([^"]+)"', browser.get("sign-in").text)[1]
