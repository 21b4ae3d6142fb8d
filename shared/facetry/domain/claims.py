"""How a statement changes the labels of a document."""

from facetry.domain.judging import Stamp, contradicted
from facetry.domain.labels import Completion, Label, Labelling
from facetry.domain.schema import Schema
from facetry.domain.statements import Statement, remember


class Claim:
    """A statement in the ids of one schema. It serves every document that says the same."""

    def __init__(self, statement: Statement, schema: Schema) -> None:
        self.schema, self.facet = schema, schema.facet(statement.facet)
        ids = {p: found.id for p in statement.paths if (found := schema.find(self.facet, p))}
        self.missing = [path for path in statement.paths if path not in ids]
        groups = (statement.yes, statement.no, statement.unknown)
        yes, no, unknown = (tuple(path for path in group if path in ids) for group in groups)
        # With its every yes unknown to us, the statement must not become "none applies".
        self.complete = statement.complete and bool(yes or not statement.yes)
        self.known = Statement(statement.facet, self.complete, yes, no, unknown)
        self.yes, self.no, self.unknown = ([ids[p] for p in group] for group in (yes, no, unknown))
        self.affirmed = set(self.yes).union(*map(schema.implied_yes, self.yes))
        self.rejected_in_vain = [path for path in no if ids[path] in self.affirmed]

    def breaks_exclusivity(self) -> bool:
        if not self.facet.exclusive:
            return False
        return len(set(self.yes).difference(*map(self.schema.ancestors, self.yes))) > 1

    def apply(self, labelling: Labelling, stamp: Stamp, overrule: bool = False) -> None:
        """Change the labelling in place. Verdicts stand, unless overruled."""
        schema, facet, labels = self.schema, self.facet, labelling.labels

        def stands(id: int) -> bool:
            if (label := labels.get(id)) is None or label.source != "verdict":
                return False
            if schema.recorded[id].deleted and not label.value:
                return False
            return not overrule or label.value is (schema.current(id) in self.affirmed)

        if self.complete:
            for id, label in list(labels.items()):
                in_facet = schema.recorded[id].facet == facet.id and schema.current(id)
                if in_facet and not stands(id) and (overrule or label.source == "document"):
                    del labels[id]
        for value, categories in ((False, self.no), (True, self.yes)):
            for category in categories:
                clashes = contradicted(labelling, schema, category, value)
                if value:
                    clashes = [id for id in clashes if not (id in self.yes and labels[id].value)]
                members = schema.members(category)
                if any(map(stands, (*members, *clashes))):
                    continue
                for id in clashes:
                    del labels[id]
                label = Label(value, "document", stamp.who, stamp.at, schema.last_id)
                labels.update(dict.fromkeys((category,) if value else members, label))
        if facet.exclusive:
            # Its yes would otherwise be a no for these too.
            unknown = Label(None, "document", stamp.who, stamp.at, 0)
            for category in self.unknown:
                for id in schema.members(category):
                    if id not in labels or labels[id].source == "contradicted":
                        labels[id] = unknown
        if self.complete:
            left_open = self._left_open(labelling)
            labelling.complete[facet.id] = Completion(
                schema.last_id, left_open, stamp.who, stamp.at
            )
        remember(self.known, labelling)

    def outranked_on(self, labelling: Labelling) -> list[int]:
        """The categories on which a verdict holds, and says otherwise."""
        schema = self.schema
        return [
            current
            for id, label in labelling.labels.items()
            if label.source == "verdict" and schema.recorded[id].facet == self.facet.id
            if (current := schema.current(id)) and self._differs(current, label.value)
            if labelling.decide(schema).of(schema.categories[current]) is label.value
        ]

    def _differs(self, category: int, value: bool | None) -> bool:
        if category in self.affirmed:
            return not value
        return bool(value) and (self.complete or category in self.no)

    def _left_open(self, labelling: Labelling) -> frozenset[int]:
        schema = self.schema
        held = {
            (current, label.value)
            for id, label in labelling.labels.items()
            if (current := schema.current(id)) and schema.categories[current].facet == self.facet.id
        }
        chosen = {*self.yes, *(category for category, value in held if value)}
        cleared = [category for category, value in held if value is None]
        # Should the verdict that kept it out be withdrawn, a listed category must not become a no.
        kept_out = [category for category in self.yes if (category, True) not in held]
        # A deleted category keeps an earlier copy's label for an undo, so this one replaces none.
        hidden = [
            id
            for id, label in labelling.labels.items()
            if label.source == "document" and schema.recorded[id].facet == self.facet.id
            if not schema.current(id)
        ]
        return frozenset(self.unknown).union(
            kept_out,
            hidden,
            *map(schema.descendants, chosen),
            *map(schema.ancestors, chosen),
            *map(schema.implied_yes, (*self.unknown, *cleared)),
        )
