"""An ARFF file as MEKA sees it: some attributes are labels, the others features."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from facetry.classic.meka.arff import Arff
from facetry.classic.meka.attributes import Attribute
from facetry.domain.errors import BadInput

_LABEL_COUNT = re.compile(r"(?<!\S)-C\s+(\S+)")


@dataclass(frozen=True)
class Dataset:
    """`labels` is (rows, labels): 0, 1, or NaN where unknown."""

    arff: Arff
    label_columns: range

    @classmethod
    def from_arff(cls, arff: Arff, label_count: int | None = None) -> Self:
        """`label_count` overrides the relation's -C: the first n attributes, or the last -n."""
        count = _declared_label_count(arff) if label_count is None else label_count
        width = len(arff.attributes)
        if not 0 < abs(count) < width:
            raise BadInput(
                f"{arff.source}: -C {count} does not fit {width} attributes. There must be at "
                "least one label and one feature."
            )
        columns = range(count) if count > 0 else range(width + count, width)
        for attribute in (arff.attributes[column] for column in columns):
            if attribute.kind != "nominal" or set(attribute.values) != {"0", "1"}:
                raise BadInput(
                    f"{arff.source}: -C {count} makes {attribute.name!r} a label, but its type is "
                    "not {0,1}. A positive -C counts labels from the first attribute, a negative "
                    "one from the last."
                )
        return cls(arff, columns)

    def __len__(self) -> int:
        return len(self.arff.weights)

    @property
    def label_names(self) -> list[str]:
        return [self.arff.attributes[column].name for column in self.label_columns]

    @property
    def attributes(self) -> list[Attribute]:
        return [self.arff.attributes[column] for column in self._feature_columns]

    @property
    def features(self) -> csr_array:
        return self.arff.values[:, self._feature_columns]

    @property
    def labels(self) -> NDArray[np.float64]:
        return self._recoded(self.arff.values[:, list(self.label_columns)].toarray())

    def take(self, rows: NDArray[Any]) -> Self:
        arff = replace(self.arff, values=self.arff.values[rows], weights=self.arff.weights[rows])
        return replace(self, arff=arff)

    def with_labels(self, labels: NDArray[Any]) -> Arff:
        """The same file with other labels, such as predictions."""
        parts = [csr_array(self._recoded(labels)), self.features]
        ordered = parts if self.label_columns.start == 0 else parts[::-1]
        return replace(self.arff, values=hstack(ordered, format="csr"))

    def check_same_header(self, other: "Dataset") -> None:
        ours, theirs = (
            [replace(a, values=()) if a.kind == "string" else a for a in data.arff.attributes]
            for data in (self, other)
        )
        if len(ours) != len(theirs):
            difference = f"it has {len(theirs)} attributes, not {len(ours)}"
        elif ours != theirs:
            name = next(b.name for a, b in zip(ours, theirs, strict=True) if a != b)
            difference = f"attribute {name!r} differs in name, place, type or values"
        elif self.label_columns != other.label_columns:
            difference = "its -C marks other labels"
        else:
            return
        raise BadInput(f"{other.arff.source} needs the header of {self.arff.source}: {difference}.")

    @property
    def _feature_columns(self) -> list[int]:
        return [c for c in range(len(self.arff.attributes)) if c not in self.label_columns]

    def _recoded(self, labels: NDArray[Any]) -> NDArray[np.float64]:
        """Between positions and values, which differ for a label declared as {1,0}."""
        is_reversed = [self.arff.attributes[c].values[0] == "1" for c in self.label_columns]
        return np.where(is_reversed, 1.0 - labels, labels)


def _declared_label_count(arff: Arff) -> int:
    found = _LABEL_COUNT.search(arff.relation.partition(":")[2])
    if not found or not re.fullmatch(r"[-+]?\d{1,9}", found[1]):
        raise BadInput(
            f"{arff.source}: the relation does not say which attributes are labels. Write "
            "@relation 'Name: -C 6' for the first six or -C -6 for the last six, or pass -C."
        )
    return int(found[1])
