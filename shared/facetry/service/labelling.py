"""Applying the labels that documents bring along."""

from collections.abc import Iterable
from hashlib import sha256

from msgspec.structs import replace

from facetry.domain import statements
from facetry.domain.documents import Document
from facetry.domain.drafts import Draft
from facetry.domain.errors import Conflict, TooLarge
from facetry.domain.judging import Given, Stamp
from facetry.domain.labels import Labelling
from facetry.domain.paths import fold
from facetry.domain.people import Actor, Role
from facetry.domain.statements import Statement
from facetry.domain.times import from_datetime
from facetry.service.collaboration.proposing import addition, propose
from facetry.service.runtime import Change
from facetry.service.verdicts import apply_verdict
from facetry.store import proposals
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored
from facetry.store.proposals import WaitingLabel

_VERDICTS = ""
"""The key in `Labelling.said` for a copy's `verdicts`. No facet has this name."""


def has_labels(document: Document) -> bool:
    return bool(document.labels or document.rejected or document.verdicts)


def only_unsaid(document: Document, labelling: Labelling) -> Document:
    """The copy with just those facets that no copy has labelled yet."""
    labels, rejected = (
        {facet: paths for facet, paths in (said or {}).items() if fold(facet) not in labelling.said}
        for said in (document.labels, document.rejected)
    )
    return replace(document, labels=labels, rejected=rejected, verdicts=None)


class Labeller:
    """Labels the documents of one batch, on behalf of one actor."""

    def __init__(self, change: Change, actor: Actor, overrule: bool = False) -> None:
        self.change, self.actor, self.overrule = change, actor, overrule
        self.history: list[Given] = []

    def declare(self, copies: Iterable[tuple[Document, Stored | None]]) -> None:
        """Create all the facets and categories that these copies name for the first time."""
        if self.actor.role < Role.EDITOR:
            return
        draft, seen = Draft(self.change.schema), set()
        for document, row in copies:
            labelling = row.labelling() if row else Labelling()
            named = self._news(document, labelling)
            if self._restores_verdicts(document, labelling):
                past = document.verdicts or ()
                named += [Statement(v.facet, False, (v.category,), (), ()) for v in past]
            for statement in named:
                if statement not in seen:
                    statements.declare(draft, statement)
                    seen.add(statement)
        self.change.set_schema(draft.schema())

    def label(self, document: Document, row: Stored, at: int) -> list[str]:
        """Apply what is new in this copy. Returns a warning for each label that had to be left."""
        schema, labelling = self.change.schema, row.labelling()
        before = labelling.decide(schema)
        warnings = []
        if self._restores_verdicts(document, labelling):
            warnings += self._restore_verdicts(document, row, labelling)
        if self.actor.role < Role.EDITOR:
            facets = [fold(name) for name in (*(document.labels or ()), *(document.rejected or ()))]
            proposals.drop_statements(self.change.conn, row.number, self.actor.name, facets)
        for statement in self._news(document, labelling):
            if self._is_taken(statement, labelling):
                warnings.append(
                    f"Someone else has labelled {statement.facet!r}, so these labels were left "
                    "out. Give verdicts instead."
                )
                continue
            left_out = self._apply(statement, labelling, Stamp(self.actor.name, at))
            warnings += self._propose(statement, row, at) or left_out
        row.set_labelling(labelling)
        if labelling.decide(schema) != before:
            self.change.teach(row)
        return warnings

    def apply_late(self, statement: Statement, labelling: Labelling, at: int) -> None:
        """Apply what waited for a proposal, unless someone else has labelled the facet since."""
        if not self._is_taken(statement, labelling):
            self._apply(statement, labelling, Stamp(self.actor.name, at))

    def finish(self) -> None:
        verdict_store.record(self.change.conn, self.change.collection.id, self.history)

    def _news(self, document: Document, labelling: Labelling) -> list[Statement]:
        said = statements.statements_of(document)
        if self.overrule or not labelling.said:
            return said
        return [statement for statement in said if statements.is_news(statement, labelling)]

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

    def _apply(self, statement: Statement, labelling: Labelling, stamp: Stamp) -> list[str]:
        schema = self.change.schema
        facet = schema.find_facet(statement.facet)
        if facet is None:
            return [f"There is no facet {statement.facet!r}, and only an editor may create one."]
        missing = statements.missing_paths(statement, schema)
        warnings = [self._missing(facet.name, path) for path in missing]
        known = statement.without(set(missing)) if missing else statement
        if statements.breaks_exclusivity(known, schema, facet):
            listed = ", ".join(map(repr, known.yes))
            return [*warnings, f"{facet.name!r} is exclusive, so {listed} were not applied."]
        for path in statements.rejected_in_vain(known, schema, facet):
            warnings.append(f"{path!r} is rejected, but a label implies it. The label stands.")
        if missing and statement.yes and not known.yes:
            # With its every yes unknown to us, the statement must not become "none applies".
            known = replace(known, complete=False)
        if not missing or self.overrule or statements.is_news(known, labelling):
            statements.apply(labelling, known, schema, stamp, self.overrule)
        return warnings

    def _missing(self, facet: str, path: str) -> str:
        if self.change.schema.facet(facet).closed:
            return f"{facet!r} is closed and has no category {path!r}; that label was left out."
        return f"{facet!r} has no category {path!r}; that label was left out."

    def _restores_verdicts(self, document: Document, labelling: Labelling) -> bool:
        """Past verdicts name who gave them, so only an editor may bring them."""
        if not document.verdicts or self.actor.role < Role.EDITOR:
            return False
        return labelling.said.get(_VERDICTS) != _digest(document)

    def _restore_verdicts(self, document: Document, row: Stored, labelling: Labelling) -> list[str]:
        schema, warnings, at = self.change.schema, [], 0
        for past in sorted(document.verdicts or (), key=lambda past: from_datetime(past.at)):
            # Verdicts from a queue may share a microsecond, and must keep their order.
            at = max(min(from_datetime(past.at), self.change.now), at + 1)
            category = schema.find(schema.facet(past.facet), past.category)
            if category is None:
                warnings.append(self._missing(past.facet, past.category))
                continue
            stamp = Stamp(past.who, at)
            given = apply_verdict(row, labelling, schema, category.id, past.verdict, stamp)
            if given.replaced:
                self.history.append(given)
        labelling.said[_VERDICTS] = _digest(document)
        return warnings


def _digest(document: Document) -> str:
    return sha256(ascii(document.verdicts).encode()).hexdigest()[:16]
