"""Importing files: check everything first, and then store it in batches."""

from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO

import msgspec
from msgspec import Struct

from facetry.domain.documents import Document
from facetry.domain.errors import BadInput
from facetry.domain.people import Actor, Role
from facetry.formats.documents import Record
from facetry.service.intake import submit
from facetry.service.labelling import Labeller, has_labels
from facetry.service.runtime import Runtime
from facetry.store import documents as document_store

BATCH_DOCUMENTS = 2000
BATCH_CHARACTERS = 16_000_000
SHOWN_PROBLEMS = 20


class ImportReport(Struct):
    documents: int = 0
    skipped: int = 0
    errors: list[str] = []
    """The first few."""
    warnings: list[str] = []
    """The first few that differ."""


def import_records(
    runtime: Runtime,
    name: str,
    records: Iterable[Record],
    actor: Actor,
    *,
    skip_bad: bool = False,
    overrule: bool = False,
    on_progress: Callable[[int], None] = lambda documents: None,
) -> ImportReport:
    """Bad input stores nothing, unless `skip_bad`. Running an import again finishes it."""
    actor.require(Role.EDITOR if overrule else Role.CONTRIBUTOR)
    report = ImportReport()
    # Standard input cannot be read twice, and a PDF should not be.
    with TemporaryFile() as spool:
        labels: list[Document] = []
        for batch in in_batches(_checked(records, report)):
            _write(spool, batch)
            labels += [
                msgspec.structs.replace(d, text="", layers=None, metadata=None)
                for d in batch
                if has_labels(d)
            ]
        if report.skipped and not skip_bad:
            raise BadInput(_refusal(report))
        _declare(runtime, name, labels, actor, overrule)
        for batch in _read(spool):
            results = submit(runtime, name, batch, actor, classify=False, overrule=overrule)
            warnings = (warning for result in results for warning in result.warnings or ())
            report.warnings = list(dict.fromkeys((*report.warnings, *warnings)))[:SHOWN_PROBLEMS]
            report.documents += len(batch)
            on_progress(len(batch))
    return report


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == BATCH_DOCUMENTS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _checked(records: Iterable[Record], report: ImportReport) -> Iterator[Document]:
    for record in records:
        if record.document is not None:
            yield record.document
        else:
            report.skipped += 1
            if len(report.errors) < SHOWN_PROBLEMS:
                report.errors.append(str(record.error))


def _refusal(report: ImportReport) -> str:
    more = report.skipped - len(report.errors)
    lines = [*report.errors, *([f"… and {more:,} more"] if more else [])]
    return "\n".join([*lines, "Nothing was imported. Mend these, or pass --skip-bad."])


def _declare(
    runtime: Runtime, name: str, documents: list[Document], actor: Actor, overrule: bool
) -> None:
    """Create every category before any document is labelled, so that all of them count as a no."""
    with runtime.change(name, create=True) as change:

        def copies() -> Iterator[tuple[Document, document_store.Stored | None]]:
            for batch in in_batches(documents):
                rows = document_store.by_ids(
                    change.conn, change.collection.id, [d.id for d in batch]
                )
                yield from ((document, rows.get(document.id)) for document in batch)

        Labeller(change, actor, overrule).declare(copies())


def _write(spool: IO[bytes], batch: list[Document]) -> None:
    data = msgspec.json.encode(batch)
    spool.write(len(data).to_bytes(8) + data)


def _read(spool: IO[bytes]) -> Iterator[list[Document]]:
    spool.seek(0)
    while size := int.from_bytes(spool.read(8)):
        yield msgspec.json.decode(spool.read(size), type=list[Document])
