"""Applying the labels that documents bring along."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from facetry.domain import statements
from facetry.domain.claims import Claim
from facetry.domain.documents import Document
from facetry.domain.errors import Conflict, TooLarge
from facetry.domain.judging import Given, Stamp
from facetry.domain.labels import Labelling
from facetry.domain.paths import fold
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Facet, Schema
from facetry.domain.statements import Statement, to_declare
from facetry.domain.times import from_datetime
from facetry.service.collaboration.proposing import addition, propose
from facetry.service.runtime import Change
from facetry.service.verdicts import apply_verdict, save_labels
from facetry.store import proposals
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored
from facetry.store.proposals import WaitingLabel


def has_labels(document: Document) -> bool:
    return bool(document.labels or document.rejected or document.verdicts)


def only_unsaid(document: Document, labelling: Labelling) -> Document:
    """The copy with just those facets that no copy has labelled yet."""
    labels, rejected = (
        {facet: paths for facet, paths in (said or {}).items() if fold(facet) not in labelling.said}
        for said in (document.labels, document.rejected)
    )
    return replace(document, labels=labels, rejected=rejected, verdicts=None)


def left_out(facet: Facet, path: str) -> str:
    lacks = "is closed and has no" if facet.closed else "has no"
    return f"{facet.name!r} {lacks} category {path!r}; that label is left out."


class _Outcome(NamedTuple):
    labelling_json: str | None
    teaches: bool
    warnings: list[str]


class Labeller:
    """Labels the documents of one batch, on behalf of one actor."""

    def __init__(self, change: Change, actor: Actor, overrule: bool = False) -> None:
        self.change, self.actor, self.overrule = change, actor, overrule
        self.history: list[Given] = []
        # Most documents of a batch are labelled like many others.
        self._claims: dict[tuple[Statement, Schema], Claim] = {}
        self._first_labels: dict[Hashable, _Outcome] = {}

    def declare(self, copies: Iterable[tuple[Document, Stored | None]]) -> None:
        """Create all the facets and categories that these copies name for the first time."""
        if self.actor.role < Role.EDITOR:
            return
        named = (
            statement
            for document, row in copies
            for statement in to_declare(
                document, row.labelling() if row else Labelling(), self.overrule
            )
        )
        self.change.set_schema(statements.grown(self.change.schema, named))

    def label(self, document: Document, row: Stored, at: int) -> list[str]:
        """Apply what is new in this copy. Returns a warning for each label that had to be left."""
        schema = self.change.schema
        if row.labelling_json or document.verdicts or self.actor.role < Role.EDITOR:
            outcome = self._relabel(document, row, at)
        else:
            said = (schema, at, *statements.statements_of(document))
            outcome = self._first_labels.get(said) or self._relabel(document, row, at)
            self._first_labels[said], row.labelling_json = outcome, outcome.labelling_json
        if outcome.teaches:
            self.change.teach(row)
        return statements.stray_facets(document, schema) + outcome.warnings

    def apply_late(self, statement: Statement, row: Stored, at: int) -> None:
        """Apply what waited for a proposal, unless someone else has labelled the facet since."""
        labelling = row.labelling()
        if not self._is_taken(statement, labelling):
            self._apply(statement, row, labelling, at)
        save_labels(self.change, [(row, labelling)])

    def finish(self) -> None:
        verdict_store.record(self.change.conn, self.change.collection.id, self.history)

    def _relabel(self, document: Document, row: Stored, at: int) -> _Outcome:
        schema, labelling = self.change.schema, row.labelling()
        is_editor = self.actor.role >= Role.EDITOR
        if not is_editor:
            facets = [fold(name) for name in (*(document.labels or ()), *(document.rejected or ()))]
            proposals.drop_statements(self.change.conn, row.number, self.actor.name, facets)
        news = statements.news_in(document, labelling, self.overrule)
        # Past verdicts name who gave them, so only an editor may bring them.
        restores = is_editor and statements.brings_verdicts(document, labelling)
        if not (news or restores):
            return _Outcome(row.labelling_json, False, [])
        before = labelling.decide(schema)
        warnings = self._restore_verdicts(document, row, labelling) if restores else []
        for statement in news:
            if self._is_taken(statement, labelling):
                warnings.append(
                    f"Someone else has labelled {statement.facet!r}, so these labels were left "
                    "out. Give verdicts instead."
                )
                continue
            unapplied = self._apply(statement, row, labelling, at)
            warnings += self._propose(statement, row, at) or unapplied
        row.set_labelling(labelling)
        return _Outcome(row.labelling_json, labelling.decide(schema) != before, warnings)

    def _is_taken(self, statement: Statement, labelling: Labelling) -> bool:
        """Labels keep no history, so a contributor's never replace those of another's copy."""
        schema = self.change.schema
        if self.actor.role >= Role.EDITOR or not (facet := schema.find_facet(statement.facet)):
            return False
        authors = {
            label.who
            for id, label in labelling.labels.items()
            if label.source == "document" and schema.recorded[id].facet == facet.id
        }
        if completion := labelling.complete.get(facet.id):
            authors.add(completion.who)
        return not authors <= {self.actor.name}

    def _propose(self, statement: Statement, row: Stored, at: int) -> list[str]:
        """Propose what a contributor's labels name for the first time. Returns the warnings."""
        if self.actor.role >= Role.EDITOR:
            return []
        change, warnings = self.change, []
        additions = (addition(change.schema, statement.facet, p) for p in statement.paths or [""])
        for edit in dict.fromkeys(filter(None, additions)):
            try:
                number = propose(change, edit, self.actor, again=False)
            except (Conflict, TooLarge) as refusal:
                warnings.append(f"{refusal} The label {edit.path!r} was left out.")
                continue
            label = WaitingLabel(number, row.number, self.actor.name, at, statement)
            proposals.hold_label(change.conn, label, fold(statement.facet))
            warnings.append(f"{edit.path!r} is new; its label waits for proposal {number}.")
        return warnings

    def _apply(self, statement: Statement, row: Stored, labelling: Labelling, at: int) -> list[str]:
        schema = self.change.schema
        if schema.find_facet(statement.facet) is None:
            return [f"There is no facet {statement.facet!r}, and only an editor may create one."]
        if (claim := self._claims.get((statement, schema))) is None:
            claim = self._claims[statement, schema] = Claim(statement, schema)
        warnings = [left_out(claim.facet, path) for path in claim.missing]
        if claim.breaks_exclusivity():
            listed = ", ".join(map(repr, claim.known.yes))
            return [*warnings, f"{claim.facet.name!r} is exclusive, so {listed} were not applied."]
        for path in claim.rejected_in_vain:
            warnings.append(f"{path!r} is rejected, but a label implies it. The label stands.")
        if not claim.missing or self.overrule or statements.is_news(claim.known, labelling):
            claim.apply(labelling, Stamp(self.actor.name, at), self.overrule)
            for category in claim.outranked_on(labelling):
                warnings.append(
                    f"A verdict on {schema.full_path(category)} stands against the labels of "
                    f"{row.id!r}. `facetry import --overrule` lets the labels win."
                )
        return warnings

    def _restore_verdicts(self, document: Document, row: Stored, labelling: Labelling) -> list[str]:
        schema, warnings, at = self.change.schema, [], 0
        for past in sorted(document.verdicts or (), key=lambda past: from_datetime(past.at)):
            # Verdicts from a queue may share a microsecond, and must keep their order.
            at = max(min(from_datetime(past.at), self.change.now), at + 1)
            facet = schema.facet(past.facet)
            if (category := schema.find(facet, past.category)) is None:
                warnings.append(left_out(facet, past.category))
                continue
            stamp = Stamp(past.who, at)
            given = apply_verdict(row, labelling, schema, category.id, past.verdict, stamp)
            if given.replaced:
                self.history.append(given)
        statements.remember_verdicts(document, labelling)
        return warnings
