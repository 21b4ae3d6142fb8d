"""The shape of a stored document, as the API describes it and the client reads it."""

from facetry.domain.documents import Document
from facetry.domain.results import Suggestion


class StoredDocument(Document, kw_only=True):
    """A document and its current result. `labels` holds every yes, from verdicts too."""

    model: int | None
    suggestions: list[Suggestion]
    abstained: dict[str, str]
