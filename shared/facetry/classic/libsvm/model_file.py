"""LIBSVM's model file: a header of `key values` lines, `SV`, and a support vector a line."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from facetry.classic.libsvm.data import (
    Line,
    content_lines,
    format_numbers,
    format_rows,
    parse_numbers,
    parse_rows,
)
from facetry.classic.libsvm.model import CLASSIFIERS, KERNEL_TYPES, SVM_TYPES, Model, SvmType
from facetry.domain.errors import BadInput
from facetry.learn.kernel.functions import Kernel, Shape

KERNEL_SETTINGS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_KEYS = {"svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho"}
_KEYS |= {"label", "probA", "probB", "prob_density_marks", "nr_sv"}


def format_model(model: Model) -> str:
    kernel = model.kernel
    header: dict[str, Sequence[float]] = {
        key: [getattr(kernel, key)] for key in KERNEL_SETTINGS[kernel.shape]
    }
    header["nr_class"] = [len(model.labels) or 2]
    header["total_sv"] = [len(model.coefficients)]
    header["rho"] = model.rho.tolist()
    if model.svm_type in CLASSIFIERS:
        header["label"] = model.labels
        if model.sigmoids is not None:
            header["probA"], header["probB"] = model.sigmoids.tolist()
        header["nr_sv"] = model.class_sizes
    lines = [f"svm_type {model.svm_type}\n", f"kernel_type {kernel.shape}\n"]
    lines += (f"{key} {format_numbers(values)}\n" for key, values in header.items())
    return "".join([*lines, "SV\n", *format_rows(model.coefficients, model.vectors)])


def parse_model(text: str, source: str = "the model") -> Model:
    header = _Header(content_lines(text), source)
    svm_type = cast(SvmType, header.choice("svm_type", SVM_TYPES))
    shape = cast(Shape, header.choice("kernel_type", KERNEL_TYPES[:-1]))
    settings = {key: header.numbers(key, 1)[0] for key in KERNEL_SETTINGS[shape]}
    degree = header.counts("degree", 1)[0] if "degree" in settings else 3
    kernel = Kernel(shape, settings.get("gamma", 1.0), degree, settings.get("coef0", 0.0))
    [classes], [total] = header.counts("nr_class", 1), header.counts("total_sv", 1)
    if classes < 1 or (svm_type not in CLASSIFIERS and classes != 2):
        raise header.fault("nr_class", f"a {svm_type} model cannot have {classes} classes")
    if total != len(header.vectors):
        raise header.fault("total_sv", f"{len(header.vectors)} vectors follow, not {total}")
    pairs = classes * (classes - 1) // 2
    rho = np.array(header.numbers("rho", pairs))
    coefficients, vectors = parse_rows(header.vectors, max(1, classes - 1), source)
    if svm_type not in CLASSIFIERS:
        return Model(svm_type, kernel, vectors, coefficients, rho)
    labels, sizes = tuple(header.numbers("label", classes)), tuple(header.counts("nr_sv", classes))
    if sum(sizes) != total:
        raise header.fault("nr_sv", f"nr_sv adds up to {sum(sizes)}, but total_sv is {total}")
    sigmoids = None
    if "probA" in header.lines:
        sigmoids = np.array([header.numbers(key, pairs) for key in ("probA", "probB")])
    return Model(svm_type, kernel, vectors, coefficients, rho, labels, sizes, sigmoids)


class _Header:
    def __init__(self, lines: list[Line], source: str) -> None:
        self.source = source
        self.lines: dict[str, Line] = {}
        for place, (number, line) in enumerate(lines):
            if line == "SV":
                self.vectors, self.end = lines[place + 1 :], number
                return
            key, *values = line.split() or [""]
            if key not in _KEYS:
                raise BadInput(f"{source}, line {number}: {key[:40]!r} is no key of a model file.")
            self.lines[key] = number, " ".join(values)
        raise BadInput(f"{source}, line {len(lines) + 1}: the model ends before the line `SV`.")

    def fault(self, key: str, reason: str) -> BadInput:
        return BadInput(f"{self.source}, line {self._line(key)[0]}: {reason}.")

    def choice(self, key: str, choices: Sequence[str]) -> str:
        if (value := self._line(key)[1]) not in choices:
            raise self.fault(key, f"{key} {value[:40]!r} is not one of {', '.join(choices)}")
        return value

    def numbers(self, key: str, count: int) -> list[float]:
        return parse_numbers(self._line(key), count, self.source)

    def counts(self, key: str, count: int) -> list[int]:
        values = self.numbers(key, count)
        if any(value < 0 or value % 1 or value >= 2**31 for value in values):
            raise self.fault(key, f"{key} takes whole numbers from 0")
        return [int(value) for value in values]

    def _line(self, key: str) -> Line:
        if key not in self.lines:
            raise BadInput(f"{self.source}, line {self.end}: the header has no `{key}` line.")
        return self.lines[key]
