"""The optional sentence encoder: an ONNX model that gives each text a vector of its meaning.

Its libraries are imported only when one is loaded.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetry.domain.content import Content
from facetry.domain.errors import BadInput, Unavailable
from facetry.text.terms import read

MAX_TOKENS = 128
_MAX_CHARACTERS = 16 * MAX_TOKENS
_MODEL, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_BATCH_TOKENS = 1024
_KEPT_ENCODERS, _KEPT_VECTORS = 4, 20_000
_STAMP_BYTES, _STORED = 16, np.dtype("<f2")
_loading = threading.Lock()


class EncoderOutage(Unavailable):
    """The encoder cannot work in this process. No document is to blame."""


class Encoder:
    """Safe to share between threads, each of which encodes on its own core.

    A vector's bytes begin with a stamp, the hash of the encoder's files and of the text. So one
    that was made by another encoder, or from another text, is never taken for the right one.
    """

    def __init__(self, model: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        settings = Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, Truncation(max_length=MAX_TOKENS)
        self._tokenizer = settings.compile()
        self.fingerprint = _digest(model) + _digest(tokenizer)
        self.dimensions: int = self._run([self._tokens("a " * MAX_TOKENS)]).shape[1]
        self.recent: OrderedDict[bytes, bytes] = OrderedDict()
        """By stamp, for texts that have no row: categories' names, or a cross-validation's."""
        self._lock = threading.Lock()

    def vectors(
        self, contents: Sequence[Content], learn_from: Sequence[str] = ()
    ) -> NDArray[np.float32]:
        """(texts, dimensions), of length one, or zero for a text without a word.

        Each is left in its `Content.vector`, and taken from there if it is still the right one.
        """
        texts = [read(each, learn_from)[0].strip()[:_MAX_CHARACTERS] for each in contents]
        data = [text.encode(errors="replace") for text in texts]
        stamps = [sha256(self.fingerprint + each).digest()[:_STAMP_BYTES] for each in data]
        known = {c.vector[:_STAMP_BYTES]: c.vector for c in contents if c.vector}
        with self._lock:
            known |= {stamp: self.recent[stamp] for stamp in stamps if stamp in self.recent}
        missing = {s: each.decode() for s, each in zip(stamps, data, strict=True) if s not in known}
        with _as_outage("The encoder failed"):
            fresh = self._encode(missing)
        with self._lock:
            self.recent |= fresh
            while len(self.recent) > _KEPT_VECTORS:
                self.recent.popitem(last=False)
        known |= fresh
        for content, stamp in zip(contents, stamps, strict=True):
            content.vector = known[stamp]
        values = np.frombuffer(b"".join(known[stamp][_STAMP_BYTES:] for stamp in stamps), _STORED)
        return values.reshape(-1, self.dimensions).astype(np.float32)

    def _encode(self, texts: dict[bytes, str]) -> dict[bytes, bytes]:
        """Only texts of one length share a batch, so no time goes on padding."""
        found, by_length = {}, defaultdict(list)
        for stamp, text in texts.items():
            if any(map(str.isalnum, text)) and (tokens := self._tokens(text)):
                by_length[len(tokens)].append((stamp, tokens))
            else:
                found[stamp] = stamp + np.zeros(self.dimensions, _STORED).tobytes()
        for length, group in by_length.items():
            size = _BATCH_TOKENS // length
            for first in range(0, len(group), size):
                stamps, batch = zip(*group[first : first + size], strict=True)
                for stamp, vector in zip(stamps, self._run(batch), strict=True):
                    found[stamp] = stamp + vector.astype(_STORED).tobytes()
        return found

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text.replace("_", " ")).ids

    def _run(self, batch: Sequence[list[int]]) -> NDArray[np.float32]:
        ids = np.array(batch, np.int64)
        offered = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        feed = {name: values for name, values in offered.items() if name in self._inputs}
        (output,) = self._session.run([self._output], feed)
        pooled = output.mean(axis=1) if output.ndim == 3 else output
        return unit(np.nan_to_num(pooled.astype(np.float32), posinf=0, neginf=0))


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def load_encoder(name: str) -> Encoder:
    """From a folder, given by its absolute path, or else from the Hugging Face hub."""
    with _as_outage(f"The encoder {name!r} cannot be loaded"):
        files = _in_folder(Path(name)) if Path(name).is_absolute() else _from_hub(name)
        with _loading:
            return _opened(*files, tuple(file.stat().st_mtime_ns for file in files))


def checked_encoder(name: str) -> str:
    """The name to keep for an encoder that someone has just chosen, once it is seen to work."""
    try:
        with _as_outage(f"The encoder {name!r} cannot be loaded"):
            folder = Path(name).expanduser()
            if name and (name.startswith(".") or folder.is_dir() or folder.is_absolute()):
                name = str(folder.resolve())
        load_encoder(name)
    except EncoderOutage as error:
        raise BadInput(str(error)) from error
    return name


@lru_cache(_KEPT_ENCODERS)
def _opened(model: Path, tokenizer: Path, modified: tuple[int, ...]) -> Encoder:
    return Encoder(model, tokenizer)


def _in_folder(folder: Path) -> tuple[Path, Path]:
    beside = folder / Path(_MODEL).name
    return beside if beside.exists() else folder / _MODEL, folder / _TOKENIZER


def _from_hub(name: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetched(file: str) -> Path:
        # Asking the hub again could bring newer files than a model was learned with.
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))

    return fetched(_MODEL), fetched(_TOKENIZER)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()


@contextmanager
def _as_outage(what: str) -> Iterator[None]:
    """These libraries' errors share no base but Exception."""
    try:
        yield
    except ImportError as error:
        raise EncoderOutage(
            f"{what}: {error.name} is not installed. Run `pip install 'facetry[encoder]'`."
        ) from error
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise EncoderOutage(
            f"{what}: {cause}. It must be a folder, or a model on the Hugging Face hub, that "
            f"holds {_TOKENIZER} and {_MODEL}."
        ) from error
