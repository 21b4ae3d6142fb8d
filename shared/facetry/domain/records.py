"""A stored document: the document and its result in one object, which `import` reads back."""

from collections.abc import Iterable
from typing import Any

from facetry.domain.decisions import Decisions
from facetry.domain.documents import Document, Paths
from facetry.domain.judging import KINDS
from facetry.domain.labels import Labelling
from facetry.domain.results import Answer, Result
from facetry.domain.schema import Schema
from facetry.domain.times import to_datetime
from facetry.domain.verdicts import PastVerdict

NO_MODEL = "there is no model yet: label some documents first"
WAITING = "the document is waiting to be classified"


def silence(schema: Schema, reason: str) -> Answer:
    return Answer([], dict.fromkeys(schema.facets, reason))


def still_valid(answer: Answer, schema: Schema, decisions: Decisions) -> Answer:
    """A stored answer, less what verdicts and schema edits have overtaken since."""
    kept = [
        (id, confidence)
        for id, confidence in answer.suggestions
        if id in schema.suggestible and decisions.of(schema.categories[id]) is None
    ]
    answered = {schema.categories[id].facet for id, _ in kept}
    quiet = (facet for facet in schema.facets if facet not in answered)
    reason = "no category is left to suggest"
    return Answer(kept, {facet: answer.abstained.get(facet, reason) for facet in quiet})


def record_of(
    document: Document, labelling: Labelling, schema: Schema, result: Result
) -> dict[str, Any]:
    optional = {
        "title": document.title,
        "format": document.format if document.format != "text" else None,
        "language": document.language,
        "layers": document.layers,
        "metadata": document.metadata,
        **_described(labelling, schema),
    }
    record: dict[str, Any] = {"id": document.id, "text": document.text, "labels": {}}
    record |= {key: value for key, value in optional.items() if value}
    if document.revision is not None:
        record["revision"] = document.revision
    record.update(model=result.model, suggestions=result.suggestions, abstained=result.abstained)
    return record


def _described(labelling: Labelling, schema: Schema) -> dict[str, Any]:
    if not (labelling.labels or labelling.complete):
        return {}
    decisions = labelling.decide(schema)
    complete = dict(decisions.horizons)
    labels: Paths = {schema.facets[facet].name: [] for facet in complete}
    partial = [name for name in _paths(schema, decisions.filed) if name not in labels]
    said_no = {schema.current(id) for id, x in labelling.labels.items() if x.value is False}
    # Listing a category says no to nothing above or below it, so a no there has to be spelled out.
    below = frozenset().union(*map(schema.descendants, decisions.filed))
    implied = below.union(*map(schema.ancestors, decisions.filed))
    rejected = (c for c in said_no | implied if c and decisions.of(schema.categories[c]) is False)
    unknown = (
        id
        for facet in complete
        for id in (*decisions.unknown, *schema.added_after(facet, complete[facet]))
        if id not in implied and decisions.of(schema.categories[id]) is None
    )
    return {
        "labels": labels | _paths(schema, decisions.filed),
        "rejected": _paths(schema, rejected),
        "partial": partial,
        "unknown": _paths(schema, set(unknown)),
        "verdicts": _verdicts(labelling, schema, decisions),
    }


def _verdicts(labelling: Labelling, schema: Schema, decisions: Decisions) -> list[PastVerdict]:
    """The verdicts that still hold, oldest first."""
    held = {
        current: label
        for id, label in sorted(labelling.labels.items(), key=lambda item: item[1].at)
        if label.source == "verdict"
        and (current := schema.current(id))
        and decisions.of(schema.categories[current]) is label.value
    }
    return [
        PastVerdict(
            schema.facet_of(id).name, schema.paths[id], KINDS[x.value], x.who, to_datetime(x.at)
        )
        for id, x in sorted(held.items(), key=lambda item: item[1].at)
    ]


def _paths(schema: Schema, categories: Iterable[int]) -> Paths:
    paths: Paths = {}
    for id in sorted(categories, key=schema.paths.__getitem__):
        paths.setdefault(schema.facet_of(id).name, []).append(schema.paths[id])
    return paths
