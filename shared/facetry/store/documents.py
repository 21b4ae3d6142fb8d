"""Documents. Labels and suggestions are in the document's own row: intake writes once."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import starmap
from operator import attrgetter
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from facetry.domain.content import Format
from facetry.domain.documents import Document
from facetry.domain.labels import Labelling
from facetry.domain.results import Answer
from facetry.store.bulk import insert_many, update_many
from facetry.store.collections import Collection
from facetry.store.database import (
    Connection,
    Serial,
    is_sqlite,
    metadata,
    one_of,
    run,
    to_json,
)


class _Extras(Struct, omit_defaults=True):
    format: Format = "text"
    language: str | None = None
    layers: dict[str, str] | None = None
    metadata: dict[str, Any] | None = None


_read_extras = msgspec.json.Decoder(_Extras).decode
_read_labelling = msgspec.json.Decoder(Labelling).decode
_read_answer = msgspec.json.Decoder(Answer).decode
_NO_EXTRAS = _Extras()


class Stored(Struct, gc=False):
    """A row. A deleted document leaves one without text, so that a replay cannot bring it back."""

    number: int
    collection: int
    id: str
    arrived_at: int
    sent_at: int = 0
    deleted_at: int | None = None
    revision: int | None = None
    changed: int = 0
    """The collection's clock at the last change of any kind, for indexes that catch up."""
    written: int = 0
    """The clock at the last change of the text or the metadata."""
    taught: int | None = None
    """The clock at the last change of the labels, or of the text while it had labels."""
    pending: bool = False
    model: int | None = None
    answer_json: str | None = None
    labelling_json: str | None = None
    extras_json: str | None = None
    vector: bytes | None = None
    title: str = ""
    text: str | None = None

    def document(self) -> Document:
        """The document without its labels."""
        extras = _read_extras(self.extras_json) if self.extras_json else _NO_EXTRAS
        return Document(
            self.text or "",
            self.title,
            extras.format,
            extras.layers,
            extras.metadata,
            self.vector,
            self.id,
            self.revision,
            extras.language,
        )

    def set_document(self, document: Document) -> None:
        self.text, self.title, self.revision = document.text, document.title, document.revision
        self.vector = document.vector
        extras = _Extras(document.format, document.language, document.layers, document.metadata)
        self.extras_json = None if extras == _NO_EXTRAS else to_json(extras)

    def labelling(self) -> Labelling:
        return _read_labelling(self.labelling_json) if self.labelling_json else Labelling()

    def set_labelling(self, labelling: Labelling) -> None:
        self.labelling_json = None if labelling == Labelling() else to_json(labelling)

    def answer(self) -> Answer | None:
        return _read_answer(self.answer_json) if self.answer_json else None

    def set_answer(self, model: int | None, answer: Answer) -> None:
        self.model, self.answer_json = model, to_json(answer)


table = sa.Table(
    "documents",
    metadata,
    sa.Column("number", Serial, primary_key=True, autoincrement=False),
    # No foreign key: checking it would cost every insert a look-up.
    sa.Column("collection", sa.BigInteger, nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("arrived_at", sa.BigInteger, nullable=False),
    sa.Column("sent_at", sa.BigInteger, nullable=False),
    sa.Column("deleted_at", sa.BigInteger),
    sa.Column("revision", sa.BigInteger),
    sa.Column("changed", sa.BigInteger, nullable=False),
    sa.Column("written", sa.BigInteger, nullable=False),
    sa.Column("taught", sa.BigInteger),
    sa.Column("pending", sa.Boolean, nullable=False),
    sa.Column("model", sa.BigInteger),
    sa.Column("answer_json", sa.Text),
    sa.Column("labelling_json", sa.Text),
    sa.Column("extras_json", sa.Text),
    sa.Column("vector", sa.LargeBinary),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("text", sa.Text),
    sa.Index("documents_by_id", "collection", "id", unique=True),
    sa.Index("documents_by_change", "collection", "changed"),
    # These two are partial. Their conditions stand in the migration alone, since naming them here
    # would have every command import both dialects.
    sa.Index("documents_taught", "collection", "taught"),
    sa.Index("documents_pending", "collection", "number"),
)

_FIELDS = Stored.__struct_fields__
_COLUMNS = ", ".join(_FIELDS)
_COLUMNS_WITHOUT_TEXT = ", ".join(
    (
        *_FIELDS[: _FIELDS.index("extras_json")],
        "NULL, NULL, ''",
        "CASE WHEN text NOTNULL THEN '' END",
    )
)
_RARE = ("deleted_at", "revision", "taught", "labelling_json", "extras_json", "vector")
_USUAL = tuple(field for field in _FIELDS if field not in _RARE)
_rare_values, _NULLS = attrgetter(*_RARE), (None,) * len(_RARE)
# Only the partial index has this order. With a plain `=`, PostgreSQL walks the whole table for as
# long as its statistics recall an import, when everything was pending.
_PENDING = """
SELECT number FROM documents WHERE collection BETWEEN ? AND ? AND pending
ORDER BY collection DESC, number DESC LIMIT ?
"""
_ALIVE = table.c.text.is_not(None)
_LOOKUP_SIZE = 1000


def by_ids(
    conn: Connection, collection: int, ids: Sequence[str], *, with_text: bool = True
) -> dict[str, Stored]:
    """The rows that exist, those of deleted documents too. Without it, a text reads as empty."""
    columns = _COLUMNS if with_text else _COLUMNS_WITHOUT_TEXT
    rows = _look_up(conn, columns, "collection = ? AND", [collection], "id", ids)
    return {row[2]: Stored(*row) for row in rows}


def by_numbers(conn: Connection, numbers: Sequence[int]) -> dict[int, Stored]:
    rows = _look_up(conn, _COLUMNS, "text IS NOT NULL AND", [], "number", numbers)
    return {row[0]: Stored(*row) for row in rows}


def change_marks(conn: Connection, numbers: Sequence[int]) -> dict[int, int]:
    return dict(_look_up(conn, "number, changed", "", [], "number", numbers))


def insert(conn: Connection, rows: Sequence[Stored]) -> None:
    # SQLite's driver takes four times as long to bind a None as a number.
    fields = _USUAL if all(_rare_values(row) == _NULLS for row in rows) else _FIELDS
    insert_many(conn, table, fields, list(map(attrgetter(*fields), rows)))


def update(conn: Connection, rows: Sequence[Stored], fields: tuple[str, ...] = _FIELDS[3:]) -> None:
    if rows:
        update_many(conn, table, fields, "number", list(map(attrgetter(*fields, "number"), rows)))


def update_labels(conn: Connection, rows: Sequence[Stored]) -> None:
    update(conn, rows, ("changed", "taught", "pending", "labelling_json"))


def update_answers(conn: Connection, rows: Sequence[Stored]) -> None:
    update(conn, rows, ("changed", "pending", "model", "answer_json"))


def forget_answers(conn: Connection, collection: Collection) -> None:
    values = {"pending": True, "model": None, "answer_json": None, "changed": collection.clock}
    answered = table.c.model.is_not(None)
    conn.execute(table.update().where(_within(collection), answered).values(**values))


def every(conn: Connection, collection: Collection) -> Iterator[Stored]:
    """All documents, oldest first."""
    return scan(conn, _within(collection), _ALIVE)


def taught_since(conn: Connection, collection: Collection, clock: int) -> Iterator[Stored]:
    """Documents whose labels or labelled text changed after this reading; deleted ones too."""
    numbers = sa.select(table.c.number).where(_taught(collection, clock)).correlate(None)
    return scan(conn, table.c.number.in_(numbers))


def labellings(conn: Connection, collection: Collection) -> Iterator[tuple[int, Labelling]]:
    query = sa.select(table.c.number, table.c.labelling_json).where(_taught(collection, 0))
    for number, text in conn.execute(query.where(table.c.labelling_json.is_not(None))):
        yield number, _read_labelling(text)


def unlabelled_sample(conn: Connection, collection: Collection, size: int) -> Iterator[Stored]:
    """Up to `size` documents without labels: the same ones while the collection stays the same."""
    labelled = {number for number, _ in labellings(conn, collection)}
    numbers = [
        n for n in range(collection.first_number, collection.next_number) if n not in labelled
    ]
    chosen = sorted(random.Random(0).sample(numbers, size)) if len(numbers) > size else numbers
    for start in range(0, len(chosen), _LOOKUP_SIZE):
        yield from scan(conn, table.c.number.in_(chosen[start : start + _LOOKUP_SIZE]), _ALIVE)


def newest_pending(conn: Connection, collection: Collection, limit: int) -> Iterator[Stored]:
    """Newest first, so that a bulk import does not hold up what arrives after it."""
    numbers = [number for (number,) in run(conn, _PENDING, (collection.id, collection.id, limit))]
    return scan(conn, table.c.number.in_(numbers))


def answered_by_others(conn: Connection, numbers: range, model: int) -> Iterator[Stored]:
    in_range = table.c.number.between(numbers.start, numbers.stop - 1)
    return scan(conn, in_range, _ALIVE, table.c.model.is_distinct_from(model))


def first_since(conn: Connection, collection: Collection, time: int) -> int:
    """The number of the first document to arrive at or after this time."""

    def arrival(number: int) -> int:
        sql = "SELECT arrived_at FROM documents WHERE number = ?"
        return int(run(conn, sql, [number]).fetchone()[0])

    numbers = range(collection.first_number, collection.next_number)
    return numbers.start + bisect_left(numbers, time, key=arrival)


def any_pending(conn: Connection, collection: Collection) -> bool:
    return bool(run(conn, _PENDING, (collection.id, collection.id, 1)).fetchall())


def count_pending(conn: Connection, collection: Collection) -> int:
    sql = "SELECT count(*) FROM documents WHERE collection = ? AND pending"
    return run(conn, sql, [collection.id]).fetchone()[0] if any_pending(conn, collection) else 0


def count_taught_since(conn: Connection, collection: Collection, clock: int) -> int:
    return conn.scalar(sa.select(sa.func.count()).where(_taught(collection, clock))) or 0


def count_labelled(conn: Connection, collection: Collection) -> int:
    query = sa.select(sa.func.count()).where(_taught(collection, 0))
    return conn.scalar(query.where(table.c.labelling_json.is_not(None))) or 0


def scan(conn: Connection, *conditions: sa.ColumnElement[bool]) -> Iterator[Stored]:
    """Streams the rows in the order of their numbers."""
    query = sa.select(table).where(*conditions).order_by(table.c.number)
    at_once = 8 if is_sqlite(conn) else 32  # each may hold 20 MB
    with conn.execute(query, execution_options={"yield_per": at_once}) as rows:
        yield from starmap(Stored, rows)


def _look_up(
    conn: Connection, columns: str, where: str, given: list[Any], key: str, values: Sequence[Any]
) -> Iterator[Any]:
    for start in range(0, len(values), _LOOKUP_SIZE):
        condition, parameters = one_of(conn, key, values[start : start + _LOOKUP_SIZE])
        sql = f"SELECT {columns} FROM documents WHERE {where} {condition}"
        yield from run(conn, sql, [*given, *parameters])


def _within(collection: Collection) -> sa.ColumnElement[bool]:
    return table.c.number.between(collection.first_number, collection.next_number - 1)


def _taught(collection: Collection, clock: int) -> sa.ColumnElement[bool]:
    mark = table.c.taught
    return sa.and_(table.c.collection == collection.id, mark.is_not(None), mark > clock)
