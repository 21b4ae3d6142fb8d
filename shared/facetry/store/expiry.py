"""Finding the documents that may expire."""

import sqlalchemy as sa

from facetry.store import documents, proposals
from facetry.store.database import Connection


def unlabelled(conn: Connection, numbers: range, sent_before: int, limit: int) -> list[int]:
    """The first documents of the range that have no label, nor one that waits for a proposal."""
    row = documents.table.c
    query = sa.select(row.number).where(
        row.number.between(numbers.start, numbers.stop - 1),
        row.sent_at < sent_before,
        row.arrived_at < sent_before,
        row.labelling_json.is_(None),
        row.text.is_not(None),
        ~sa.exists().where(proposals.labels.c.document == row.number),
    )
    return list(conn.scalars(query.order_by(row.number).limit(limit)))
