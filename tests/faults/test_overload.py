"""More requests, or larger ones, than the API can take."""

import asyncio
import threading

import httpx
import pytest

from facetry.service import intake
from facetry_workers.api import _admission, build_api
from support.corpus import news, text
from support.desk import Desk, suggested
from support.site import TOKEN

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

BUSY, OTHER = "/api/collections/busy/documents", "/api/collections/other/documents"
DOCUMENT = {"id": "a", "text": "words"}


def drive(runtime, scenario):
    async def run():
        options = {"base_url": "http://testserver", "headers": {"Authorization": f"Bearer {TOKEN}"}}
        transport = httpx.ASGITransport(build_api(runtime))
        async with httpx.AsyncClient(transport=transport, **options) as client:
            return await scenario(client)

    return asyncio.run(run())


@on_sqlite
def test_a_stuck_collection_is_refused_and_the_others_are_served(runtime, monkeypatch):
    monkeypatch.setattr(_admission, "WAITING", 34)
    monkeypatch.setattr(_admission, "WAIT_SECONDS", 300)
    released, submit = threading.Event(), intake.submit

    def stuck(runtime, name, *more, **options):
        if name == "busy":
            released.wait(120)
        return submit(runtime, name, *more, **options)

    monkeypatch.setattr(intake, "submit", stuck)

    async def scenario(client):
        flood = [asyncio.create_task(client.post(BUSY, json=DOCUMENT)) for _ in range(60)]
        refusal = await next(asyncio.as_completed(flood))
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        assert (await client.post(OTHER, json=DOCUMENT)).is_success
        assert (await client.get("/healthz")).is_success
        released.set()
        statuses = [answer.status_code for answer in await asyncio.gather(*flood)]
        assert (statuses.count(200), statuses.count(429)) == (50, 10)
        assert (await client.post(BUSY, json=DOCUMENT)).is_success

    drive(runtime, scenario)


@on_sqlite
def test_large_bodies_share_a_budget_that_small_ones_do_not_need(runtime, monkeypatch):
    monkeypatch.setattr(_admission, "BODY_BYTES", 5_000_000)
    large = {"text": "word " * 600_000}

    async def scenario(client):
        reading, go_on = asyncio.Event(), asyncio.Event()

        async def slowly():
            yield b'{"text": "' + large["text"].encode()
            reading.set()
            await go_on.wait()
            yield b'"}'

        first = asyncio.create_task(client.post(BUSY, content=slowly()))
        await reading.wait()
        refusal = await client.post(OTHER, json=large)
        assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
        assert (await client.post(OTHER, json=DOCUMENT)).is_success
        go_on.set()
        assert (await first).is_success
        assert (await client.post(OTHER, json=large)).is_success

    drive(runtime, scenario)


@on_sqlite
def test_a_body_that_stalls_gives_its_place_back(runtime, monkeypatch):
    monkeypatch.setattr(_admission, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(_admission, "RUNNING", 1)

    async def stalling():
        yield b"{"
        await asyncio.sleep(120)

    async def scenario(client):
        assert (await client.post(BUSY, content=stalling())).status_code == 408
        assert (await client.post(BUSY, json=DOCUMENT)).is_success

    drive(runtime, scenario)


def test_a_long_write_to_one_collection_holds_up_no_suggestion_in_another(impatient, trained):
    runtime, document = trained.runtime, {"id": "live", "text": text("cooking", 99)}
    Desk(runtime, "bulk").submit(*news(1))
    with runtime.change("bulk"):
        assert suggested(trained.suggest(document["text"])) == ["topic/cooking"]
        if runtime.settings.database_url:  # SQLite has one writer at a time
            assert suggested(trained.submit(document)[0]) == ["topic/cooking"]
