"""The sentence encoder's vector as one more block of features."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from facetry.learn.arrays import Floats
from facetry.text.encoder import Encoder, EncoderOutage, load_encoder, unit

_LENGTH = 1.8
"""About that of all the blocks of terms together."""
_PRIOR_TEXTS = 10
"""The mean of only a few texts says more about their topics than about the encoder."""


class Meaning(Struct, frozen=True, dict=True):
    """Which encoder a model reads with, and how its vectors become feature values."""

    name: str
    fingerprint: bytes
    centre: Floats
    """What the collection's texts have in common. Left in, it lets more off-topic texts pass."""

    @classmethod
    def of(cls, name: str, encoder: Encoder, vectors: Floats) -> "Meaning":
        centre = vectors.sum(axis=0) / (len(vectors) + _PRIOR_TEXTS)
        return cls(name, encoder.fingerprint, centre)

    @cached_property
    def encoder(self) -> Encoder:
        encoder = load_encoder(self.name)
        if encoder.fingerprint != self.fingerprint:
            raise EncoderOutage(
                f"The files of the encoder {self.name!r} are not those that the model was learned "
                "with. Put those back, or run `facetry train --full`."
            )
        return encoder

    def values(self, vectors: Floats) -> Floats:
        """A text without a word keeps its zeros."""
        has_words = vectors.any(axis=1, keepdims=True)
        values: Floats = np.float32(_LENGTH) * unit(vectors - self.centre) * has_words
        return values
