import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from facetry import FacetClassifier
from facetry.domain.content import Content
from facetry.domain.errors import BadInput, Unavailable
from facetry.text.encoder import MAX_TOKENS, checked_encoder, load_encoder
from facetry.text.terms import count_terms
from support.corpus import TOPICS, news
from support.encoders import SYNONYMS, write_encoder

TEXTS = [document["text"] for document in news()]
LABELS = [document["labels"]["topic"] for document in news()]
FOREIGN = [SYNONYMS[topic] for topic in TOPICS]


@given(st.lists(st.text() | st.sampled_from([*TEXTS[:4], "oven \ud800"]), max_size=6))
def test_a_vector_is_the_same_alone_and_in_any_batch(folder, encoded, texts):
    encoder = load_encoder(folder)
    together = encoder.vectors(list(map(Content, texts)))
    assert together.shape == (len(texts), 16)
    for text, vector in zip(texts, together, strict=True):
        assert np.array_equal(encoder.vectors([Content(text)])[0], vector)
        assert round(float(np.linalg.norm(vector)), 2) == any(map(str.isalnum, text))


def test_only_the_start_of_a_long_text_is_read(folder):
    short, long = Content("oven"), Content("oven " * MAX_TOKENS + "goal " * 100_000)
    assert np.allclose(*load_encoder(folder).vectors([short, long]), atol=0.001)


def test_a_vector_is_reused_only_for_its_own_text_and_encoder(tmp_path, folder, encoded):
    content = Content("oven", metadata={"tag": "goal"})
    for _ in range(2):
        load_encoder(folder).vectors([content])
    content.title = "vote"
    load_encoder(folder).vectors([content])
    load_encoder(folder).vectors([content], ["tag"])
    load_encoder(write_encoder(tmp_path / "other", seed=1)).vectors([content], ["tag"])
    assert encoded == ["oven", "vote\noven", "vote\noven\ngoal", "vote\noven\ngoal"]


def test_a_relative_folder_is_kept_by_its_absolute_path(folder, monkeypatch):
    monkeypatch.chdir(Path(folder).parent)
    Path(folder, "onnx/model.onnx").rename(Path(folder, "model.onnx"))
    assert checked_encoder("encoder") == checked_encoder("./encoder/") == folder


def test_a_hub_name_is_loaded_from_the_hubs_cache(tmp_path, monkeypatch):
    repository = tmp_path / "models--maker--tiny"
    write_encoder(repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert checked_encoder("maker/tiny") == "maker/tiny"
    for name in "maker/absent", "", "no such name", "nul\0":
        with pytest.raises(BadInput, match="cannot be loaded"):
            checked_encoder(name)


@pytest.mark.parametrize("file", ["tokenizer.json", "onnx/model.onnx"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("junk")])
def test_a_missing_or_damaged_file_is_refused(folder, file, harm):
    harm(Path(folder, file))
    with pytest.raises(BadInput, match=r"cannot be loaded.*holds tokenizer\.json"):
        checked_encoder(folder)


def test_a_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(BadInput, match=r"onnxruntime is not installed.*facetry\[encoder\]"):
        FacetClassifier(encoder=folder).fit(TEXTS, LABELS)


def test_without_an_encoder_nothing_of_the_extra_is_imported():
    program = (
        "import sys, facetry, facetry.service.learning, facetry.service.collaboration.edits;"
        "facetry.FacetClassifier().fit(['oven', 'goal'], [1, 2]).predict(['oven']);"
        "print({'onnxruntime', 'tokenizers', 'huggingface_hub'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_encoder_files_words_that_no_example_has(folder):
    plain = FacetClassifier().fit(TEXTS, LABELS)
    fitted = clone(FacetClassifier(encoder=Path(folder))).fit(TEXTS, LABELS)
    assert plain.predict(FOREIGN) == [[]] * 4
    assert fitted.predict(FOREIGN) == [[topic] for topic in TOPICS]


def test_no_term_is_taken_for_a_dimension(folder):
    vocabulary = FacetClassifier(encoder=folder).fit(TEXTS, LABELS).model_.vocabulary
    strangers = count_terms([Content(" ".join(f"q{n}q" for n in range(20_000)))]).hashes
    assert (vocabulary.find(strangers) == -1).all()
    assert np.array_equal(vocabulary.find(vocabulary.hashes), np.arange(len(vocabulary)))


def test_it_still_abstains_on_blank_and_off_topic_texts(folder):
    fitted = FacetClassifier(encoder=folder).fit(TEXTS, LABELS)
    assert fitted.predict(["", "?!", "telescope galaxy orbit nebula"]) == [[], [], []]


def test_it_bootstraps_from_two_labels_a_category(folder):
    unlabelled = [document["text"] for document in news(30, prefix="u")]
    fitted = FacetClassifier(encoder=folder).fit(TEXTS[:8] + unlabelled, LABELS[:8] + [None] * 120)
    assert fitted.model_.bootstrapped
    assert fitted.predict(TEXTS) == LABELS


def test_a_saved_classifier_answers_the_same_until_its_encoder_is_replaced(folder, tmp_path):
    fitted = FacetClassifier(encoder=folder).fit(TEXTS, LABELS)
    fitted.save(tmp_path / "saved")
    loaded = FacetClassifier.load(tmp_path / "saved")
    assert loaded.get_params() == fitted.get_params()
    assert np.array_equal(loaded.predict_proba(FOREIGN), fitted.predict_proba(FOREIGN))
    write_encoder(Path(folder), seed=1)
    with pytest.raises(Unavailable, match="not those that the model was learned with"):
        FacetClassifier.load(tmp_path / "saved").predict(FOREIGN)
