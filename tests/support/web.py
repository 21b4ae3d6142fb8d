"""Someone at the web app: within this process, or in Chromium."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from fastapi.testclient import TestClient
from lxml import html
from playwright.sync_api import sync_playwright

from facetry.domain.people import ADMIN
from facetry.service.collaboration import people

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class Visitor:
    """Keeps cookies, and sends forms as the pages do."""

    def __init__(self, api, token=None, origin="http://testserver"):
        self.client = TestClient(api, f"{origin}/app", follow_redirects=False)
        self.csrf = self._form_token(self.client.get("/sign-in"))
        if token:
            assert self.sign_in(token).status_code == 303

    def sign_in(self, token, **fields):
        response = self.post("sign-in", token=token, **fields)
        self.csrf = self._form_token(self.client.get("/sign-in"))
        return response

    def get(self, page, /, **values):
        return self.client.get(f"/{page}", params=values or None)

    def post(self, page, /, files=None, **fields):
        return self.client.post(f"/{page}", data={"csrf": self.csrf} | fields, files=files)

    def read(self, page, /, **values):
        return parsed(self.get(page, **values))

    def follow(self, response):
        assert response.status_code == 303, response.text
        return parsed(self.client.get(response.headers["location"].removeprefix("/app")))

    def _form_token(self, response):
        return html.fromstring(response.text).xpath("//input[@name='csrf']/@value")[0]


def parsed(response):
    assert response.status_code == 200, response.text
    return html.fromstring(f"<div>{response.text}</div>")


def words(element):
    return " ".join(element.text_content().split())


def token_for(runtime, role, person=None, collection="default"):
    people.set_role(runtime, collection, person or f"the {role}", role, ADMIN)
    return people.create_token(runtime, collection, person or f"the {role}", ADMIN)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


class Tab:
    """A page that remembers console errors, and requests to anywhere else."""

    def __init__(self, browser, url, **options):
        self.url, self.problems = url, []
        self.page = browser.new_context(**options).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda m: m.type == "error" and self.problems.append(m.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._note)
        self.page.on("dialog", lambda dialog: dialog.accept())

    def open(self, address):
        self.page.goto(f"{self.url}/app/{address}")

    def sign_in(self, token):
        self.open("sign-in")
        self.page.get_by_label("Your token").fill(token)
        self.page.keyboard.press("Enter")
        self.page.wait_for_selector("#account")

    def settle(self):
        self.page.wait_for_load_state()
        self.page.wait_for_selector(".waiting:not(details:not([open]) *)", state="detached")

    def check(self):
        """No console error so far, no serious finding of axe-core, and no sideways scrolling."""
        self.settle()
        findings = [
            (found["id"], [node["html"][:200] for node in found["nodes"][:3]])
            for found in Axe().run(self.page).response["violations"]
            if found["impact"] in ("serious", "critical")
        ]
        assert findings == [], self.page.url
        assert self.problems == [], self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (
            self.page.url
        )

    def _note(self, request):
        if urlsplit(request.url).netloc != urlsplit(self.url).netloc:
            self.problems.append(f"A request went to {request.url}")
