"""Where every document of a collection is filed, as arrays that can be filtered and counted.

A document is known here by its position in the collection. Categories are kept as people and
the model named them, and the hierarchy is applied on reading, so an edit rewrites nothing.
"""

import io
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facetry.domain.filters import Filter
from facetry.domain.labels import Labelling
from facetry.domain.results import Answer
from facetry.domain.schema import Schema

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

_HARD = 2
"""Stored in place of a confidence."""
_HARD_UNIT = 2**32
"""A yes counts this and a suggestion 1, so that one product sums both and keeps them apart."""
_read_labelling = msgspec.json.Decoder(Labelling).decode
_read_answer = msgspec.json.Decoder(Answer).decode


class Filing(NamedTuple):
    """The collection as of `clock`."""

    clock: int = 0
    exists: Mask = np.empty(0, np.bool_)
    written: NDArray[np.int64] = np.empty(0, np.int64)
    contested: Mask = np.empty(0, np.bool_)
    """Labelled and suggested within one facet: the schema decides which suggestions stand."""
    # One entry for each yes and each suggestion:
    positions: NDArray[np.int32] = np.empty(0, np.int32)
    categories: NDArray[np.int32] = np.empty(0, np.int32)
    confidences: NDArray[np.float32] = np.empty(0, np.float32)

    def updated(
        self, clock: int, numbers: range, schema: Schema, batches: Iterable[Sequence[Any]]
    ) -> "Filing":
        """With these rows of (number, written, exists, labelling, answer) in place of the old."""
        growth = 0, len(numbers) - len(self.exists)
        exists, written = np.pad(self.exists, growth), np.pad(self.written, growth)
        contested = np.pad(self.contested, growth)
        replaced = np.zeros(len(numbers), bool)
        positions, categories, confidences = array("i"), array("i"), array("f")
        for batch in batches:
            changed, clocks, present, labellings, answers = zip(*batch, strict=True)
            at = np.array(changed) - numbers.start
            replaced[at], exists[at], written[at], contested[at] = True, present, clocks, False
            for position, labelling, answer in zip(at.tolist(), labellings, answers, strict=True):
                entries = _read_answer(answer).suggestions if answer else []
                if labelling:
                    entries, contested[position] = _with_labels(entries, labelling, schema)
                for category, confidence in entries:
                    positions.append(position)
                    categories.append(category)
                    confidences.append(confidence)
        kept = ~replaced[self.positions]
        return Filing(
            clock,
            exists,
            written,
            contested,
            np.concatenate([self.positions[kept], positions]),
            np.concatenate([self.categories[kept], categories]),
            np.concatenate([self.confidences[kept], confidences]),
        )

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **self._asdict())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Filing":
        arrays = dict(np.load(io.BytesIO(data)))
        return cls(int(arrays.pop("clock")), **arrays)


class Selection:
    """The documents that pass a filter. `found` are those that pass its query and metadata."""

    def __init__(self, filing: Filing, schema: Schema, filter: Filter, found: Mask) -> None:
        self._filing, self._hierarchy = filing, _hierarchy(schema)
        self._hard = filing.confidences == _HARD
        self._confidences = np.minimum(filing.confidences, 1)
        standing = self._hard | self._hierarchy.suggestible[filing.categories]
        standing &= self._hierarchy.present[filing.categories]
        self._counted = standing & (self._confidences >= np.float32(filter.min_confidence))
        self._counted &= self._confidences <= np.float32(filter.max_confidence)
        wanted = self._counted
        if filter.filed != "both":
            wanted = wanted & (self._hard == (filter.filed == "hard"))
        conditions = [wanted & self._below(schema.node(path).id) for path in filter.categories]
        self._chosen = np.logical_or.reduce(conditions) if conditions else wanted
        if (filter.filed, filter.min_confidence, filter.max_confidence) != ("both", 0, 1):
            conditions.append(wanted)
        self.documents = found & filing.exists
        for entries in conditions:
            self.documents &= self._having(entries)
        for name in filter.unfiled:
            self.documents &= ~self._having(standing & self._below(schema.facet(name).id))

    def counts(self) -> dict[int, tuple[int, int, int]]:
        """For each facet and category in use: how many documents are hard, soft, and either."""
        filing, closure = self._filing, self._hierarchy.closure
        entries = self._counted & self.documents[filing.positions]
        units = np.where(self._hard[entries], _HARD_UNIT, 1)
        places = filing.positions[entries], filing.categories[entries]
        size = closure.shape[0]
        reached = csr_array((units, places), (len(self.documents), size)) @ closure
        hard, soft, either = (
            np.bincount(reached.indices[which], minlength=size)
            for which in (reached.data >= _HARD_UNIT, reached.data & _HARD_UNIT - 1 > 0, ...)
        )
        used = np.flatnonzero(either)
        counts = zip(hard[used].tolist(), soft[used].tolist(), either[used].tolist(), strict=True)
        return dict(zip(used.tolist(), counts, strict=True))

    def confidence(self) -> NDArray[np.float32]:
        """Each document's highest confidence within the filter's categories; 0 without any."""
        highest = np.zeros(len(self.documents), np.float32)
        positions = self._filing.positions[self._chosen]
        np.maximum.at(highest, positions, self._confidences[self._chosen])
        return highest

    def _below(self, node: int) -> Mask:
        below: Mask = self._hierarchy.closure[:, [node]].toarray().ravel() > 0
        return below[self._filing.categories]

    def _having(self, entries: Mask) -> Mask:
        having = np.zeros(len(self._filing.exists), bool)
        having[self._filing.positions[entries]] = True
        return having


class _Hierarchy:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._size = schema, schema.last_id + 1
        self.suggestible = np.isin(np.arange(self._size), list(schema.suggestible))
        self.present = np.diff(self.closure.indptr) > 0

    @cached_property
    def closure(self) -> csr_array:
        """From each recorded category to the one that stands for it, its ancestors and facet."""
        schema = self._schema
        pairs = [
            (id, node)
            for id, category in schema.recorded.items()
            if (current := schema.current(id))
            for node in (current, category.facet, *schema.ancestors(current))
        ]
        places = np.array(pairs, np.int32).reshape(-1, 2).T
        return csr_array((np.ones(len(pairs), np.int64), tuple(places)), (self._size, self._size))


_hierarchy = lru_cache(maxsize=8)(_Hierarchy)


def _with_labels(
    suggestions: list[tuple[int, float]], labelling_json: str, schema: Schema
) -> tuple[list[tuple[int, float]], bool]:
    """The yeses and the suggestions that they leave standing, and whether the two share a facet."""
    labelling = _read_labelling(labelling_json)
    yeses = [(id, _HARD) for id, label in labelling.labels.items() if label.value]
    labelled = {schema.recorded[id].facet for id in labelling.labels}.union(labelling.complete)
    contested = any(schema.recorded[id].facet in labelled for id, _ in suggestions)
    if contested:
        decide = labelling.decide(schema).of
        suggestions = [s for s in suggestions if decide(schema.recorded[s[0]]) is None]
    return [*yeses, *suggestions], contested
