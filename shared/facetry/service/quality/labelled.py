"""What people have decided about each document, kept in memory and caught up on demand."""

import threading
from collections.abc import Mapping

from msgspec import Struct

from facetry.domain.content import Content
from facetry.domain.decisions import Decisions
from facetry.insight.search.excerpts import excerpt
from facetry.service.runtime import Runtime, View
from facetry.store import review
from facetry.store.documents import Stored
from facetry.text.terms import read


class Labelled(Struct, gc=False):
    decisions: Decisions
    brought: dict[int, int]
    """For each facet that a copy of the document labelled completely, when it did."""


class _Known:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.states: dict[int, tuple[int, int, dict[int, Labelled]]] = {}
        """By collection: the schema's version, the clock, and the documents."""


def labelled(runtime: Runtime, view: View) -> Mapping[int, Labelled]:
    """By number, the documents with any decision."""
    known, collection, schema = runtime.cache(_Known), view.collection, view.schema
    with known.lock:
        version, clock, found = known.states.get(collection.id, (None, 0, {}))
        if version != collection.schema_version or clock > collection.taught:
            clock, found = 0, {}
        if clock < collection.taught:
            found, shared = dict(found), dict[Decisions, Decisions]()
            for number, labelling in review.labellings_since(view.conn, collection, clock):
                if labelling and (decisions := labelling.decide(schema)):
                    brought = {facet: each.at for facet, each in labelling.complete.items()}
                    found[number] = Labelled(shared.setdefault(decisions, decisions), brought)
                else:
                    found.pop(number, None)
        known.states[collection.id] = collection.schema_version, collection.taught, found
    return found


def opening(row: Stored) -> str:
    """How the document's text begins: on one line, and without its tags."""
    document = row.document()
    return excerpt(read(Content(document.text, format=document.format))[0]).text
