"""The whole story in a real browser, against `facetry serve`."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from support.corpus import WORDS, news, text
from support.site import COMMAND, TOKEN, Site
from support.web import Tab, chromium

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
expect.set_options(timeout=40_000)

TOPICS = ("cooking", "politics", "sport/tennis")
HEBREW = "בראשית ברא אלהים את השמים ואת הארץ, והארץ היתה תהו ובהו."


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server on a terminal, and the link that it printed there."""
    site = Site(tmp_path_factory.mktemp("served"))
    screen, terminal = pty.openpty()
    command = [*COMMAND, "serve", "--port", str(site.port)]
    site.processes.append(
        subprocess.Popen(command, env=site.env, stderr=terminal, start_new_session=True)
    )
    os.close(terminal)
    with os.fdopen(screen) as lines:
        site.link = next(line.strip() for line in lines if "/app/sign-in" in line)
        yield site
        site.close()


def topic_of(words):
    return max(TOPICS, key=lambda topic: sum(word in words for word in WORDS[topic].split()))


def upload(page, documents):
    files = [
        {"name": f"{each['id']}.txt", "mimeType": "text/plain", "buffer": each["text"].encode()}
        for each in documents
    ]
    page.locator("#upload [type=file]").set_input_files(files)
    page.get_by_role("button", name="Add the documents").click()
    expect(page.locator("#report")).to_contain_text(f"{len(files)} documents stored")


def label(page):
    """Press the key of the right category, and return the document's id."""
    card = page.locator(".card")
    id, topic = card.get_attribute("data-id"), topic_of(card.locator(".text").inner_text())
    page.keyboard.press(card.locator(f"button[value='topic/{topic}']").get_attribute("data-key"))
    return id


def stored(site, id):
    return site.http.get(f"/documents/{id}").json()


def test_from_an_empty_installation_to_a_new_category_and_back(browser, served):
    tab = Tab(browser, served.url)
    page = tab.page
    page.goto(served.link)
    expect(page.get_by_text("Drop your files here")).to_be_visible()
    assert "fcl_" not in page.url
    assert page.evaluate("document.cookie") == ""
    tab.check()

    upload(page, news(12, TOPICS, labelled=False))
    page.get_by_role("link", name="Continue").click()
    page.get_by_label("Your categories").fill("\n".join(TOPICS))
    page.get_by_label("One for each document").check()
    page.get_by_text("Not sure?").click()
    expect(page.locator(".group").first).to_be_visible()
    tab.check()
    page.get_by_role("button", name="Save the categories").click()
    page.get_by_role("link", name="Start labelling").click()
    tab.check()

    # A slip is taken back with one key, and the same document is there again.
    first = page.locator(".card").get_attribute("data-id")
    page.keyboard.press("n")
    expect(page.locator(".card")).not_to_have_attribute("data-id", first)
    page.keyboard.press("u")
    expect(page.locator(".card")).to_have_attribute("data-id", first)
    labelled = {label(page) for _ in range(14)}
    expect(page.locator("#learning")).to_contain_text(re.compile(r"14 labelled.*caught up", re.S))
    assert len(labelled) == 14
    assert stored(served, first)["labels"] == {"topic": [topic_of(stored(served, first)["text"])]}
    assert "rejected" not in stored(served, first)

    served.settle()
    tab.open("start")
    tab.check()
    page.get_by_role("link", name="Explore all suggestions").click()
    hit = page.locator(".hit").first
    id = hit.get_by_role("checkbox").get_attribute("value")
    hit.get_by_role("button", name=re.compile("^Reject")).click()
    expect(hit).to_contain_text("Rejected")
    assert stored(served, id)["rejected"]["topic"]
    tab.check()
    hit.get_by_role("button", name="Undo").click()
    expect(hit).to_contain_text("withdrawn")
    assert "rejected" not in stored(served, id)

    page.get_by_role("link", name="Contribute").click()
    upload(page, news(10, ["astronomy"], labelled=False))
    page.get_by_label("Text", exact=True).fill(text("cooking", 77))
    expect(page.locator("#suggestions .likely")).to_contain_text("cooking")
    page.get_by_label("Text", exact=True).fill(text("astronomy", 77))
    page.get_by_role("combobox").fill("astronomy")
    expect(page.get_by_role("option", name="Create")).to_be_visible()
    tab.check()
    page.get_by_role("option", name="Create").click()
    page.get_by_role("button", name="Store the document").click()
    expect(page.locator("#filing .hard")).to_contain_text("astronomy")

    tab.open("explore?q=galaxy")
    for box in page.locator(".hit > input").all()[-3:]:
        box.check()
    page.locator("#bulk").get_by_role("combobox").fill("astro")
    page.keyboard.press("Enter")
    expect(page.locator("#bulk").get_by_role("combobox")).to_have_value("topic/astronomy")
    page.locator("#bulk").get_by_role("button", name="Harden").click()
    expect(page.locator(".notice")).to_contain_text("Hardened topic/astronomy on 3 documents")
    tab.open("explore")
    expect(page.locator(".tree a", has_text="astronomy").locator(".soft")).to_be_visible()

    tab.open("schema?path=topic/astronomy")
    page.get_by_text("Merge", exact=True).click()
    page.get_by_label("Merge into").fill("topic/politics")
    page.locator("#into-options").get_by_role("option").first.click()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("dialog")).to_contain_text("4 → 0")
    tab.check()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".notice")).to_contain_text("Done: merge")
    expect(page.locator(".outline")).not_to_contain_text("astronomy")
    expect(page.get_by_text("are up to date")).to_be_visible()
    page.get_by_role("button", name="Undo…").click()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".outline")).to_contain_text("astronomy")
    served.settle()
    tab.open("explore?category=topic/astronomy&filed=hard")
    expect(page.locator("#total")).to_have_text("4 documents")
    tab.check()


@pytest.fixture(scope="module")
def library(served):
    """A second collection, with a model, several labels a document, and right-to-left text."""
    base = f"{served.url}/api/collections/library"
    hebrew = {"id": "בראשית", "title": "פרק א", "text": HEBREW, "labels": {"topic": ["מקרא/תורה"]}}
    long = {"id": "x" * 200, "text": "y" * 500, "metadata": {"source": "z" * 90}}
    documents = [*news(8), *news(3, labelled=False, prefix="new-"), hebrew, long]
    served.http.post(f"{base}/documents", json=documents).raise_for_status()
    served.http.post(f"{base}/people", json={"name": "דנה", "role": "editor"}).raise_for_status()
    served.http.post(f"{base}/tokens", json={"person": "דנה"}).raise_for_status()
    served.run("train", "-c", "library")
    return served


@pytest.mark.parametrize(("width", "scheme"), [(1280, "dark"), (360, "light")])
def test_every_page_passes_axe_and_fits_the_screen(browser, library, width, scheme):
    screen = {"width": width, "height": 800}
    tab = Tab(browser, library.url, viewport=screen, color_scheme=scheme)
    tab.open("sign-in")
    tab.check()
    tab.sign_in(TOKEN)
    for address in (
        *("explore?", "review?", "review?queue=disputes", "contribute?", "discover?", "start?"),
        *("document?id=new-tennis-0", "document?id=בראשית", "schema?path=topic/sport"),
        *("quality?", "operations?", "compare?id=tennis-0&id=tennis-1&id=בראשית"),
    ):
        tab.open(f"{address}&collection=library")
        if address.startswith("compare"):
            expect(tab.page.locator(".matrix")).to_be_visible()
        tab.check()


def test_dialogs_and_panels_open_on_demand(browser, library):
    tab = Tab(browser, library.url)
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    tab.sign_in(TOKEN)

    tab.open("document?id=tennis-0&collection=library")
    page.locator(".features button").first.click()
    expect(dialog).to_contain_text("in context")
    tab.check()
    page.keyboard.press("Escape")
    page.get_by_text("By chapter").click()
    page.get_by_label("Words in a chapter").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator("#chapters svg")).to_be_visible()
    page.get_by_role("button", name="Reject topic/sport/tennis").click()
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#history")).to_contain_text("withdrawn")
    expect(page.locator("#filing .hard")).to_contain_text("tennis")

    tab.open("quality?collection=library")
    page.get_by_role("button", name="cooking").click()
    expect(dialog.locator("svg")).to_be_visible()
    dialog.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Draw the learning curve").click()
    expect(page.locator("#curve svg")).to_be_visible()

    tab.open("schema?path=topic/cooking&collection=library")
    page.get_by_text("Delete", exact=True).click()
    page.get_by_role("button", name="Preview").click()
    dialog.get_by_role("button", name="Cancel").click()
    expect(dialog).to_be_hidden()

    tab.open("compare?collection=library")
    page.get_by_role("searchbox").fill("racket")
    page.keyboard.press("Enter")
    for place in (0, 1):
        page.locator("#choices button").nth(place).click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#result")).to_contain_text("Similarity of 2 documents")

    tab.open("operations?collection=library")
    page.get_by_role("button", name="Make a token").click()
    expect(dialog).to_contain_text("fct_")
    tab.check()


def test_several_categories_and_a_new_one_are_chosen_by_keyboard_alone(browser, library):
    tab = Tab(browser, library.url)
    page = tab.page
    tab.sign_in(TOKEN)
    tab.open("review?collection=library")
    card = page.locator(".card")
    ids = [card.get_attribute("data-id")]
    for key in ("Shift+Digit1", "Shift+Digit2", "Enter"):
        page.keyboard.press(key)
    ids.append(card.get_attribute("data-id"))
    page.keyboard.press("/")
    page.keyboard.type("essays")
    expect(page.get_by_role("option", name="Create")).to_be_visible()
    page.keyboard.press("ArrowDown")
    with page.expect_response(lambda response: f"id={ids[1]}" in response.url):
        page.keyboard.press("Enter")
    both, new = (
        library.http.get(f"{library.url}/api/collections/library/documents/{id}").json()["labels"]
        for id in ids
    )
    assert (both, new) == ({"topic": ["cooking", "politics"]}, {"topic": ["essays"]})
    assert tab.problems == []


def test_an_arrow_key_waits_for_the_options_that_are_on_their_way(browser, library):
    tab, held = Tab(browser, library.url), []
    tab.sign_in(TOKEN)
    tab.open("contribute?collection=library")
    tab.page.route("**/app/categories?*", lambda route: held.append(route))
    with tab.page.expect_request("**/app/categories?*"):
        tab.page.locator("#other").fill("sonnets")
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    for route in held:
        route.continue_()
    expect(tab.page.locator("#chosen")).to_contain_text("topic/sonnets", timeout=15_000)


def test_the_state_of_learning_is_refreshed_during_quick_changes(browser, library):
    tab = Tab(browser, library.url)
    tab.sign_in(TOKEN)
    tab.open("compare?collection=library")
    with tab.page.expect_request("**/app/pulse?*", timeout=10_000):
        tab.page.evaluate("setInterval(() => document.dispatchEvent(new Event('changed')), 100)")
    tab.page.close()


def test_an_answer_that_was_not_saved_comes_back_with_the_cause(browser, library):
    tab = Tab(browser, library.url)
    tab.sign_in(TOKEN)
    tab.open("review?collection=library")
    id = tab.page.locator(".card").get_attribute("data-id")
    tab.page.route("**/app/answer?*", lambda route: route.abort())
    tab.page.keyboard.press("1")
    expect(tab.page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(tab.page.locator(".card")).to_have_attribute("data-id", id)


def test_a_log_never_gets_the_link(site):
    site.serve()
    assert "Serving on" in site.log
    assert "sign-in" not in site.log
