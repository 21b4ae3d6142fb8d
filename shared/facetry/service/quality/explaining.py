"""Explaining the live model's score for a stored document, or for any text.

`text` is the id of a stored document, or a document that is not stored. `path` begins with the
facet; a facet alone, or None, stands for its likeliest category. `against` is a path within that
facet, whose score is subtracted. A `limit` of 0 lists everything.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.documents import Document
from facetry.insight.explaining.case import Case
from facetry.insight.explaining.evidence import check_length, highlight
from facetry.insight.explaining.exemplars import Exemplars
from facetry.insight.explaining.explainer import Explainer, category_for
from facetry.insight.explanation import (
    EXAMPLES,
    FEATURES,
    Chapters,
    Division,
    Examples,
    Explanation,
    Highlights,
)
from facetry.service.live import Live, live_model
from facetry.service.quality.labelled import labelled
from facetry.service.reading import stored_row
from facetry.service.runtime import Runtime, View
from facetry.store import documents, indexes, review

Text = str | Document
KEPT_COLLECTIONS = 2


def explain(
    runtime: Runtime,
    name: str,
    text: Text,
    path: str | None = None,
    *,
    against: str | None = None,
    limit: int = FEATURES,
) -> Explanation:
    return open_case(runtime, name, text, path, against).explanation(limit)


def examples(
    runtime: Runtime,
    name: str,
    text: Text,
    path: str | None,
    feature: str,
    *,
    against: str | None = None,
    limit: int = EXAMPLES,
) -> Examples:
    return open_case(runtime, name, text, path, against).examples(feature, limit)


def chapters(
    runtime: Runtime,
    name: str,
    text: Text,
    path: str | None,
    division: Division,
    *,
    against: str | None = None,
    limit: int = FEATURES,
) -> Chapters:
    return open_case(runtime, name, text, path, against).chapters(division, limit)


def highlights(runtime: Runtime, name: str, text: Text, path: str | None = None) -> Highlights:
    """Reads no labelled document, so it is quick even the first time."""
    model = live_model(runtime, name).required()
    with runtime.view(name) as view:
        (document, _), schema = _document(view, text), view.schema
    check_length(document)
    return highlight(model, schema, document, category_for(model, schema, document, path))


def open_case(
    runtime: Runtime, name: str, text: Text, path: str | None = None, against: str | None = None
) -> Case:
    """For several views of one text, all from the same model."""
    live = live_model(runtime, name)
    live.required()
    with runtime.view(name) as view:
        document, decisions = _document(view, text)
        if path is not None:
            view.schema.node(path)  # a slip is refused before any labelled document is read
        explainer = runtime.cache(_Explainers).current(runtime, view, live)
    return Case.of(explainer, document, path, against, decisions)


def _document(view: View, text: Text) -> tuple[Document, Decisions]:
    if isinstance(text, Document):
        return text, UNDECIDED
    row = stored_row(view, text)
    return row.document(), row.labelling().decide(view.schema)


@dataclass(frozen=True)
class _Kept:
    explainer: Explainer
    taught: int
    schema_version: int


class _Explainers:
    """By collection, the least recently used first."""

    def __init__(self) -> None:
        self._kept: dict[int, _Kept] = {}
        self._locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    def current(self, runtime: Runtime, view: View, live: Live) -> Explainer:
        id = view.collection.id
        with self._locks[id]:
            kept = self._kept[id] = _caught_up(self._kept.pop(id, None), runtime, view, live)
            for oldest in list(self._kept)[:-KEPT_COLLECTIONS]:
                self._kept.pop(oldest, None)
        return kept.explainer


def _caught_up(kept: _Kept | None, runtime: Runtime, view: View, live: Live) -> _Kept:
    """With the labels and the schema of the view, and with the live model."""
    collection, model = view.collection, live.required()
    meaning = model.vocabulary.meaning
    exemplars = Exemplars(model.header.learn_from, meaning.encoder if meaning else None)
    if kept is None or not kept.explainer.exemplars.is_worth_keeping_for(exemplars):
        kept, exemplars = None, _updated(exemplars, runtime, view)
    elif kept.taught < collection.taught or kept.schema_version != collection.schema_version:
        changed = {n for n, _ in review.labellings_since(view.conn, collection, kept.taught)}
        exemplars = _updated(kept.explainer.exemplars, runtime, view, changed)
    elif kept.explainer.model is model:
        return kept
    else:
        exemplars = kept.explainer.exemplars
    fetch, earlier = partial(_fetch, runtime), kept.explainer if kept else None
    explainer = Explainer(model, view.schema, exemplars, fetch, live.version, earlier)
    return _Kept(explainer, collection.taught, collection.schema_version)


def _updated(
    exemplars: Exemplars, runtime: Runtime, view: View, changed: Collection[int] = ()
) -> Exemplars:
    def fetch(numbers: list[int]) -> Iterator[Document]:
        return (row.document() for row in indexes.rows_at(view.conn, numbers))

    decisions = {number: each.decisions for number, each in labelled(runtime, view).items()}
    return exemplars.updated(decisions, fetch, changed)


def _fetch(runtime: Runtime, number: int) -> Document | None:
    with runtime.database.read() as conn:
        row = documents.by_numbers(conn, [number]).get(number)
    return row.document() if row else None
