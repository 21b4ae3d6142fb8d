"""A table as LIBSVM rows. A categorical column becomes one 0/1 feature for each of its values."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from facetry.classic.libsvm.data import Dataset, is_number
from facetry.domain.errors import BadInput
from facetry.domain.paths import fold

_HAS_NUMBER_SHAPE = re.compile(r"\W*\d[\d\W]*").fullmatch


class Table(NamedTuple):
    source: str
    header: Sequence[str]
    rows: Sequence[tuple[int, Sequence[str]]]
    """Each row's line, and its cells."""

    def column(self, name: str) -> list[str]:
        """Headers and values match whatever their letter case and Unicode form."""
        places = [n for n, title in enumerate(self.header) if fold(title) == fold(name)]
        if len(places) != 1:
            raise BadInput(
                f"{self.source} needs one column {name!r}, and has {', '.join(self.header)}."
            )
        return [fold(cells[places[0]]) for _, cells in self.rows]

    def numbers(self, name: str) -> list[float]:
        cells = self.column(name)
        for (line, _), cell in zip(self.rows, cells, strict=True):
            if not is_number(cell):
                raise BadInput(
                    f"{self.source}, line {line}: {cell[:40]!r} in {name!r} is not a plain number "
                    f"like 1234.5. Correct it, or name the column with --categorical."
                )
        return [float(cell) for cell in cells]


class Coding:
    """What each feature and label stands for. It is learned from the training table alone."""

    def __init__(self, table: Table, label: str, categorical: Collection[str] = ()) -> None:
        if not table.rows:
            raise BadInput(f"{table.source} has no rows.")
        self._label, categorical = fold(label), [*map(fold, categorical)]
        self._values: dict[str, dict[str, int] | None] = {}
        for name in dict.fromkeys([self._label, *map(fold, table.header), *categorical]):
            cells = table.column(name)
            is_numeric = any(is_number(cell) or _HAS_NUMBER_SHAPE(cell) for cell in cells)
            values = {value: place for place, value in enumerate(sorted(set(cells) - {""}))}
            self._values[name] = None if is_numeric and name not in categorical else values
        self.labels = self._values.pop(self._label)
        """The number of each label, or None where labels are numbers already."""

    @property
    def features(self) -> list[str]:
        return [
            feature
            for name, values in self._values.items()
            for feature in ([name] if values is None else (f"{name}={value}" for value in values))
        ]

    def encode(self, table: Table) -> Dataset:
        """A value that training never saw sets none of its column's features."""
        blocks = [sparse.csr_array((len(table.rows), 0))]
        for name, values in self._values.items():
            if values is None:
                blocks.append(sparse.csr_array(np.reshape(table.numbers(name), (-1, 1))))
                continue
            codes = np.array([values.get(cell, -1) for cell in table.column(name)], int)
            [seen] = np.nonzero(codes >= 0)
            parts = np.ones(len(seen)), (seen, codes[seen])
            blocks.append(sparse.csr_array(parts, shape=(len(codes), len(values))))
        return Dataset(np.array(self._labels(table), float), sparse.hstack(blocks, "csr"))

    def _labels(self, table: Table) -> Sequence[float]:
        if self.labels is None:
            return table.numbers(self._label)
        cells = table.column(self._label)
        for (line, _), cell in zip(table.rows, cells, strict=True):
            if cell not in self.labels:
                raise BadInput(
                    f"{table.source}, line {line}: the label {cell[:40]!r} is empty, or not in "
                    "the training table."
                )
        return [self.labels[cell] for cell in cells]
