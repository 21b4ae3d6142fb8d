"""The labels of one document as they are stored, and what they come to under a schema.

Labels name the category that a person chose, even after it was merged or deleted. All that
follows from the hierarchy is worked out on reading, so a schema edit never rewrites a label.
"""

from collections.abc import Hashable, Iterator
from typing import Literal
from weakref import WeakKeyDictionary

from msgspec import Struct

from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.schema import Schema

Source = Literal["document", "verdict", "contradicted"]
"""`contradicted` marks a label that a verdict on another category cleared."""


_KEPT_READINGS = 8192
_readings: WeakKeyDictionary[Schema, dict[Hashable, Decisions]] = WeakKeyDictionary()


class Label(Struct, frozen=True, array_like=True, gc=False):
    value: bool | None
    source: Source
    who: str
    at: int
    horizon: int
    """The last id that existed at the time: nobody decided about a newer category."""

    def reopens(self, choice: "Label") -> bool:
        """Whether this unknown escapes the no that a yes in an exclusive facet stands for."""
        if self.source == "verdict" and choice.source == "document":
            return True
        return self.at > choice.at or (self.at == choice.at and self.source == "document")


class Completion(Struct, frozen=True, array_like=True):
    """Someone labelled a whole facet: what they did not list is a no."""

    horizon: int
    open: frozenset[int]
    """The exceptions: above or below a listed category, declared unknown, or kept for an undo."""
    who: str
    at: int

    def covers(self, category: int) -> bool:
        return category <= self.horizon and category not in self.open


class Labelling(Struct, omit_defaults=True):
    labels: dict[int, Label] = {}
    complete: dict[int, Completion] = {}
    said: dict[str, str] = {}
    """For each facet, a digest of what the latest copy of the document said about it."""

    @property
    def last_verdict_at(self) -> int:
        return max((x.at for x in self.labels.values() if x.source != "document"), default=0)

    def may_deny(self, schema: Schema, category: int) -> bool:
        """False if nothing here says no to this very category. It is far cheaper than `decide`."""
        facet, label = schema.facet_of(category), self.labels.get(category)
        if facet.exclusive or label:
            return facet.exclusive or (label is not None and label.value is False)
        return facet.id in self.complete and self.complete[facet.id].covers(category)

    def decide(self, schema: Schema) -> Decisions:
        if not (self.labels or self.complete):
            return UNDECIDED
        # Most documents are labelled like many others, and a reading can be long.
        known, gist = _readings.setdefault(schema, {}), self._gist()
        if (decisions := known.get(gist)) is None:
            if len(known) >= _KEPT_READINGS:
                known.clear()
            decisions = known[gist] = _Reading(self, schema).decisions()
        return decisions

    def _gist(self) -> Hashable:
        """All that a reading depends on: not who decided, and of the times only their order."""
        labels, complete = self.labels.items(), self.complete.items()
        times = {x.at for _, x in labels} | {c.at for _, c in complete}
        order = {at: rank for rank, at in enumerate(sorted(times))}
        return (
            tuple((id, x.value, x.source, x.horizon, order[x.at]) for id, x in labels),
            tuple((facet, c.horizon, c.open, order[c.at]) for facet, c in complete),
        )


class _Reading:
    def __init__(self, labelling: Labelling, schema: Schema) -> None:
        self.schema = schema
        self.labels = labelling.labels
        self.complete = {f: c for f, c in labelling.complete.items() if f in schema.facets}
        self.filed = {
            current: label
            for id, label in sorted(self.labels.items(), key=lambda item: item[1].at)
            if label.value and (current := schema.current(id))
        }
        self.yes = frozenset(self.filed).union(*map(schema.implied_yes, self.filed))
        self.horizons = {facet: completion.horizon for facet, completion in self.complete.items()}
        for category, label in self.filed.items():
            if (facet := schema.facet_of(category)).exclusive:
                self.horizons[facet.id] = max(label.horizon, self.horizons.get(facet.id, 0))

    def decisions(self) -> Decisions:
        no, unknown = set(), set()
        grown: dict[int, frozenset[int]] = {}
        for facet, horizon in self.horizons.items():
            grown |= self.schema.grown_after(facet, horizon)
        exceptions = {*self._exceptions(), *grown} - self.yes
        concerned = exceptions.union(*map(self.schema.implied_yes, exceptions))
        ruled_out = set(filter(self._ruled_out, concerned))
        for id in exceptions:
            covered = id <= self.horizons.get(self.schema.categories[id].facet, 0)
            is_no = id in ruled_out or not ruled_out.isdisjoint(self.schema.implied_yes(id))
            if is_no and not covered:
                no.add(id)
            elif covered and not is_no:
                unknown.add(id)
        no = no.union(*(grown[id] for id in ruled_out.intersection(grown))) - self.yes
        horizons = tuple(sorted(self.horizons.items()))
        return Decisions(
            frozenset(self.filed), self.yes, frozenset(no), frozenset(unknown), horizons
        )

    def _exceptions(self) -> Iterator[int]:
        """Where labels may depart from "no up to the horizon, unknown beyond it"."""
        for current in filter(None, set(map(self.schema.current, self.labels))):
            yield current
            yield from self.schema.descendants(current)
            yield from self.schema.ancestors(current)
        for completion in self.complete.values():
            yield from filter(None, map(self.schema.current, completion.open))

    def _ruled_out(self, category: int) -> bool:
        """A yes stands against any no, and a no merged with an unknown is unknown."""
        return (
            category not in self.yes
            and self._denied(category, category)
            and all(
                any(self._denied(id, category) for id in (member, *self._above(member, category)))
                for member in self.schema.merged.get(category, ())
            )
        )

    def _above(self, member: int, category: int) -> frozenset[int]:
        inherits = self.schema.facet_of(category).inherits
        return self.schema.ancestors(member) - self.yes if inherits else frozenset()

    def _denied(self, id: int, current: int) -> bool:
        """Whether the record says no to this very category, which `current` stands for today."""
        label = self.labels.get(id)
        if label and label.value is not None:
            return not label.value
        facet = self.schema.facet_of(current)
        above = [self.filed[c] for c in self.schema.ancestors(current) if c in self.filed]
        if facet.exclusive and not above:
            for rival, chosen in self.filed.items():
                same_facet = self.schema.categories[rival].facet == facet.id
                cleared_since = label is not None and label.reopens(chosen)
                related = current in self.schema.ancestors(rival)
                if same_facet and id <= chosen.horizon and not (cleared_since or related):
                    return True
        completion = self.complete.get(facet.id)
        return (
            completion is not None
            and label is None
            and completion.covers(id)
            and all(chosen.at <= completion.at for chosen in above)
        )
