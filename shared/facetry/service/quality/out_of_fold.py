"""The live model's answers on the labelled documents, from folds that had not seen them."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from facetry.domain.errors import DamagedModel
from facetry.domain.results import Scored
from facetry.domain.schema import Schema
from facetry.insight.quality.evaluation import Learned, Outcome
from facetry.learn.aims import aimed, enforce
from facetry.learn.replay import Replay
from facetry.service.live import Live, fall_back, live_model
from facetry.service.quality import aims
from facetry.service.quality.labelled import Labelled, labelled
from facetry.service.runtime import Runtime, View

T = TypeVar("T")


class OutOfFold:
    """For one model, schema and set of labels. Mappings go by the documents' numbers."""

    def __init__(self, live: Live, schema: Schema, known: Mapping[int, Labelled]) -> None:
        self.live, self.schema, self.known = live, schema, known
        self._results: dict[Hashable, Any] = {}

    def remembered(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """`work(self, *arguments)`, worked out once."""
        if (work, arguments) not in self._results:
            self._results[work, arguments] = work(self, *arguments)
        result: T = self._results[work, arguments]
        return result

    def outcomes(self, k: int = 0) -> dict[int, Outcome]:
        """With rankings that reach to `k`."""
        answers = self._replay.answers()
        enforce(self.live.required().header.aims, answers, self.schema, out_of_fold=True)
        if k:
            # Twice as deep, since a category that is unknown for a document drops out of them.
            for answer, candidates in zip(answers, self._replay.candidates(2 * k), strict=True):
                answer.candidates = candidates
        return {
            number: Outcome.of(self.known[number].decisions, answer)
            for number, answer in zip(self._replay.keys, answers, strict=True)
            if number in self.known
        }

    @cached_property
    def confidences(self) -> dict[int, list[Scored]]:
        found = zip(self._replay.keys, self._replay.confidences(), strict=True)
        return {number: scored for number, scored in found if number in self.known}

    @cached_property
    def learned(self) -> Learned:
        """Precision aims raise the thresholds. A category that one holds back has none."""
        thresholds = {id: round(value, 4) for id, value in self.live.required().thresholds.items()}
        standing = aims.of_live(self.live, self.schema)
        for id, setter in aimed(self.schema).items():
            usual = thresholds.pop(id, 0.0)
            if (needed := standing[setter.id].threshold) is not None:
                thresholds[id] = max(usual, needed)
        examples = Counter(id for each in self.known.values() for id in each.decisions.yes)
        return Learned(thresholds, examples)

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self.live.required(), self.schema)


class _Latest:
    found: OutOfFold | None = None


def out_of_fold(runtime: Runtime, view: View, live: Live) -> OutOfFold:
    """The same one until anything changes. `live` comes from `with_held_out`."""
    latest, known = runtime.cache(_Latest), labelled(runtime, view)
    found = latest.found
    if not (found and found.live is live and found.schema is view.schema and found.known is known):
        found = latest.found = OutOfFold(live, view.schema, known)
    return found


def with_held_out(runtime: Runtime, name: str) -> Live:
    """The live model with its out-of-fold results, whose damage shows only when they are read."""
    live = live_model(runtime, name)
    try:
        _ = live.required().held_out
    except DamagedModel as damage:
        fall_back(runtime, name, damage)
        return with_held_out(runtime, name)
    return live
