"""The answers that the labelled documents would have got, had the model not seen them."""

import numpy as np

from facetry.domain.results import Answer, Scored
from facetry.domain.schema import Schema
from facetry.learn.arrays import owners, starts_of
from facetry.learn.choosing import Chooser, Ranked
from facetry.learn.held_out import NEGLIGIBLE
from facetry.learn.model import Model


class Replay:
    """Puts the out-of-fold confidences through the model's thresholds. Lists follow `keys`."""

    def __init__(self, model: Model, schema: Schema) -> None:
        held_out, header = model.held_out, model.header
        self.keys: list[int] = held_out.documents.tolist()
        # A negligible entry is on record only because it is a yes, and must not give that away.
        confidences = held_out.confidences * (held_out.best | (held_out.confidences > NEGLIGIBLE))
        order = np.argsort(held_out.places, kind="stable")
        self._ranked = Ranked(
            starts_of(np.bincount(held_out.places, minlength=len(self.keys))),
            owners(held_out.starts)[order],
            held_out.scores[order],
            confidences[order],
        )
        self._chooser = Chooser(header.heads, header.tuning, model.exclusive, schema)

    def answers(self) -> list[Answer]:
        """Before any precision aim has its say."""
        return self._chooser.answers(self._ranked, None)

    def candidates(self, top: int) -> list[list[Scored]]:
        return _likely(self._chooser.candidates(self._ranked, None, top))

    def confidences(self) -> list[list[Scored]]:
        return _likely(self._chooser.confidences(self._ranked))


def _likely(lists: list[list[Scored]]) -> list[list[Scored]]:
    return [[scored for scored in each if scored[1]] for each in lists]
