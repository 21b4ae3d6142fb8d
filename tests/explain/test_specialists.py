import json
from typing import get_args

import numpy as np
import pytest

from facetry.domain.content import Content
from facetry.domain.documents import Document
from facetry.domain.edits import Set
from facetry.domain.errors import BadInput, Conflict
from facetry.domain.profiles import LearnerName
from facetry.learn.kernel.svm import KERNEL_LEARNERS
from facetry.learn.model import Model
from facetry.service import intake
from facetry.service.live import live_model
from facetry.service.quality import explaining
from facetry.service.runtime import Runtime
from support.authors import HABITS, essays, prose
from support.corpus import TOPICS, news, text
from support.desk import Desk, suggested
from support.servers import eventually


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def styled(desk):
    desk.submit(*essays())
    desk.edit(Set("author", {"profile": "style"}))
    desk.train()
    return desk


def model_of(desk):
    return live_model(desk.runtime, desk.name).model


def test_style_tells_authors_by_their_small_words_and_is_explained_exactly(styled):
    for author in HABITS:
        assert suggested(styled.suggest(prose(author, "new"))) == [f"author/{author}"]
    document = Document(prose("Brook", "new", 120))
    why = explaining.explain(styled.runtime, "default", document, "author/Brook", limit=4)
    assert why.score == pytest.approx(model_of(styled).raw_scores([document])[0, 1], abs=1e-5)
    listed = sum(row.contribution for row in why.features)
    assert why.baseline + listed + why.rest == pytest.approx(why.score, abs=1e-9)
    assert why.listed("well")[0].feature in HABITS["Brook"].split()
    lacking = max(why.listed("under"), key=lambda row: row.significance)
    assert lacking.feature in f"{HABITS['Ames']} {HABITS['Cole']}".split()
    assert lacking.contribution > 0 == lacking.count


def test_an_authors_word_is_highlighted_for_them_even_where_it_is_scarce(styled):
    document = Document(prose("Brook", "new", 600) + " upon")
    marked = explaining.highlights(styled.runtime, "default", document, "author/Ames")
    weights = {piece: span.weight for piece, span in marked.pieces() if span}
    assert weights["upon"] > 0 > weights["whilst"]


def test_a_shorter_text_in_the_same_style_is_attributed_with_less_confidence(styled):
    short = prose("Ames", "new", 30)
    few, many = (styled.suggest(" ".join([short] * n), 1)["candidates"][0] for n in (1, 10))
    assert few["category"] == many["category"] == "Ames"
    assert few["confidence"] < many["confidence"]


def test_naming_an_author_does_not_make_a_text_theirs(styled):
    plain, naming = (styled.suggest(f"{w} {prose('Ames', 'new')}", 3) for w in ("Zed", "Cole"))
    assert plain["candidates"] == naming["candidates"]


def test_a_style_facet_and_a_topic_facet_answer_side_by_side(styled):
    styled.submit(*news())
    styled.train()
    assert "topic/cooking" in suggested(styled.suggest(text("cooking", "new")))
    assert "author/Cole" in suggested(styled.suggest(prose("Cole", "new")))
    assert "no word" in styled.suggest("жж")["abstained"]["author"]


def test_style_learns_from_hardened_examples_alone_and_from_bare_names(desk):
    desk.submit(*({"id": each["id"], "text": each["text"]} for each in essays(12)))
    for n in range(8):
        desk.judge("harden", f"Ames-{n}", "author/Ames")
    desk.edit(Set("author", {"profile": "style"}))
    desk.train()
    hers, his = model_of(desk).raw_scores([Content(prose(a, "new")) for a in ("Ames", "Cole")])
    assert hers > his
    for n in range(8):
        desk.judge("clear", f"Ames-{n}", "author/Ames")
    desk.train()
    assert suggested(desk.suggest(prose("Ames", "new"))) == []


def test_a_facet_may_name_exactly_the_kernels_that_exist(trained):
    assert set(get_args(LearnerName)) == {"linear", *KERNEL_LEARNERS}
    with pytest.raises(BadInput, match="learner"):
        trained.edit(Set("topic", {"learner": "cubic"}))


@pytest.mark.parametrize("kernel", KERNEL_LEARNERS)
def test_a_kernel_facet_is_learned_stored_and_served_to_another_process(trained, kernel):
    trained.edit(Set("topic", {"learner": kernel}))
    trained.train()
    other = Desk(Runtime(trained.runtime.settings))
    assert [each.learner for each in model_of(other).specialists] == [kernel]
    for topic in TOPICS:
        (result,) = other.submit({"text": text(topic, "new")})
        assert suggested(result) == [f"topic/{topic}"]
        assert result["suggestions"] == trained.suggest(text(topic, "new"))["suggestions"]
    other.runtime.close()


def test_a_kernel_facet_follows_verdicts_and_settings_and_refuses_to_be_explained(trained, http):
    trained.edit(Set("topic", {"learner": "geodesic"}))
    trained.submit(*news(8, ["astronomy"], labelled=False))
    trained.train()
    for n in range(8):
        trained.judge("harden", f"astronomy-{n}", "topic/astronomy")
    trained.train()
    trained.edit(Set("topic", {"recall_weight": 2.0}))
    trained.train()
    (result,) = http.post("/suggest", json={"text": text("astronomy", "new")}).json()["results"]
    assert suggested(result) == ["topic/astronomy"]
    with pytest.raises(Conflict, match=r"kernel SVM \(geodesic\)"):
        explaining.explain(trained.runtime, "default", "tennis-1", "topic/cooking")
    trained.edit(Set("topic", {"learner": "linear"}))
    trained.train()
    assert explaining.explain(trained.runtime, "default", "tennis-1", "topic/cooking").score < 0


def test_a_kernel_works_on_style_too(styled):
    styled.edit(Set("author", {"learner": "rbf"}))
    styled.train()
    assert suggested(styled.suggest(prose("Cole", "new"))) == ["author/Cole"]
    model, texts = model_of(styled), [Content(prose("Ames", "new"))]
    assert np.array_equal(
        Model.from_parts(model.parts()).raw_scores(texts), model.raw_scores(texts)
    )
    assert intake.suggest(styled.runtime, "default", []) == []


def test_an_incremental_cycle_trains_a_specialist_again_only_if_its_lessons_changed(styled):
    styled.submit(*news(130))
    styled.train()
    (before,) = model_of(styled).specialists
    styled.judge("reject", "tennis-1", "topic/sport/tennis")
    styled.train()
    assert model_of(styled).specialists[0] is before
    styled.submit({"text": prose("Cole", "more"), "labels": {"author": ["Cole"]}})
    styled.train()
    assert model_of(styled).specialists[0] is not before
    assert "author/Cole" in suggested(styled.suggest(prose("Cole", "new")))


def test_the_schedule_trains_a_kernel_facet_and_the_stream_serves_it(redis_site):
    redis_site.run("import", redis_site.file(news()))
    redis_site.run("schema", "set", "topic", "--learner", "sqrt-normalized")
    redis_site.serve()
    redis_site.settle()
    redis_site.redis.xadd("facetry:documents", {"id": "new", "text": text("cooking", "new")})
    ((_, entry),) = eventually(lambda: redis_site.redis.xrange("facetry:suggestions"), 60)
    assert suggested(json.loads(entry["result"])) == ["topic/cooking"]
    assert redis_site.http.get("/explain?document=new").status_code == 409
