"""Documents in, suggestions out. Every door calls these functions, a batch at a time."""

from collections.abc import Sequence

from facetry.domain.decisions import UNDECIDED
from facetry.domain.documents import Document
from facetry.domain.people import Actor, Role
from facetry.domain.records import WAITING, silence
from facetry.domain.results import Result, result_of
from facetry.domain.schema import Schema
from facetry.service.collaboration.senders import permitted
from facetry.service.labelling import Labeller, has_labels, only_unsaid
from facetry.service.live import Scored, live_in, live_model, recent_model
from facetry.service.running import tallies
from facetry.service.runtime import Change, Runtime
from facetry.store import documents as document_store
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored


def submit(
    runtime: Runtime,
    name: str,
    documents: Sequence[Document],
    actor: Actor,
    *,
    sent_at: Sequence[int] | None = None,
    classify: bool = True,
    overrule: bool = False,
) -> list[Result]:
    """Store the documents in one commit, and give a result for each.

    `sent_at` holds the times from which copies out of a queue count; otherwise they count as the
    newest. Without `classify`, a worker classifies them later.
    """
    actor.require(Role.CONTRIBUTOR)
    # Asking for the live version costs as much as scoring a text, and the transaction tells anyway.
    guess = recent_model(runtime, name) if classify else None
    while True:
        scored = (guess or live_model(runtime, name)).score(documents) if classify else None
        with runtime.change(name, create=True) as change:
            if guess and guess.version != change.collection.model:
                guess = None
                continue
            batch = _Batch(change, permitted(change, documents, actor), sent_at)
            batch.store(Labeller(change, actor, overrule))
            results = batch.answer(scored)
            batch.save()
        tallies.count_results(runtime, change.collection.name, results)
        return results


def suggest(
    runtime: Runtime, name: str, documents: Sequence[Document], top: int = 0
) -> list[Result]:
    """Stores nothing, and ignores labels."""
    with runtime.view(name) as view:
        schema = view.schema
    scored = live_in(runtime, view.collection).score(documents)
    answers = zip(documents, scored.answers(schema, top=top), strict=True)
    results = [result_of(d.id, scored.live.version, answer, schema) for d, answer in answers]
    tallies.count_results(runtime, view.collection.name, results)
    return results


def delete(
    runtime: Runtime,
    name: str,
    ids: Sequence[str],
    actor: Actor,
    *,
    sent_at: Sequence[int] | None = None,
) -> list[str]:
    """Remove the text, labels and suggestions of these documents. Returns the ids that existed."""
    actor.require(Role.EDITOR)
    with runtime.change(name, create=sent_at is not None) as change:
        stored = document_store.by_ids(change.conn, change.collection.id, ids, with_text=False)
        doomed: dict[str, tuple[Stored, int]] = {}
        marks: dict[str, Stored] = {}
        for position, id in enumerate(ids):
            row = stored.get(id)
            at = sent_at[position] if sent_at else max(change.now, row.sent_at + 1 if row else 0)
            if row and at > row.sent_at:
                doomed[id] = row, at
            elif row is None and sent_at:
                # Another consumer may still hold the copy that this entry is meant to delete.
                marks[id] = marks.get(id) or _new_row(change, id)
                marks[id].sent_at = marks[id].deleted_at = at
        document_store.insert(change.conn, list(marks.values()))
        existed = [id for id, (row, _) in doomed.items() if row.text is not None]
        erase(change, list(doomed.values()))
    return existed


def erase(change: Change, rows: Sequence[tuple[Stored, int]]) -> None:
    """Leave of each document only its id and the time of its deletion."""
    marks = []
    for row, at in rows:
        mark = Stored(row.number, row.collection, row.id, row.arrived_at, at, at, taught=row.taught)
        mark.changed = mark.written = change.collection.clock
        if row.labelling_json:
            change.teach(mark)
        change.collection.documents -= row.text is not None
        marks.append(mark)
    document_store.update(change.conn, marks)
    verdict_store.forget(change.conn, [mark.number for mark in marks])


class _Batch:
    def __init__(
        self, change: Change, documents: Sequence[Document], sent_at: Sequence[int] | None
    ) -> None:
        self.change, self.documents, self.sent_at = change, documents, sent_at
        ids = [document.id for document in documents]
        self.rows = document_store.by_ids(change.conn, change.collection.id, ids)
        self.first_new = change.collection.next_number
        self.latest: dict[str, int] = {}
        """For each id, the position of the copy that the row now holds."""
        self.warnings: dict[int, list[str]] = {}
        self.relabelled: list[Stored] = []
        """Rows that took only labels from this batch."""

    def store(self, labeller: Labeller) -> None:
        labelled = [
            (document, self.rows.get(document.id))
            for position, document in enumerate(self.documents)
            if has_labels(document) and not self._is_outdated(position)
        ]
        if labelled:
            labeller.declare(labelled)
        change, rows, clock = self.change, self.rows, self.change.collection.clock
        for position, document in enumerate(self.documents):
            row = rows.get(document.id)
            if row is None:
                row = rows[document.id] = _new_row(change, document.id)
            elif self._is_outdated(position):
                self._take_overtaken_labels(labeller, position, row)
                continue
            at = self.sent_at[position] if self.sent_at else max(change.now, row.sent_at + 1)
            if row.text is None:
                change.collection.documents += 1
                row.set_document(document)
                row.written = clock
            else:
                self._replace(row, document)
            row.sent_at, row.changed = max(at, row.sent_at), clock
            self.latest[document.id] = position
            if labelled and has_labels(document):
                self.warnings[position] = labeller.label(document, row, at)
        labeller.finish()

    def answer(self, scored: Scored | None) -> list[Result]:
        change, schema, clock = self.change, self.change.schema, self.change.collection.clock
        rows = [self.rows[document.id] for document in self.documents]
        if scored is None:
            version, answers = None, [silence(schema, WAITING)] * len(rows)
        else:
            version = scored.live.version
            decisions = None
            if any(row.labelling_json for row in rows):
                decisions = [
                    r.labelling().decide(schema) if r.labelling_json else UNDECIDED for r in rows
                ]
            answers = scored.answers(schema, decisions)
        # A model that went live since the scoring has not been told to visit these documents.
        outdated = version is None or version != change.collection.model
        for position in self.latest.values():
            row = rows[position]
            if version is not None:
                row.set_answer(version, answers[position])
                row.pending = False
            if outdated and (scored or clock in (row.written, row.taught)):
                change.postpone(row)
        results = [result_of(r.id, version, a, schema) for r, a in zip(rows, answers, strict=True)]
        for position, warnings in self.warnings.items():
            results[position].warnings = warnings or None
        return results

    def save(self) -> None:
        rows = [self.rows[id] for id in self.latest]
        document_store.insert(self.change.conn, [r for r in rows if r.number >= self.first_new])
        document_store.update(self.change.conn, [r for r in rows if r.number < self.first_new])
        if self.relabelled:
            document_store.update_labels(self.change.conn, self.relabelled)

    def _is_outdated(self, position: int) -> bool:
        """Whether a newer copy is stored: by revision where the two differ, or else by time."""
        document = self.documents[position]
        if (row := self.rows.get(document.id)) is None:
            return False
        if None not in (document.revision, row.revision) and document.revision != row.revision:
            return (document.revision or 0) < (row.revision or 0)
        return self.sent_at is not None and self.sent_at[position] < row.sent_at

    def _take_overtaken_labels(self, labeller: Labeller, position: int, row: Stored) -> None:
        """Two consumers may store copies out of order, and the older may hold the only labels."""
        document, at = self.documents[position], self.sent_at[position] if self.sent_at else 0
        if at <= (row.deleted_at or 0) or at >= row.sent_at or document.revision != row.revision:
            return
        if has_labels(unsaid := only_unsaid(document, row.labelling())):
            labeller.declare([(unsaid, row)])
            self.warnings[position] = labeller.label(unsaid, row, at)
            row.changed = self.change.collection.clock
            self.change.postpone(row)
            self.relabelled.append(row)

    def _replace(self, row: Stored, document: Document) -> None:
        before, schema = row.document(), self.change.schema
        row.set_document(document)
        if document.revision is None:
            row.revision = before.revision
        if _as_learned(before, schema) == _as_learned(document, schema):
            row.vector = row.vector or before.vector
            if (before.metadata, before.language) == (document.metadata, document.language):
                return
        elif row.labelling_json:
            self.change.teach(row)
        row.written = self.change.collection.clock


def _new_row(change: Change, id: str) -> Stored:
    collection = change.collection
    row = Stored(collection.next_number, collection.id, id, change.now)
    collection.size += 1
    return row


def _as_learned(document: Document, schema: Schema) -> tuple[object, ...]:
    fields = [(document.metadata or {}).get(field) for field in schema.options.learn_from]
    return document.title, document.text, document.format, document.layers, fields
