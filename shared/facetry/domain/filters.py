"""Which documents of a collection someone wants to see."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.fields import checked_text
from facetry.domain.paths import fold

MAX_QUERY_LENGTH = 256
MAX_CONDITIONS = 100
MAX_PAGE = 1000

Filed = Literal["hard", "soft", "both"]
"""`hard` is a person's yes, and `soft` a suggestion."""
Order = Literal["newest", "oldest", "relevance", "surest", "doubtful"]
Scalar = str | int | float | bool


class Filter(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A document has to meet every condition."""

    categories: tuple[str, ...] = ()
    """Paths that begin with the facet. Each stands for all that is below it too."""
    filed: Filed = "both"
    min_confidence: float = 0
    max_confidence: float = 1
    """A person's yes has the confidence 1."""
    unfiled: tuple[str, ...] = ()
    """Facets in which the document has neither a yes nor a suggestion."""
    metadata: dict[str, Scalar | list[Scalar]] = {}
    """For each field, a value, or a list of which any will do."""
    query: str = ""
    """Words that must all occur. No character has a special meaning."""

    def __post_init__(self) -> None:
        if self.filed not in ("hard", "soft", "both"):
            raise BadInput(f"`filed` must be hard, soft or both, not {self.filed!r}.")
        if not 0 <= self.min_confidence <= self.max_confidence <= 1:
            raise BadInput("Confidences run from 0 to 1, and the least cannot be above the most.")
        if len(checked_text(self.query, "query")) > MAX_QUERY_LENGTH:
            raise TooLarge(
                f"A query has at most {MAX_QUERY_LENGTH} characters. "
                "For a whole text, ask for similar documents."
            )
        values = sum(1 for _ in field_values(self.metadata))
        if len(self.categories) + len(self.unfiled) + len(self.metadata) + values > MAX_CONDITIONS:
            raise TooLarge(f"A filter has at most {MAX_CONDITIONS} categories, fields and values.")

    @property
    def needs_search(self) -> bool:
        return bool(self.query.strip() or self.metadata)


def check_limit(limit: int) -> None:
    if not 0 <= limit <= MAX_PAGE:
        raise BadInput(f"`limit` runs from 0 to {MAX_PAGE:,}, not {limit:,}.")


def metadata_conditions(pairs: Iterable[str]) -> dict[str, Any]:
    """`Filter.metadata` from FIELD=VALUE pairs."""
    conditions: dict[str, list[str]] = {}
    for pair in pairs:
        field, equals, value = checked_text(pair, "metadata").partition("=")
        if not (equals and field.strip()):
            raise BadInput(f"Write a condition on metadata as FIELD=VALUE, not {pair[:100]!r}.")
        conditions.setdefault(fold(field), []).append(value)
    return conditions


def field_values(value: Any, field: str = "") -> Iterator[str]:
    """Each value in metadata with its field, in the form in which they are compared."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from field_values(inner, f"{field}.{name}" if field else str(name))
    elif isinstance(value, list):
        for item in value:
            yield from field_values(item, field)
    elif value is not None:
        whole = isinstance(value, float) and value.is_integer()
        yield f"{fold(field)}\0{fold(str(int(value) if whole else value))}"
