"""A contributor may replace the text of their own document, and of nobody else's."""

from collections.abc import Sequence

from msgspec.structs import replace

from facetry.domain.documents import Document
from facetry.domain.errors import Forbidden
from facetry.domain.people import Actor, Role
from facetry.service.runtime import Change
from facetry.store import documents as document_store
from facetry.store import senders
from facetry.store.documents import Stored


def permitted(change: Change, documents: Sequence[Document], actor: Actor) -> Sequence[Document]:
    """The copies as this actor may store them. Of another's document, only labels get through."""
    if actor.role >= Role.EDITOR:
        return documents
    conn, collection, ids = change.conn, change.collection, [d.id for d in documents]
    last_sent = senders.last_sent(conn, collection.id, ids, actor.name)
    guarded = {
        id: row
        for id, row in document_store.by_ids(conn, collection.id, ids).items()
        if row.text is not None and not _is_theirs(row, last_sent.get(id, 0), actor)
    }
    senders.record(conn, collection, sorted(set(ids) - guarded.keys()), actor.name)
    return [_labels_only(d, guarded[d.id]) if d.id in guarded else d for d in documents]


def _is_theirs(row: Stored, last_sent: int, actor: Actor) -> bool:
    """Once others have labelled a text, a new one would change what their labels teach."""
    labelling = row.labelling()
    authors = {label.who for label in labelling.labels.values()}
    authors |= {completion.who for completion in labelling.complete.values()}
    return row.written <= last_sent and authors <= {actor.name}


def _labels_only(copy: Document, row: Stored) -> Document:
    if (copy.title, copy.text) != (row.title, row.text):
        raise Forbidden(
            f"Someone else has sent or labelled the document {row.id!r}, so only an editor may "
            "replace its text. Send yours under another id."
        )
    said = {key: getattr(copy, key) for key in ("labels", "rejected", "partial", "unknown")}
    return replace(row.document(), **said)
