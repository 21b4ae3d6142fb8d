"""How far a collection has got."""

from typing import Any

from msgspec import Struct

from facetry.service.runtime import Runtime, View
from facetry.store import documents, leases, models, stale


class FacetStatus(Struct):
    categories: int
    exclusive: bool
    inferred: bool
    """Whether `exclusive` comes from the labels, rather than from a setting."""


class Status(Struct):
    collection: str
    documents: int
    pending: int
    """Stored, and not yet classified."""
    stale: int
    """Documents that reclassification has still to visit."""
    unlearned_verdicts: int
    """Changes of labels or of the schema that no model has seen."""
    model: int | None
    pinned: bool
    reclassified_with: int | None
    learning: bool
    failure: str | None
    facets: dict[str, FacetStatus]


def learner_lease(collection: int) -> str:
    return f"learn:{collection}"


def status(runtime: Runtime, name: str) -> Status:
    with runtime.view(name) as view:
        conn, collection = view.conn, view.collection
        unlearned = documents.count_taught_since(conn, collection, collection.learned)
        lease = leases.expiry(conn, learner_lease(collection.id))
        died = lease is not None and lease < runtime.now()
        return Status(
            collection=collection.name,
            documents=collection.documents,
            pending=documents.count_pending(conn, collection),
            stale=stale.count(conn, collection.id),
            unlearned_verdicts=unlearned or int(collection.has_unlearned_changes),
            model=collection.model,
            pinned=collection.pinned,
            reclassified_with=collection.reclassified,
            learning=lease is not None and not died,
            failure="The learner was stopped in mid-cycle." if died else collection.failure,
            facets=_facets(view),
        )


def _facets(view: View) -> dict[str, FacetStatus]:
    versions = models.listed(view.conn, view.collection.id)
    summary: dict[str, Any] = versions[0].summary if versions else {}
    inferred = summary.get("exclusive_facets", [])
    return {
        facet.name: FacetStatus(
            len(view.schema.descendants(facet.id)),
            facet.id in inferred if facet.exclusive is None else facet.exclusive,
            facet.exclusive is None,
        )
        for facet in view.schema.facets.values()
    }
