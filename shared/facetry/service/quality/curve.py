"""The learning curve: fits on growing samples of the labels. It publishes and stores nothing."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from facetry.domain.decisions import UNDECIDED
from facetry.domain.errors import BadInput, Conflict
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Schema
from facetry.insight.quality.evaluation import Learned, Outcome, figures, is_decided
from facetry.insight.quality.learning_curve import FacetCurve, curve_of
from facetry.learn.aims import without_aims
from facetry.learn.learner import Example, Learner
from facetry.learn.model import Model
from facetry.service.quality.labelled import labelled
from facetry.service.runtime import Runtime
from facetry.store import documents

MAX_REPEATS = 10
_MOST_LABELLED, _MOST_UNLABELLED, _MOST_SCORED = 25_000, 3000, 2000
_FOLDS, _STEPS, _FEWEST = 5, 5, 4

Run = tuple[int, int]
"""The repeat, and the number of labels."""


class LearningCurve(Struct):
    documents: int
    repeats: int
    facets: list[FacetCurve]


def learning_curve(
    runtime: Runtime,
    name: str,
    actor: Actor,
    *,
    facet: str | None = None,
    repeats: int = 3,
    watch: Callable[[Sequence[Run]], Iterable[Run]] = iter,
) -> LearningCurve:
    """Each repeat holds out another fifth. `watch` gets the runs, to show progress."""
    actor.require(Role.EDITOR)
    if not 2 <= repeats <= MAX_REPEATS:
        raise BadInput(f"`repeats` must be from 2 to {MAX_REPEATS}.")
    schema, facets, examples, unlabelled = _read(runtime, name, facet)
    held = len(examples) // _FOLDS
    sizes = [(len(examples) - held) >> step for step in reversed(range(_STEPS))]
    runs = [(repeat, size) for repeat in range(repeats) for size in sizes if size >= _FEWEST]
    found: dict[str, dict[int, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for repeat, size in watch(runs if held else []):
        tested, others = _split(examples, repeat, held)
        if model := Learner().fit(schema, [*others[:size], *unlabelled]):
            training, held_out = _f1(model, schema, others[:size]), _f1(model, schema, tested)
            for each in training.keys() & held_out.keys() & facets:
                found[each][size].append((training[each], held_out[each]))
    if not found:
        raise Conflict(
            f"A curve needs at least {_FOLDS} labelled documents, and some that are a no for a "
            "category. Label more, or reject wrong suggestions."
        )
    curves = [curve_of(each, found[each]) for each in sorted(found)]
    return LearningCurve(len(examples), repeats, curves)


def _read(
    runtime: Runtime, name: str, facet: str | None
) -> tuple[Schema, set[str], list[Example], list[Example]]:
    with runtime.view(name) as view:
        schema, known = view.schema, labelled(runtime, view)
        facets = [schema.facet(facet)] if facet else list(schema.facets.values())
        numbers = [
            number
            for number in sorted(known)
            if any(is_decided(known[number].decisions, each.id, schema) for each in facets)
        ]
        numbers = random.Random(0).sample(numbers, min(len(numbers), _MOST_LABELLED))
        rows = documents.by_numbers(view.conn, numbers)
        sample = documents.unlabelled_sample(view.conn, view.collection, _MOST_UNLABELLED)
        unlabelled = [Example(row.number, row.document(), UNDECIDED) for row in sample]
    examples = [Example(n, rows[n].document(), known[n].decisions) for n in numbers]
    return without_aims(schema), {each.name for each in facets}, examples, unlabelled


def _split(examples: list[Example], repeat: int, held: int) -> tuple[list[Example], list[Example]]:
    """The held-out documents, and the others in the order in which they are added."""
    start = repeat % _FOLDS * held
    others = examples[:start] + examples[start + held :]
    random.Random(repeat).shuffle(others)
    return examples[start : start + held], others


def _f1(model: Model, schema: Schema, examples: Sequence[Example]) -> dict[str, float]:
    scored = [(each.decisions, each.content) for each in examples[:_MOST_SCORED] if each.content]
    answers = model.choose(model.score([content for _, content in scored]), schema)
    outcomes = map(Outcome.of, (decisions for decisions, _ in scored), answers)
    measured = figures(outcomes, schema, Learned(), 1)
    return {each.facet: each.micro_f1 for each in measured if each.micro_f1 is not None}
