"""The encoder's vectors, each in its document's row."""

from collections.abc import Sequence

from facetry.store.database import Connection, run_many
from facetry.store.documents import Stored


def save(conn: Connection, rows: Sequence[Stored]) -> None:
    """Passes over the documents that were rewritten or deleted since these rows were read."""
    sql = "UPDATE documents SET vector = ? WHERE number = ? AND written = ?"
    run_many(conn, sql, [(row.vector, row.number, row.written) for row in rows])
