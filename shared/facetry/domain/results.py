"""What the model thinks of a document: by id within the service, and by name at the doors."""

from msgspec import Struct

from facetry.domain.schema import Schema

Scored = tuple[int, float]
"""A category's id and its confidence."""


class Answer(Struct, array_like=True, omit_defaults=True, gc=False):
    suggestions: list[Scored]
    """Best first."""
    abstained: dict[int, str]
    """The reason, for each facet without a suggestion."""
    candidates: list[Scored] | None = None


class Suggestion(Struct, omit_defaults=True, gc=False):
    facet: str
    category: str
    confidence: float
    uri: str | None = None


class Result(Struct, omit_defaults=True, gc=False):
    id: str
    model: int | None
    suggestions: list[Suggestion]
    abstained: dict[str, str]
    candidates: list[Suggestion] | None = None
    warnings: list[str] | None = None


def named(scored: list[Scored], schema: Schema) -> list[Suggestion]:
    facets, categories, paths = schema.facets, schema.categories, schema.paths
    return [
        Suggestion(facets[categories[id].facet].name, paths[id], confidence, categories[id].uri)
        for id, confidence in scored
    ]


def result_of(id: str, model: int | None, answer: Answer, schema: Schema) -> Result:
    abstained = answer.abstained
    return Result(
        id,
        model,
        named(answer.suggestions, schema),
        {schema.facets[f].name: why for f, why in abstained.items()} if abstained else {},
        None if answer.candidates is None else named(answer.candidates, schema),
    )
