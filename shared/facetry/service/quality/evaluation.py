"""Measuring the live model: out of fold on the stored labels, or on documents from a file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, json

from facetry.domain import statements
from facetry.domain.batches import in_batches
from facetry.domain.claims import Claim
from facetry.domain.decisions import Decisions
from facetry.domain.documents import Document
from facetry.domain.errors import BadInput, Conflict, TooLarge
from facetry.domain.judging import Stamp
from facetry.domain.labels import Labelling
from facetry.domain.results import Answer
from facetry.domain.schema import Schema
from facetry.domain.statements import Statement
from facetry.formats.records import Record
from facetry.insight.quality.evaluation import FacetFigures, Outcome, figures, share
from facetry.insight.quality.tradeoff import Tradeoff, cuts
from facetry.service.live import Live
from facetry.service.quality import aims
from facetry.service.quality.labelled import Labelled
from facetry.service.quality.out_of_fold import OutOfFold, out_of_fold, with_held_out
from facetry.service.runtime import Runtime, View
from facetry.store import documents

MAX_GROUPS = 100


class Group(Struct):
    value: str | None
    """None for the documents without the key."""
    documents: int
    facets: list[FacetFigures]


class Evaluation(Struct):
    model: int | None
    out_of_fold: bool
    documents: int
    k: int
    facets: list[FacetFigures]
    by: str | None
    groups: list[Group]
    aims: list[aims.Standing]
    warnings: list[str]


def evaluate(
    runtime: Runtime,
    name: str,
    records: Iterable[Record] | None = None,
    *,
    k: int = 5,
    by: str | None = None,
) -> Evaluation:
    """Stores nothing. `by` is `language` or a metadata key, by which to split the figures too."""
    live = with_held_out(runtime, name)
    warnings: list[str] = []
    with runtime.view(name) as view:
        folds, schema = out_of_fold(runtime, view, live), view.schema
        values = _stored_values(view, list(folds.confidences), by) if by and records is None else []
    if records is None:
        size, whole = len(folds.confidences), folds.remembered(_figures, k)
        outcomes = list(folds.outcomes(k).values()) if by else []
        if view.collection.has_unlearned_changes:
            warnings.append("Some changes are not learned yet. Run `facetry train` first.")
    else:
        trial, read = _FileTrial(live, schema, k, by), (record.required() for record in records)
        for batch in in_batches(read, lambda document: len(document.text)):
            trial.add(batch, _count_learned(runtime, name, batch, folds.known))
        schema, outcomes = trial.outcomes()
        size, whole = len(outcomes), figures(outcomes, schema, folds.learned, k)
        values, warnings = trial.values, trial.warnings()
    groups = [
        Group(value, len(own), figures(own, schema, folds.learned, k))
        for value, own in (_grouped(outcomes, values, by) if by else ())
    ]
    standing = aims.described(live, view.schema)
    return Evaluation(live.version, records is None, size, k, whole, by, groups, standing, warnings)


def precision_recall(runtime: Runtime, name: str, path: str) -> Tradeoff:
    """Out of fold, for the category at a path that begins with its facet."""
    live = with_held_out(runtime, name)
    with runtime.view(name) as view:
        folds, schema = out_of_fold(runtime, view, live), view.schema
    category, judged, taken = schema.category_at(path), [], []
    for number, outcome in folds.remembered(OutOfFold.outcomes).items():
        if (truth := outcome.decisions.of(category)) is not None:
            judged.append((dict(folds.confidences[number]).get(category.id, 0.0), truth))
            if category.id in outcome.taken(schema):
                taken.append(truth)
    support = sum(truth for _, truth in judged)
    if not support:
        raise Conflict(f"The live model has seen no example of {path}. Label some, then train.")
    return Tradeoff(
        facet=schema.facets[category.facet].name,
        category=schema.paths[category.id],
        model=live.version,
        support=support,
        negatives=len(judged) - support,
        points=cuts(judged),
        threshold=folds.learned.thresholds.get(category.id),
        precision=share(sum(taken), len(taken)) if support < len(judged) else None,
        recall=share(sum(taken), support),
    )


def _figures(folds: OutOfFold, k: int) -> list[FacetFigures]:
    return figures(folds.outcomes(k).values(), folds.schema, folds.learned, k)


class _FileTrial:
    """Keeps each document's labels and answer, and lets go of its text."""

    def __init__(self, live: Live, schema: Schema, k: int, by: str | None) -> None:
        self.live, self.schema, self.k, self.by = live, schema, k, by
        self.said: list[tuple[tuple[Statement, ...], Answer]] = []
        self.values: list[str | None] = []
        self.strange: set[str] = set()
        self.learned = 0

    def add(self, batch: Sequence[Document], learned: int) -> None:
        self.learned += learned
        answers = self.live.score(batch).answers(self.schema, top=2 * self.k)
        for document, answer in zip(batch, answers, strict=True):
            said = statements.statements_of(document)
            self.strange |= {each.facet for each in said if not self.schema.find_facet(each.facet)}
            if said := [each for each in said if each.facet not in self.strange]:
                self.said.append((tuple(said), answer))
                self.values.append(_value(document, self.by) if self.by else None)

    def outcomes(self) -> tuple[Schema, list[Outcome]]:
        """Under a schema with the file's new categories too: the model misses all of those."""
        if not self.said:
            facets = ", ".join(repr(facet.name) for facet in self.schema.facets.values())
            raise BadInput(f"No document has labels in a facet of this collection: {facets}.")
        distinct = dict.fromkeys(said for said, _ in self.said)
        schema = statements.grown(self.schema, (each for said in distinct for each in said))
        decided = {said: self._decide(said, schema) for said in distinct}
        return schema, [Outcome.of(decided[said], answer) for said, answer in self.said]

    def warnings(self) -> list[str]:
        found = []
        if self.strange:
            names = ", ".join(map(repr, sorted(self.strange)[:10]))
            found.append(f"Labels that the collection cannot hold were left out: {names}.")
        if self.learned:
            found.append(
                f"{self.learned:,} of these documents are among the stored examples, "
                "which flatters the figures. Without a file, they are measured out of fold."
            )
        return found

    def _decide(self, said: Sequence[Statement], schema: Schema) -> Decisions:
        labelling = Labelling()
        for statement in said:
            claim = Claim(statement, schema)
            self.strange |= {f"{statement.facet}/{path}" for path in claim.missing}
            claim.apply(labelling, Stamp("", 0))
        return labelling.decide(schema)


def _count_learned(
    runtime: Runtime, name: str, batch: Sequence[Document], known: Mapping[int, Labelled]
) -> int:
    with runtime.view(name) as view:
        rows = documents.by_ids(view.conn, view.collection.id, [each.id for each in batch])
    stored = {id: row.text for id, row in rows.items() if row.number in known}
    return sum(stored.get(each.id) == each.text for each in batch)


def _stored_values(view: View, numbers: Sequence[int], by: str) -> list[str | None]:
    rows = documents.taught_since(view.conn, view.collection, 0)
    values = {row.number: _value(row.document(), by) for row in rows}
    return [values[number] for number in numbers]


def _value(document: Document, by: str) -> str | None:
    value = document.language if by == "language" else (document.metadata or {}).get(by)
    return value if value is None or isinstance(value, str) else json.encode(value).decode()


def _grouped(
    outcomes: Sequence[Outcome], values: Sequence[str | None], by: str
) -> list[tuple[str | None, list[Outcome]]]:
    """The largest group first."""
    groups = defaultdict(list)
    for outcome, value in zip(outcomes, values, strict=True):
        groups[value].append(outcome)
    if not groups.keys() - {None}:
        raise BadInput(f"No labelled document has {by!r}. Split by `language` or a metadata key.")
    if len(groups) > MAX_GROUPS:
        raise TooLarge(f"{by!r} has {len(groups):,} values, and the limit is {MAX_GROUPS}.")
    return sorted(groups.items(), key=lambda group: -len(group[1]))
