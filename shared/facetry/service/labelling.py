"""Applying the labels that documents bring along."""

from collections.abc import Iterable
from hashlib import sha256

from msgspec.structs import replace

from facetry.domain import statements
from facetry.domain.documents import Document
from facetry.domain.drafts import Draft
from facetry.domain.judging import Stamp
from facetry.domain.labels import Labelling
from facetry.domain.people import Actor, Role
from facetry.domain.statements import Statement
from facetry.domain.times import from_datetime
from facetry.service.runtime import Change
from facetry.service.verdicts import apply_verdict
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored

_VERDICTS = ""
"""The key in `Labelling.said` for a copy's `verdicts`. No facet has this name."""


def has_labels(document: Document) -> bool:
    return bool(document.labels or document.rejected or document.verdicts)


class Labeller:
    """Labels the documents of one batch, on behalf of one actor."""

    def __init__(self, change: Change, actor: Actor, overrule: bool = False) -> None:
        self.change, self.actor, self.overrule = change, actor, overrule
        self.history: list[verdict_store.Given] = []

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
        for statement in self._news(document, labelling):
            warnings += self._apply(statement, labelling, Stamp(self.actor.name, at))
        row.set_labelling(labelling)
        if labelling.decide(schema) != before:
            self.change.teach(row)
        return warnings

    def finish(self) -> None:
        verdict_store.record(self.change.conn, self.change.collection.id, self.history)

    def _news(self, document: Document, labelling: Labelling) -> list[Statement]:
        said = statements.statements_of(document)
        if self.overrule or not labelling.said:
            return said
        return [statement for statement in said if statements.is_news(statement, labelling)]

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
        schema, warnings = self.change.schema, []
        for past in document.verdicts or ():
            category = schema.find(schema.facet(past.facet), past.category)
            if category is None:
                warnings.append(self._missing(past.facet, past.category))
                continue
            stamp = Stamp(past.who, min(from_datetime(past.at), self.change.now))
            given = apply_verdict(row, labelling, schema, category.id, past.verdict, stamp)
            if given.replaced:
                self.history.append(given)
        labelling.said[_VERDICTS] = _digest(document)
        return warnings


def _digest(document: Document) -> str:
    return sha256(ascii(document.verdicts).encode()).hexdigest()[:16]
