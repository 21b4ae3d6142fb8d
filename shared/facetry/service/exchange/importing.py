"""Importing files: check everything first, and then store it in batches."""

from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile

from msgspec import Struct
from msgspec.structs import replace

from facetry.domain import statements
from facetry.domain.batches import in_batches
from facetry.domain.claims import Claim
from facetry.domain.documents import Document
from facetry.domain.errors import BadInput
from facetry.domain.labels import Labelling
from facetry.domain.people import Actor, Role
from facetry.domain.results import Result
from facetry.domain.schema import Schema
from facetry.domain.statements import Statement
from facetry.formats.documents import ReadOptions, Record
from facetry.formats.sources import Source
from facetry.service import intake
from facetry.service.exchange.spool import Entry, Spool
from facetry.service.labelling import has_labels, left_out
from facetry.service.runtime import Runtime
from facetry.store import documents as document_store

SHOWN = 20
SAMPLE_DOCUMENTS = 5
SAMPLE_CHARACTERS = 300

Tracker = Callable[[Iterable[Document], int], Iterable[Document]]
"""Wraps the documents that are being stored, given their number, to show progress."""


class FileReading(Struct):
    name: str
    read_as: dict[str, str]
    notes: list[str]


class ImportReport(Struct):
    """Each list holds only the first few."""

    documents: int = 0
    skipped: int = 0
    """Bad records."""
    empty: int = 0
    """Rows and files with neither text nor labels, such as a row of totals."""
    merged: int = 0
    """Records with the id of an earlier one or, where they have no id, with its text."""
    errors: list[str] = []
    duplicates: list[str] = []
    warnings: list[str] = []
    files: list[FileReading] = []
    sample: list[Document] = []
    """In a dry run, the first documents with their texts cut short."""
    new_categories: int = 0
    """In a dry run, how many the import would create."""

    def warn(self, warnings: Iterable[str]) -> None:
        self.warnings = list(dict.fromkeys((*self.warnings, *warnings)))[:SHOWN]


def with_facets(runtime: Runtime, name: str, options: ReadOptions) -> ReadOptions:
    """Options under which a column that is named after a facet holds its labels."""
    facets = _schema_or_blank(runtime, name).facets.values()
    return replace(options, known_facets=tuple(facet.name for facet in facets))


def import_records(
    runtime: Runtime,
    name: str,
    records: Iterable[Record],
    actor: Actor,
    *,
    skip_bad: bool = False,
    overrule: bool = False,
    dry_run: bool = False,
    track: Tracker = lambda documents, total: documents,
) -> ImportReport:
    """Bad input stores nothing, unless `skip_bad`. Running an import again finishes it."""
    actor.require(Role.EDITOR if overrule else Role.CONTRIBUTOR)
    check = _Check(_schema_or_blank(runtime, name))
    report = check.report
    with TemporaryFile() as file:
        spool = Spool(file, check.entries(records))
        if report.skipped and not (skip_bad or dry_run):
            raise BadInput(_refusal(report))
        for sentence in spool.merge_duplicates():
            report.merged += 1
            report.duplicates += [sentence] * (report.merged <= SHOWN)
        report.documents = len(spool) - report.merged
        named = _to_declare(runtime, name, spool.documents(), overrule) if check.has_labels else []
        if dry_run:
            check.foresee(named, spool.documents())
            return report
        # Every category comes before any label, so that all of them count as a no.
        with runtime.change(name, create=True) as change:
            if actor.role >= Role.EDITOR:
                change.set_schema(statements.grown(change.schema, named))
        for batch in in_batches(track(spool.documents(), report.documents), _size):
            results = intake.submit(runtime, name, batch, actor, classify=False, overrule=overrule)
            report.warn(warning for result in results for warning in result.warnings or ())
    return report


def suggest_records(
    runtime: Runtime, name: str, records: Iterable[Record], top: int = 0
) -> Iterator[tuple[Record, Result]]:
    """Each record with its result, in order. A bad record raises its error."""
    for batch in in_batches(records, lambda record: _size(record.required())):
        results = intake.suggest(runtime, name, [record.required() for record in batch], top)
        yield from zip(batch, results, strict=True)


def _size(document: Document) -> int:
    return len(document.text)


def _schema_or_blank(runtime: Runtime, name: str) -> Schema:
    with runtime.view(name, missing_ok=True) as view:
        return view.schema


class _Check:
    """The first pass, which changes nothing."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.report = schema, ImportReport()
        self.has_labels = False

    def entries(self, records: Iterable[Record]) -> Iterator[Entry]:
        report, source, is_row = self.report, None, False
        for record in records:
            if record.source is not source:
                self._describe(source)
                source, is_row = record.source, record.source.facts.get("format") != "jsonl"
            if (document := record.document) is None:
                report.skipped += 1
                report.errors += [str(record.error)] * (report.skipped <= SHOWN)
                continue
            if has_labels(document):
                if source.uri_names:
                    self._name_unknown_uris(document, source)
                self.has_labels = True
            elif is_row and not (document.text or document.title):
                report.empty += 1
                report.warn([f"{record.where} has no text, and was left out."] * (report.empty < 4))
                continue
            yield Entry(record.where, document, is_row)
        self._describe(source)

    def foresee(self, named: list[Statement], documents: Iterable[Document]) -> None:
        report, schema = self.report, statements.grown(self.schema, named)
        report.new_categories = len(schema.categories) - len(self.schema.categories)
        claims = (Claim(statement, schema) for statement in named)
        report.warn(left_out(claim.facet, path) for claim in claims for path in claim.missing)
        for document in documents:
            if len(report.sample) < SAMPLE_DOCUMENTS:
                report.sample.append(replace(document, text=document.text[:SAMPLE_CHARACTERS]))
            if strays := statements.stray_facets(document, schema):
                report.warn(strays)

    def _name_unknown_uris(self, document: Document, source: Source) -> None:
        for name, references in (document.labels or {}).items():
            facet = self.schema.find_facet(name)
            for at, reference in enumerate(references):
                if not (facet and self.schema.find(facet, reference)):
                    references[at] = source.uri_names.get(reference, reference)

    def _describe(self, source: Source | None) -> None:
        """Beyond the first few files, only those with something to note."""
        if source and len(self.report.files) < SHOWN * (2 if source.notes else 1):
            self.report.files.append(FileReading(source.name, source.facts, list(source.notes)))


def _refusal(report: ImportReport) -> str:
    more = report.skipped - len(report.errors)
    lines = [*report.errors, *([f"… and {more:,} more"] if more else [])]
    return "\n".join([*lines, "Nothing was imported. Mend these, or pass --skip-bad."])


def _to_declare(
    runtime: Runtime, name: str, documents: Iterable[Document], overrule: bool
) -> list[Statement]:
    named: dict[Statement, None] = {}
    for batch in in_batches(filter(has_labels, documents), _size):
        ids = [document.id for document in batch]
        with runtime.view(name, missing_ok=True) as view:
            rows = document_store.by_ids(view.conn, view.collection.id, ids, with_text=False)
        for document in batch:
            labelling = rows[document.id].labelling() if document.id in rows else Labelling()
            named |= dict.fromkeys(statements.to_declare(document, labelling, overrule))
    return list(named)
