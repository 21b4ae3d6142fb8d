"""The answers that the labelled documents would have got, had the model not seen them."""

import numpy as np

from facetry.domain.results import Answer, Scored
from facetry.domain.schema import Schema
from facetry.learn.arrays import Floats, Ints, owners, starts_of
from facetry.learn.choosing import Chooser, Ranked
from facetry.learn.evidence import FLOOR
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
        heads = owners(held_out.starts)
        runs = held_out.places.astype(np.int64) * len(header.heads) + header.heads.contests[heads]
        self._ranked = Ranked(
            starts_of(np.bincount(held_out.places, minlength=len(self.keys))),
            heads[order],
            held_out.scores[order],
            _leads(runs, held_out.scores)[order],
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


def _leads(runs: Ints, scores: Floats) -> Floats:
    """How far each score is above the others of its run. Rivals not on record are at the floor."""
    order = np.lexsort((-scores, runs))
    is_first = np.diff(runs[order], prepend=-1) != 0
    following = np.where(np.roll(is_first, -1), FLOOR, np.roll(scores[order], -1))
    leads = np.empty_like(scores)
    leads[order] = is_first * (scores[order] - following).clip(0)
    return leads


def _likely(lists: list[list[Scored]]) -> list[list[Scored]]:
    return [[scored for scored in each if scored[1]] for each in lists]
