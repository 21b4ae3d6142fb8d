"""Checking the precision aims on a fair sample of the labels, and telling where they stand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct

from facetry.domain.results import Scored
from facetry.domain.schema import Facet, Schema
from facetry.insight.quality.evaluation import is_decided
from facetry.learn import aims
from facetry.learn.aims import Aim
from facetry.learn.model import Model
from facetry.learn.replay import Replay
from facetry.service.live import Live, live_model
from facetry.service.quality.labelled import Labelled, labelled
from facetry.service.runtime import Runtime
from facetry.store import review
from facetry.store.review import Drawn

Trial = tuple[int, float, bool]


class Standing(Struct):
    path: str
    """The facet, or the category with its facet first."""
    aim: float
    met: bool
    sample: int
    """The documents whose labels count as evidence."""
    threshold: float | None
    precision: float | None
    lower_bound: float | None
    answered: float
    """The share of the sample that gets a suggestion."""
    audits_needed: int | None
    statement: str


def standing(runtime: Runtime, name: str) -> list[Standing]:
    """Each precision aim, and what the live model has shown of it."""
    live = live_model(runtime, name)
    with runtime.view(name) as view:
        return described(live, view.schema)


def described(live: Live, schema: Schema) -> list[Standing]:
    return [
        Standing(
            schema.full_path(node),
            aim.aim,
            aim.threshold is not None,
            aim.sample,
            aim.threshold,
            aim.precision,
            aim.lower_bound,
            aim.answered,
            aim.audits_needed,
            _statement(aim),
        )
        for node, aim in of_live(live, schema).items()
    ]


def of_live(live: Live, schema: Schema) -> dict[int, Aim]:
    return aims.standing(live.model.header.aims if live.model else (), schema)


def facet_of(node: int, schema: Schema) -> int:
    return node if node in schema.facets else schema.categories[node].facet


def checked(runtime: Runtime, name: str, model: Model) -> Model:
    """The model, with what its out-of-fold suggestions show about each aim. Nothing is trained."""
    with runtime.view(name) as view:
        schema = view.schema
        if not (wanted := aims.standing((), schema)):
            return model.with_aims(())
        known, drawn = labelled(runtime, view), review.drawn(view.conn, view.collection.id)
    replay = Replay(model, schema)
    suggested = {k: a.suggestions for k, a in zip(replay.keys, replay.answers(), strict=True)}
    by_facet: dict[int, dict[int, Aim]] = defaultdict(dict)
    for id, aim in wanted.items():
        by_facet[facet_of(id, schema)][id] = aim
    found = []
    for facet, own in by_facet.items():
        sample = {
            number: known[number]
            for number in suggested.keys() & known.keys()
            if _is_fair(known[number], drawn.get(number), facet, schema)
        }
        trials = defaultdict(list)
        for node, trial in _trials(sample, suggested, schema.facets[facet], own, schema):
            trials[node].append(trial)
        found += [aims.check(id, aim.aim, len(sample), trials[id]) for id, aim in own.items()]
    return model.with_aims(tuple(found))


def _is_fair(document: Labelled, drawn: Drawn | None, facet: int, schema: Schema) -> bool:
    """An answered audit, or complete labels that a document brought before review picked it."""
    if drawn and drawn.audit:
        return is_decided(document.decisions, facet, schema)
    return facet in document.brought and (drawn is None or document.brought[facet] < drawn.at)


def _trials(
    sample: Mapping[int, Labelled],
    suggested: Mapping[int, list[Scored]],
    facet: Facet,
    own: Mapping[int, Aim],
    schema: Schema,
) -> Iterator[tuple[int, Trial]]:
    """Each suggestion in the sample, with the facet or category whose aim it counts for."""
    setters = aims.aimed(schema)
    for number, document in sample.items():
        for id, confidence in suggested[number]:
            category = schema.categories[id]
            truth = document.decisions.of(category)
            # People harden what is right and pass over what is wrong, so in an audit a suggestion
            # that nobody confirmed counts against the aim.
            if category.facet != facet.id or (truth is None and facet.id in document.brought):
                continue
            nodes = {setters[id].id} if id in setters else set()
            if not truth:
                # Out of fold, a wrong parent hides which of its children would have been suggested.
                nodes |= schema.descendants(id) & own.keys()
            yield from ((node, (number, confidence, bool(truth))) for node in nodes)


def _statement(aim: Aim) -> str:
    if aim.threshold is None:
        return f"Not met, so nothing is suggested: {aim.reason}."
    return (
        f"Met from a confidence of {aim.threshold:.2f}: {aim.precision:.1%} right (at least "
        f"{aim.lower_bound:.1%}), with {aim.answered:.0%} of {aim.sample:,} documents answered."
    )
