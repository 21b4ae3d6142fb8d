"""LIBSVM's data file: `label index:value …`, a row a line, with indices from 1."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetry.domain.errors import BadInput
from facetry.learn.arrays import starts_of
from facetry.learn.kernel.functions import Floats

MAX_INDEX = 2**31 - 1

_NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_IS_PAIR = re.compile(f"[0-9]++:{_NUMBER}").fullmatch

Line = tuple[int, str]
"""A line's number, and its text."""


@dataclass(frozen=True)
class Dataset:
    """Column j of `rows` is the feature with index j + 1."""

    labels: Floats
    rows: sparse.csr_array
    source: str = "the data"

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> "Dataset":
        return replace(self, labels=self.labels[rows], rows=self.rows[rows])


def parse_data(text: str, source: str = "the data") -> Dataset:
    """Accepts CRLF, `#` comments and blank lines at the end."""
    lines = content_lines(text)
    if not lines:
        raise BadInput(f"{source} has no rows.")
    labels, rows = parse_rows(lines, 1, source)
    return Dataset(labels[:, 0], rows, source)


def format_data(data: Dataset, digits: int = 17) -> str:
    """With 17 digits, each value is written as briefly as will read back exactly."""
    return "".join(format_rows(data.labels[:, None], data.rows, digits))


def content_lines(text: str) -> list[Line]:
    """The lines without their comments. Blank ones are kept, since they are errors."""
    lines = enumerate(map(str.strip, text.rstrip().splitlines()), 1)
    return [(n, line.partition("#")[0].rstrip()) for n, line in lines if not line.startswith("#")]


def parse_rows(lines: list[Line], leading: int, source: str) -> tuple[Floats, sparse.csr_array]:
    """Lines of `leading` plain numbers and then pairs: the numbers, and the pairs as rows."""
    is_row = re.compile(
        rf"{_NUMBER}(?:[ \t]++{_NUMBER}){{{leading - 1}}}+(?:[ \t]++[0-9]++:{_NUMBER})*+"
    ).fullmatch
    for number, line in lines:
        if not is_row(line):
            raise BadInput(f"{source}, line {number}: {_fault(line, leading)}")
    sizes = np.array([line.count(":") for _, line in lines], np.int64)
    starts = starts_of(sizes)
    numbers = np.fromstring(" ".join(line for _, line in lines).replace(":", " "), sep=" ")
    heads = (2 * starts[:-1] + leading * np.arange(len(lines)))[:, None] + np.arange(leading)
    indices, values = np.delete(numbers, heads.ravel()).reshape(-1, 2).T
    owners = np.repeat(np.arange(len(lines)), sizes)
    disordered = (indices[1:] <= indices[:-1]) & (owners[1:] == owners[:-1])
    for faulty, reason in (
        (owners[indices == 0], "indices start at 1. Index 0, a precomputed kernel, is not read"),
        (owners[indices > MAX_INDEX], f"an index is above {MAX_INDEX:,}"),
        (owners[1:][disordered], "indices must ascend, and none may be repeated"),
        (owners[np.isinf(values)], "a value is too large"),
        (np.isinf(numbers[heads]).nonzero()[0], "the first number is too large"),
    ):
        if len(faulty):
            raise BadInput(f"{source}, line {lines[faulty[0]][0]}: {reason}.")
    parts = values.copy(), indices.astype(np.int64) - 1, starts
    shape = len(lines), int(indices.max(initial=1))
    return numbers[heads], sparse.csr_array(parts, shape=shape)


def is_number(text: str) -> bool:
    return bool(_IS_NUMBER(text)) and math.isfinite(float(text))


def parse_numbers(line: Line, count: int, source: str) -> list[float]:
    number, fields = line[0], line[1].split()
    if len(fields) != count or not all(map(is_number, fields)):
        raise BadInput(f"{source}, line {number}: expected {count} numbers, not {line[1][:60]!r}.")
    return [float(field) for field in fields]


def format_rows(leading: Floats, rows: sparse.csr_array, digits: int = 17) -> Iterator[str]:
    write = format_number if digits >= 17 else f"{{:.{digits}g}}".format
    for head, start, end in zip(leading.tolist(), rows.indptr, rows.indptr[1:], strict=False):
        pairs = zip(rows.indices[start:end].tolist(), rows.data[start:end].tolist(), strict=True)
        fields = [f"{column + 1}:{write(value)}" for column, value in pairs if value]
        yield " ".join([*map(format_number, head), *fields]) + "\n"


def format_number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def format_numbers(values: Iterable[float]) -> str:
    return " ".join(map(format_number, values))


def _fault(line: str, leading: int) -> str:
    fields = line.split()
    if not fields:
        return "the line is blank. Remove it."
    for field in fields[:leading]:
        if "," in field:
            return f"{field[:40]!r} is not one number. A row has one label, and no commas."
        if not _IS_NUMBER(field):
            return f"{field[:40]!r} is not a number. A row is `label index:value …`."
    for field in fields[leading:]:
        if field.startswith("qid:"):
            return "`qid:` is for ranking, which LIBSVM does not do. Remove it."
        if not _IS_PAIR(field):
            return f"{field[:40]!r} is not index:value, a whole number and a finite one like 3:0.5."
    return f"expected {leading} number(s) and then index:value pairs, with spaces or tabs between."
