"""The optional sentence encoder, if its model is at hand. Nothing is downloaded."""

from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec

from benchmarks.everything.feature import Feature, Skipped
from benchmarks.everything.features.intake import submit
from benchmarks.everything.features.reading import suggest
from facetry import FacetClassifier
from facetry.client import Client
from facetry.domain.edits import Set
from facetry.domain.people import ADMIN
from facetry.service.collaboration import edits

MODEL, _BATCH = "Xenova/all-MiniLM-L6-v2", 10

Encoding = partial(Feature, each_database=False)


@contextmanager
def _with_the_model(b):
    if not (find_spec("onnxruntime") and find_spec("huggingface_hub")):
        raise Skipped("it needs `pip install 'facetry[encoder]'`")
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(MODEL, "onnx/model.onnx"), str):
        raise Skipped(f"it needs `hf download {MODEL} onnx/model.onnx tokenizer.json`")
    yield b


@contextmanager
def _encoded(b):
    with _with_the_model(b):
        other = b.on()
        submit(other, b.inputs.unseen[:20])
        _switch_on(other)
        if b.redis:
            other.stream = b.enter_context(Client(b.redis.url, collection=other.collection))
        yield other


def _examples(b):
    """With new texts, since a process remembers the vectors of recent ones."""
    chosen = b.inputs.unseen[: b.inputs.n // 200]
    return [document | {"text": f"{b.new_name()} {document['text']}"} for document in chosen]


def _fit(b):
    examples = _examples(b)
    texts, labels = [d["text"] for d in examples], [d["labels"]["topic"] for d in examples]
    FacetClassifier(encoder=MODEL).fit(texts, labels)


def _switch_on(b):
    edits.apply_edit(*b.at, Set("", {"encoder": MODEL}), ADMIN)
    b.train()


def _switch_on_by_command(b):
    submit(other := b.on(), _examples(b))
    other.command(f"schema set --encoder {MODEL}")
    other.command("train")


FEATURES = [
    Encoding(
        "encode and learn n/200",
        within=_with_the_model,
        library=_fit,
        command=_switch_on_by_command,
    ),
    Encoding(
        f"encode and suggest {_BATCH}",
        within=_encoded,
        library=lambda b: suggest(b, b.batch(_BATCH)),
        command=lambda b: b.command("suggest", b.site.file(b.batch(_BATCH))),
        http=lambda b: b.post("suggest", b.batch(_BATCH)),
        stream=lambda b: b.stream.suggest(b.batch(_BATCH)),
    ),
]
