import pytest

from facetry.text.encoder import Encoder
from support.encoders import write_encoder


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch):
    """Every text that goes through an encoder, none of which remembers any."""
    texts, encode = [], Encoder._encode

    def noting(self, missing):
        texts.extend(missing.values())
        return encode(self, missing)

    monkeypatch.setattr(Encoder, "_encode", noting)
    monkeypatch.setattr("facetry.text.encoder._KEPT_VECTORS", 0)
    return texts
