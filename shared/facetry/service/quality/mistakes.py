"""Labels that are probably mistakes: those that the model disputes when it has not seen them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from facetry.domain.decisions import Decisions
from facetry.domain.results import Scored, Suggestion, named
from facetry.domain.schema import Schema
from facetry.service.quality.labelled import opening
from facetry.service.quality.out_of_fold import OutOfFold, out_of_fold, with_held_out
from facetry.service.runtime import Runtime
from facetry.store import documents, review

_FEWEST_EXAMPLES = 5
"""With fewer, a low confidence says more about the model than about the label."""
_LEAST_DOUBT = 0.5
_CHUNK = 500


class Mistake(Struct):
    id: str
    title: str
    excerpt: str
    doubt: float
    """From 0.5 to 1."""
    doubted: Suggestion | None
    """A yes that the model finds unlikely, with its out-of-fold confidence."""
    missing: Suggestion | None
    """A no that the model finds likely."""


class Mistakes(Struct):
    model: int | None
    mistakes: list[Mistake]


class _Dispute(NamedTuple):
    doubt: float
    number: int
    doubted: Scored | None
    missing: Scored | None


def probable_mistakes(
    runtime: Runtime, name: str, path: str | None = None, limit: int = 20
) -> Mistakes:
    """Likeliest first, within a facet or category. Repeating a label as a verdict settles it."""
    live = with_held_out(runtime, name)
    with runtime.view(name) as view:
        schema, within = view.schema, set(view.schema.categories)
        if path:
            node = schema.node(path).id
            within = {node, *schema.descendants(node)}
        disputes = out_of_fold(runtime, view, live).remembered(_disputes)
        remaining = (each for each in disputes if not within.isdisjoint(_categories(each)))
        found: list[Mistake] = []
        while len(found) < limit and (chunk := list(islice(remaining, min(_CHUNK, 2 * limit)))):
            numbers = [each.number for each in chunk]
            settled = review.confirmed(view.conn, numbers)
            rows = documents.by_numbers(view.conn, numbers)
            for each in chunk:
                if not any((each.number, id) in settled for id in _categories(each)):
                    row, doubt = rows[each.number], round(each.doubt, 4)
                    pair = (x and named([x], schema)[0] for x in (each.doubted, each.missing))
                    found.append(Mistake(row.id, row.title, opening(row), doubt, *pair))
    return Mistakes(live.version, found[:limit])


def _disputes(folds: OutOfFold) -> list[_Dispute]:
    """Likeliest first."""
    judge = _Judge(folds.schema, folds.live.required().exclusive, folds.learned.examples)
    disputes = (
        dispute
        for number, scored in folds.confidences.items()
        for dispute in judge.disputes(number, folds.known[number].decisions, scored)
        if dispute.doubt > _LEAST_DOUBT
    )
    return sorted(disputes, key=lambda each: -each.doubt)


class _Judge(NamedTuple):
    schema: Schema
    exclusive: Mapping[int, bool]
    examples: Mapping[int, int]

    def disputes(
        self, number: int, decisions: Decisions, scored: Sequence[Scored]
    ) -> Iterator[_Dispute]:
        """For each facet, its least likely yes against its likeliest no."""
        categories, confidences = self.schema.categories, dict(scored)
        yeses: dict[int, list[Scored]] = defaultdict(list)
        noes: dict[int, list[Scored]] = defaultdict(list)
        for id in decisions.filed & self.schema.suggestible:
            if self.examples[id] >= _FEWEST_EXAMPLES:
                yeses[categories[id].facet].append((id, confidences.get(id, 0.0)))
        for id, confidence in scored:
            facet, truth = categories[id].facet, decisions.of(categories[id])
            is_rival = self.exclusive.get(facet) and facet in yeses
            is_below = not decisions.filed.isdisjoint(self.schema.ancestors(id))
            if truth is False or (truth is None and is_rival and not is_below):
                noes[facet].append((id, confidence))
        for facet in yeses.keys() | noes.keys():
            yes = min(yeses[facet], key=lambda each: each[1], default=None)
            no = max(noes[facet], key=self._specific_and_likely, default=None)
            unlikely, likely = 1 - yes[1] if yes else 0.0, no[1] if no else 0.0
            swapped = (unlikely + likely) / 2
            if self.exclusive.get(facet):
                yield _Dispute(swapped, number, yes, no)
            else:
                # A label may also be only extra or only missing, which ranks below a swap.
                doubt = (swapped + max(unlikely, likely)) / 2
                yield _Dispute(
                    doubt, number, yes if unlikely > 0.5 else None, no if likely > 0.5 else None
                )

    def _specific_and_likely(self, scored: Scored) -> float:
        """A parent sums up its children, and gives way to one that is nearly as likely."""
        return scored[1] * (0.8 if self.schema.children(scored[0]) else 1)


def _categories(dispute: _Dispute) -> list[int]:
    return [scored[0] for scored in (dispute.doubted, dispute.missing) if scored]
