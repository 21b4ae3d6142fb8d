"""From confidences to answers, under today's schema and what people have already decided."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.results import Answer, Scored
from facetry.domain.schema import Schema
from facetry.learn.arrays import NO, UNKNOWN, YES, Flags, Floats, Ints, end_to_end
from facetry.learn.evidence import FLOOR
from facetry.learn.heads import Heads
from facetry.learn.tuning import Tuning, recall_weight_of, threshold_for

_SUGGESTED, _UNLIKELY, _NO_WORDS, _OFF_TOPIC, _DECIDED, _UNLEARNED, _RETIRED = range(7)
REASONS = {
    _UNLIKELY: "no category is likely enough",
    _NO_WORDS: "the text has no word that the model knows",
    _OFF_TOPIC: "the text is unlike the labelled documents",
    _DECIDED: "a person has already decided",
    _UNLEARNED: "no category has been learned yet",
    _RETIRED: "the facet is retired",
}
_PARENT_F = 1.2
"""Puts a parent's threshold at 0.6: a vaguer suggestion is worth making only if it is safer."""
_UNSTATED, _HORIZON = 2, 3


class Ranked(NamedTuple):
    """Document n has the entries from `starts[n]` to `starts[n + 1]`, a scope before its heads."""

    starts: Ints
    heads: Ints
    scores: Floats
    leads: Floats
    """How far each score is above those of all its rivals, or 0."""
    confidences: Floats
    """Below another head: given that one."""


class Chooser:
    """A model's heads laid over one schema. Categories are indexed by their ids."""

    def __init__(
        self, heads: Heads, tuning: Tuning, inferred: Mapping[int, bool], schema: Schema
    ) -> None:
        self.schema, self._facet_ids = schema, list(schema.facets)
        self._facet_numbers = {facet: number for number, facet in enumerate(self._facet_ids)}
        size = schema.last_id + 1
        facets, thresholds = np.zeros(size, np.int64), np.full(size, np.inf, np.float32)
        exclusive = np.zeros(size, bool)
        for category in schema.categories.values():
            facets[category.id] = self._facet_numbers[category.facet]
            stated = schema.facets[category.facet].exclusive
            exclusive[category.id] = inferred.get(category.facet) if stated is None else stated
        for id in schema.suggestible:
            thresholds[id] = threshold_for(_PARENT_F, recall_weight_of(id, schema))

        today = [(c in schema.recorded and schema.current(c)) or 0 for c in heads.of_category]
        scopes, directness = heads.scopes[heads.contests], np.zeros(size, np.float32)
        feeds: list[list[int]] = []
        for head, id in enumerate(today):
            scope = today[scopes[head]] if scopes[head] >= 0 else 0
            counted = {scope, *schema.implied_yes(scope)} if scope else set()
            feeds.append(sorted({id, *schema.implied_yes(id)} - counted) if id else [])
            if id and not schema.facet_of(id).exclusive:
                exclusive[id] &= heads.exclusive[heads.contests[head]]
            if id in schema.suggestible:
                thresholds[id] = min(
                    tuning.thresholds[head], thresholds[id] if directness[id] else 1
                )
                directness[id] = (heads.filed[head] + 0.01) / (heads.examples[head] + 0.01)

        learned = {schema.categories[id].facet for id in today if id}
        idle = [
            _RETIRED if facet.retired else _UNLIKELY if facet.id in learned else _UNLEARNED
            for facet in schema.facets.values()
        ]
        above = [
            sorted(schema.implied_yes(c)) if c in schema.categories else [] for c in range(size)
        ]
        self._plan = (
            *(np.array(today, np.int64), scopes, tuning.gates, *end_to_end(feeds)),
            *(facets, thresholds, directness, *end_to_end(above)),
            *(exclusive, np.array(idle, np.int64)),
        )
        self._nothing_decided = self._encode([UNDECIDED])

    def answers(self, ranked: Ranked, decisions: Sequence[Decisions] | None) -> list[Answer]:
        suggestions, reasons = self._run(ranked, decisions, 0)
        answers = [Answer(each, {}) for each in suggestions]
        for place in reasons.ravel().nonzero()[0].tolist():
            document, facet = divmod(place, len(self._facet_ids))
            answers[document].abstained[self._facet_ids[facet]] = REASONS[reasons.item(place)]
        return answers

    def candidates(
        self, ranked: Ranked, decisions: Sequence[Decisions] | None, top: int
    ) -> list[list[Scored]]:
        return self._run(ranked, decisions, top)[0]

    def confidences(self, ranked: Ranked) -> list[list[Scored]]:
        """Of every category that the entries say anything about, parents too."""
        return self._run(ranked, None, -1)[0]

    def _run(
        self, ranked: Ranked, decisions: Sequence[Decisions] | None, top: int
    ) -> tuple[list[list[Scored]], Ints]:
        numbers, stated = np.zeros(len(ranked.starts) - 1, np.int64), self._nothing_decided
        if decisions:
            distinct: dict[Decisions, int] = {}
            numbers[:] = [distinct.setdefault(each, len(distinct)) for each in decisions]
            stated = self._encode(list(distinct))
        arguments: tuple[Any, ...] = *ranked, numbers, *stated, *self._plan, top
        ends, ids, confidences, reasons = _choose(*arguments)
        scored = list(zip(ids.tolist(), confidences.tolist(), strict=True))
        return [scored[start:end] for start, end in pairwise(ends.tolist())], reasons

    def _encode(self, distinct: Sequence[Decisions]) -> tuple[Ints, Ints]:
        """Each one as triples: a truth and a category, or _HORIZON, a facet and its horizon."""
        known, numbers = self.schema.categories, self._facet_numbers
        encoded: list[list[int]] = []
        for each in distinct:
            encoded.append([])
            for truth, ids in (UNKNOWN, each.unknown), (NO, each.no), (YES, each.yes):
                encoded[-1] += [item for id in ids if id in known for item in (truth, id, 0)]
            for facet, horizon in each.horizons:
                encoded[-1] += [_HORIZON, numbers[facet], horizon] if facet in numbers else []
        return end_to_end(encoded)


@njit(cache=True, nogil=True)
def _choose(
    starts: Ints,
    heads: Ints,
    scores: Floats,
    leads: Floats,
    confidences: Floats,
    decided: Ints,
    stated_starts: Ints,
    stated: Ints,
    today: Ints,
    scopes: Ints,
    gates: Floats,
    feed_starts: Ints,
    feeds: Ints,
    facets: Ints,
    thresholds: Floats,
    directness: Floats,
    above_starts: Ints,
    above: Ints,
    exclusive: Flags,
    idle: Ints,
    top: int,
) -> tuple[Ints, Ints, NDArray[np.float64], Ints]:
    """Suggestions if `top` is 0, so many candidates a facet if it is more, and otherwise all."""
    documents, room = len(starts) - 1, 0
    for head in heads:
        room += feed_starts[head + 1] - feed_starts[head]
    ends, reasons = np.zeros(documents + 1, np.int64), np.empty((documents, len(idle)), np.int64)
    chosen, chosen_confidences = np.empty(room, np.int64), np.empty(room, np.float64)
    # Scratch, by category, head and facet. Each document leaves it as it found it.
    truths, covered = np.zeros(len(facets), np.int64), np.zeros(len(facets), np.int64)
    belief, merit = np.zeros(len(facets), np.float64), np.empty(len(facets), np.float64)
    touched, joint = np.empty(len(facets), np.int64), np.empty(len(today), np.float64)
    horizons, yeses = np.empty(len(idle), np.int64), np.empty(len(idle), np.int64)
    taken, likeliest = np.empty(len(idle), np.int64), np.empty(len(idle), np.float64)
    for category in range(len(facets)):
        truths[category] = _UNSTATED

    def truth_of(category: int) -> int:
        if truths[category] != _UNSTATED:
            return int(truths[category])
        return NO if category <= horizons[facets[category]] else UNKNOWN

    end = 0
    for document in range(documents):
        is_blank = starts[document] == starts[document + 1]
        for facet in range(len(idle)):
            horizons[facet] = yeses[facet] = taken[facet] = likeliest[facet] = 0
            reasons[document, facet] = idle[facet]
            if is_blank and idle[facet] == _UNLIKELY:
                reasons[document, facet] = _NO_WORDS
        own = stated[stated_starts[decided[document]] : stated_starts[decided[document] + 1]]
        for at in range(0, len(own), 3):
            if own[at] == _HORIZON:
                horizons[own[at + 1]], reasons[document, own[at + 1]] = own[at + 2], _DECIDED
            else:
                truths[own[at + 1]] = own[at]
                if own[at] == YES:
                    yeses[facets[own[at + 1]]] += exclusive[own[at + 1]]
                    reasons[document, facets[own[at + 1]]] = _DECIDED

        touches = 0
        for entry in range(starts[document], starts[document + 1]):
            head = heads[entry]
            category, scope = today[head], scopes[head]
            facet, truth = facets[category], truth_of(category) if category else UNKNOWN
            chance = confidences[entry] * (joint[scope] if scope >= 0 else 1.0)
            joint[head] = chance if truth == UNKNOWN else 1.0 * (truth == YES)
            if truth == NO or category == 0:
                continue
            is_open = reasons[document, facet] in (_UNLIKELY, _OFF_TOPIC)
            if scope < 0 and exclusive[category] and is_open and chance > likeliest[facet]:
                likeliest[facet] = chance
                # Words that any text has raise every score. Those that raise only one count twice.
                is_alone = scores[entry] - leads[entry] < FLOOR + 1e-4
                is_familiar = scores[entry] + leads[entry] * is_alone >= gates[head]
                reasons[document, facet] = _UNLIKELY if is_familiar else _OFF_TOPIC
            if top == 0 and not exclusive[category] and scores[entry] < gates[head]:
                continue
            chance = max(chance, 1e-9)
            for fed in feeds[feed_starts[head] : feed_starts[head + 1]]:
                if belief[fed] == 0:
                    touched[touches] = fed
                    touches += 1
                belief[fed] += chance if exclusive[category] else chance * (1 - belief[fed])

        eligible = 0
        for place in range(touches):
            category = touched[place]
            facet, ancestors = (
                facets[category],
                above[above_starts[category] : above_starts[category + 1]],
            )
            fits = truth_of(category) == UNKNOWN and thresholds[category] < np.inf
            if top > 0:
                fits &= directness[category] > 0
                merit[category] = belief[category] * directness[category]
            elif top == 0:
                fits &= belief[category] >= thresholds[category]
                fits &= not (exclusive[category] and reasons[document, facet] == _OFF_TOPIC)
                if fits and exclusive[category] and yeses[facet]:
                    yeses_above = 0
                    for ancestor in ancestors:
                        yeses_above += truths[ancestor] == YES and exclusive[ancestor]
                    fits = yeses_above == yeses[facet]
                if fits:
                    for ancestor in ancestors:
                        covered[ancestor] = document + 1
                # Backing off to a parent comes second to any head that is likely enough.
                merit[category] = belief[category] + (directness[category] > 0)
            else:
                merit[category] = belief[category]
            if fits:
                touched[place] = touched[eligible]
                spot = eligible
                while spot and merit[touched[spot - 1]] < merit[category]:
                    touched[spot] = touched[spot - 1]
                    spot -= 1
                touched[spot] = category
                eligible += 1

        for category in touched[:eligible]:
            facet = facets[category]
            counts = top > 0 or (top == 0 and exclusive[category])
            if (counts and taken[facet] >= max(top, 1)) or covered[category] == document + 1:
                continue
            taken[facet] += counts
            reasons[document, facet] = _SUGGESTED
            confidence, spot = np.rint(1e4 * min(belief[category], 1.0)) / 1e4, end
            while spot > ends[document] and chosen_confidences[spot - 1] < confidence:
                chosen[spot], chosen_confidences[spot] = (
                    chosen[spot - 1],
                    chosen_confidences[spot - 1],
                )
                spot -= 1
            chosen[spot], chosen_confidences[spot] = category, confidence
            end += 1
        ends[document + 1] = end

        for category in touched[:touches]:
            belief[category] = 0
        for at in range(0, len(own), 3):
            if own[at] != _HORIZON:
                truths[own[at + 1]] = _UNSTATED
    return ends, chosen[:end], chosen_confidences[:end], reasons
