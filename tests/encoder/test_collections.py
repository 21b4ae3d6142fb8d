from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from facetry.domain.edits import Set
from facetry.domain.errors import BadInput, Forbidden, Unavailable
from facetry.domain.people import ADMIN, Actor, Role
from facetry.service import live
from facetry.service.collaboration import edits
from facetry.service.encoding import encoded as encoded_rows
from facetry.service.quality import explaining, models
from facetry.service.runtime import Runtime
from facetry.store import documents
from facetry_workers.api import build_api
from support.corpus import news, text
from support.desk import Desk, suggested
from support.encoders import SYNONYMS, write_encoder
from support.servers import eventually
from support.site import TOKEN
from support.streaming import Consumers, Producer

COOKING = SYNONYMS["cooking"]


@pytest.fixture
def encoding(desk, folder, encoded):
    desk.submit(*news(), *news(3, labelled=False, prefix="u"))
    desk.edit(Set(None, {"encoder": folder}))
    desk.train()
    return desk


@pytest.fixture
def restarted(encoding):
    runtime = Runtime(encoding.runtime.settings)
    yield Desk(runtime)
    runtime.close()


def stored_vectors(desk):
    with desk.runtime.view(desk.name) as view:
        return {row.id: row.vector for row in documents.every(view.conn, view.collection)}


def test_switching_the_encoder_on_and_off_changes_the_answers(trained, folder):
    trained.submit({"id": "french", "text": COOKING})
    for encoder, expected in (folder, ["topic/cooking"]), (None, []):
        trained.edit(Set(None, {"encoder": encoder}))
        trained.train()
        assert suggested(trained.export()["french"]) == expected


def test_each_document_is_encoded_once_and_never_in_a_write(encoding, encoded, monkeypatch):
    write = encoding.runtime.database.write

    @contextmanager
    def watched():
        before = len(encoded)
        with write() as conn:
            yield conn
        assert len(encoded) == before

    monkeypatch.setattr(encoding.runtime.database, "write", watched)
    encoding.submit({"id": "live", "text": "oven live"})
    encoding.submit({"id": "later", "text": "oven later"}, classify=False)
    encoding.train()
    encoding.judge("harden", "live", "topic/cooking")
    encoding.train(full=True)
    encoding.get("later")
    explaining.explain(encoding.runtime, "default", "later")
    texts = [document["text"] for document in encoding.export().values()]
    assert [encoded.count(text) for text in texts] == [1] * 74
    assert all(stored_vectors(encoding).values())


def test_reclassifying_stores_the_vectors_that_learning_did_not_need(encoding):
    encoding.submit({"id": "later", "text": COOKING}, classify=False)
    assert stored_vectors(encoding)["later"] is None
    encoding.train()
    assert stored_vectors(encoding)["later"]


def test_a_rewritten_document_is_encoded_again(encoding):
    encoding.submit({"id": "a", "text": COOKING})
    encoding.submit({"id": "a", "text": SYNONYMS["politics"]}, classify=False)
    encoding.train()
    assert suggested(encoding.export()["a"]) == ["topic/politics"]


def test_a_vector_is_not_stored_for_a_text_that_changed_meanwhile(encoding):
    encoding.submit({"id": "a", "text": COOKING}, classify=False)
    with encoding.runtime.view("default") as view:
        rows = list(documents.every(view.conn, view.collection))
    encoding.submit({"id": "a", "text": "vote"}, classify=False)
    list(encoded_rows(encoding.runtime, view, rows))
    assert stored_vectors(encoding)["a"] is None


def test_another_encoder_replaces_every_vector(encoding, tmp_path):
    before = stored_vectors(encoding)
    encoding.edit(Set(None, {"encoder": write_encoder(tmp_path / "wider", dimensions=24)}))
    assert suggested(encoding.suggest(COOKING)) == ["topic/cooking"]
    encoding.train()
    assert all(len(vector) > len(before[id]) for id, vector in stored_vectors(encoding).items())
    assert suggested(encoding.suggest(COOKING)) == ["topic/cooking"]


def test_a_new_category_is_learned_incrementally(desk, folder):
    desk.edit(Set(None, {"encoder": folder}))
    desk.submit(*news(140))
    desk.train()
    desk.submit(*news(10, ["astronomy"]))
    desk.train()
    assert not models.listed(desk.runtime, "default")[0].full_fit
    assert suggested(desk.suggest(SYNONYMS["astronomy"])) == ["topic/astronomy"]


@pytest.mark.parametrize("role", [Role.CONTRIBUTOR, Role.EDITOR, Role.ADMIN])
def test_only_the_installations_admin_may_set_an_encoder(trained, tmp_path, role):
    with pytest.raises(Forbidden, match="installation's admin"):
        trained.edit(Set(None, {"encoder": str(tmp_path / "absent")}), Actor("ann", role, token=1))


def test_an_editor_may_switch_it_off_but_not_undo_that(encoding, folder):
    editor = Actor("ann", Role.EDITOR, token=1)
    encoding.edit(Set(None, {"expire_days": 9}), editor)
    encoding.edit(Set(None, {"encoder": None}), editor)
    with pytest.raises(Forbidden):
        edits.undo(encoding.runtime, "default", editor)
    edits.undo(encoding.runtime, "default", ADMIN)
    assert encoding.schema.options.encoder == folder


def test_an_encoder_that_does_not_load_is_not_set(trained, tmp_path):
    for wrong in str(tmp_path), 7:
        with pytest.raises(BadInput):
            trained.edit(Set(None, {"encoder": wrong}))
    assert trained.schema.options.encoder is None


def test_a_lost_encoder_is_an_outage_that_ends_when_it_is_back(restarted, folder):
    away = Path(folder).rename(f"{folder}-away")
    live.warm_up(restarted.runtime)
    with pytest.raises(Unavailable, match="cannot be loaded"):
        restarted.submit({"id": "a", "text": COOKING})
    with pytest.raises(Unavailable):
        restarted.train(full=True)
    assert "cannot be loaded" in restarted.status().failure
    away.rename(folder)
    assert suggested(restarted.submit({"id": "a", "text": COOKING})[0]) == ["topic/cooking"]


def test_over_http_a_lost_encoder_is_a_503(restarted, folder):
    Path(folder).rename(f"{folder}-away")
    with TestClient(build_api(restarted.runtime)) as client:
        headers = {"Authorization": f"Bearer {TOKEN}"}
        response = client.post(
            "/api/collections/default/documents", json=[{"text": COOKING}], headers=headers
        )
    assert response.status_code == 503
    assert "cannot be loaded" in response.text


def test_a_lost_encoder_can_be_switched_off(restarted, folder):
    Path(folder).rename(f"{folder}-away")
    restarted.edit(Set(None, {"encoder": None}))
    restarted.train()
    assert suggested(restarted.suggest(text("cooking"))) == ["topic/cooking"]


@pytest.mark.parametrize("against", [None, "politics"])
def test_an_explanation_adds_up_with_one_row_for_the_encoder(encoding, against):
    runtime, id = encoding.runtime, "ucooking-0"
    model = live.live_model(runtime, "default").required()
    with runtime.view("default") as view:
        document = documents.by_ids(view.conn, view.collection.id, [id])[id].document()
    paths = [view.schema.paths[c] for c in model.header.heads.of_category]
    scores = dict(zip(paths, model.raw_scores([document])[0], strict=True))
    for limit in 0, 1:
        why = explaining.explain(
            runtime, "default", id, "topic/cooking", against=against, limit=limit
        )
        (row,) = (row for row in why.features if row.kind == "encoder")
        assert row.contribution > 0.1 and row.significance > 0.1
        assert "meaning" in row.feature and row.rates == ["–"] * 3
        total = why.baseline + why.rest + sum(row.contribution for row in why.features)
        assert total == pytest.approx(why.score, abs=1e-6)
        assert why.score == pytest.approx(scores["cooking"] - scores.get(against, 0), abs=1e-4)
    found = explaining.examples(runtime, "default", id, "topic/cooking", row.key)
    assert (found.feature, found.kind) == (row.feature, "encoder")


def test_stream_entries_wait_out_a_lost_encoder(encoding, folder, redis_server, caplog):
    away = Path(folder).rename(f"{folder}-away")
    consumers = Consumers(encoding.runtime.settings, redis_server.url)
    producer = Producer(redis_server.client)
    consumers.start()
    try:
        producer.send(5)
        eventually(lambda: caplog.text.count("cannot be loaded") > 3)
        assert not producer.answered()
        away.rename(folder)
        producer.assert_nothing_lost(encoding.export)
    finally:
        consumers.close()
