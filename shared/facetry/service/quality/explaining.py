"""Explaining the live model's score for a stored document, or for any text.

`text` is the id of a stored document, or a document that is not stored. `path` begins with the
facet; a facet alone, or None, stands for its likeliest category. `against` is a path within that
facet, whose score is subtracted. A `limit` of 0 lists everything.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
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
from facetry.learn.fitting.corpus import Example
from facetry.learn.model import Model
from facetry.service.live import live_model
from facetry.service.reading import stored_row
from facetry.service.runtime import Runtime, View
from facetry.store import documents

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
    model = live.required()
    with runtime.view(name) as view:
        document, decisions = _document(view, text)
        if path is not None:
            view.schema.node(path)  # a slip is refused before any labelled document is read
        explainer = runtime.cache(_Explainers).current(runtime, view, model, live.version)
    return Case.of(explainer, document, path, against, decisions)


def _document(view: View, text: Text) -> tuple[Document, Decisions]:
    if isinstance(text, Document):
        return text, UNDECIDED
    row = stored_row(view, text)
    return row.document(), row.labelling().decide(view.schema)


@dataclass
class _Kept:
    explainer: Explainer
    taught: int
    schema_version: int


class _Explainers:
    """By collection, the least recently used first. Each catches up with the labels."""

    def __init__(self) -> None:
        self._kept: dict[int, _Kept] = {}
        self._locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    def current(self, runtime: Runtime, view: View, model: Model, version: int | None) -> Explainer:
        collection, learn_from = view.collection, model.header.learn_from
        encoder = model.vocabulary.meaning.encoder if model.vocabulary.meaning else None
        with self._locks[collection.id]:
            kept = self._kept.pop(collection.id, None)
            if (
                kept is None
                or kept.schema_version != collection.schema_version
                or kept.explainer.exemplars.learn_from != learn_from
                or kept.explainer.exemplars.encoder is not encoder
            ):
                exemplars, taught = Exemplars(learn_from, encoder), 0
            else:
                exemplars, taught = kept.explainer.exemplars, kept.taught
            if taught < collection.taught:
                exemplars = _caught_up(exemplars, view, taught)
            if (
                not kept
                or kept.explainer.exemplars is not exemplars
                or kept.explainer.model is not model
            ):
                fetch = partial(_fetch, runtime)
                explainer = Explainer(model, view.schema, exemplars, fetch, version)
                kept = _Kept(explainer, max(taught, collection.taught), collection.schema_version)
            self._kept[collection.id] = kept
            for oldest in list(self._kept)[:-KEPT_COLLECTIONS]:
                self._kept.pop(oldest, None)
            return kept.explainer


def _caught_up(exemplars: Exemplars, view: View, since: int) -> Exemplars:
    def changes() -> Iterator[documents.Stored]:
        return documents.taught_since(view.conn, view.collection, since)

    stale = {row.number for row in changes()} if since else set()
    examples = (
        Example(row.number, row.document(), row.labelling().decide(view.schema))
        for row in changes()
        if row.text is not None
    )
    return exemplars.changed(examples, stale)


def _fetch(runtime: Runtime, number: int) -> Document | None:
    with runtime.database.read() as conn:
        row = documents.by_numbers(conn, [number]).get(number)
    return row.document() if row else None
