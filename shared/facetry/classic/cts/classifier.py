"""A trained classifier, and its `<classifier>` element."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from lxml import etree

from facetry.classic.cts.elements import (
    CTS,
    add,
    children,
    class_name,
    exact,
    expect,
    fault,
    number,
    root,
    rounded,
)
from facetry.classic.cts.options import Options, read_options, write_options
from facetry.classic.cts.terms import Frequencies, Terms
from facetry.learn.kernel.functions import TERM_KERNELS, Kernel
from facetry.text.xml import Element, local_name, parse_xml


class Support(NamedTuple):
    id: int
    name: str | None
    val: float
    err: float


class Class(NamedTuple):
    """The score is Σ val·x − offset, over either the weights or the supports."""

    name: str
    offset: float
    parts: Terms | list[Support]


@dataclass(frozen=True)
class Classifier:
    options: Options
    classes: list[Class]
    width: float = 1.0
    """The t in exp(−d²/t)."""
    frequencies: Frequencies | None = None
    """Only `max-terms` needs them."""

    @property
    def kernel(self) -> Kernel:
        return Kernel(TERM_KERNELS[self.options.kernel], 1 / self.width)


def write_classifier(classifier: Classifier) -> Element:
    result = root("classifier")
    write_options(result, classifier.options)
    body = add(result, classifier.options.classifier_type)
    if classifier.kernel.shape != "linear":
        body.set("width", exact(classifier.width))
    lists = []
    for name, offset, parts in classifier.classes:
        element = add(body, "class", name=name, offset=rounded(offset))
        if isinstance(parts, Terms):
            lists.append((element, parts))
            continue
        for part in parts:
            named = {} if part.name is None else {"name": part.name}
            figures = {"val": rounded(part.val), "err": rounded(part.err)}
            add(element, "doc", id=str(part.id), **named, **figures)
    if classifier.frequencies:
        documents, terms = classifier.frequencies
        lists.append((add(result, "frequencies", documents=str(documents)), terms))
    return _with_terms(result, lists)


def _with_terms(result: Element, lists: list[tuple[Element, Terms]]) -> Element:
    """Terms can run to millions, and parsing them is several times faster than adding them."""
    for element, _ in lists:
        element.append(etree.Comment("terms"))
    first, *rest = etree.tostring(result).split(b"<!--terms-->")
    pieces = [first]
    for (_, terms), following in zip(lists, rest, strict=True):
        distinct, places = np.unique(terms.values, return_inverse=True)
        endings = np.array([f'" val="{rounded(value)}"/>' for value in distinct.tolist()], object)
        pairs = zip(terms.ids.tolist(), endings[places].tolist(), strict=True)
        pieces += "".join([f'<term id="{id}{ending}' for id, ending in pairs]).encode(), following
    return parse_xml(b"".join(pieces))


def read_classifier(element: Element) -> Classifier:
    expect(element, CTS, "classifier")
    parts = children(element)
    options = read_options(parts[0] if parts else None)
    form = options.classifier_type
    expected = ["options", form, *["frequencies"] * bool(options.max_terms)]
    if [local_name(part) for part in parts] != expected:
        raise fault(element, f"this classifier must hold {', '.join(expected)}, as train makes it")
    expect(parts[1], CTS, form, ["width"])
    width = 1.0 if TERM_KERNELS[options.kernel] == "linear" else number(parts[1], "width")
    if width <= 0:
        raise fault(parts[1], "width must be above 0")
    frequencies = None
    if options.max_terms:
        frequencies = Frequencies(max(1, int(number(parts[2], "documents"))), _read_terms(parts[2]))
    classes = [_read_class(child, form) for child in children(parts[1])]
    if len({one.name for one in classes}) < len(classes):
        raise fault(parts[1], "a class is given twice")
    return Classifier(options, classes, width, frequencies)


def _read_class(element: Element, form: str) -> Class:
    expect(element, CTS, "class", ["name", "offset"])
    name, offset = class_name(element), number(element, "offset")
    if form == "weights":
        return Class(name, offset, _read_terms(element))
    return Class(name, offset, [_read_support(doc) for doc in children(element)])


def _read_support(element: Element) -> Support:
    expect(element, CTS, "doc", ["id", "name", "val", "err"])
    return Support(_id(element), element.get("name"), number(element, "val"), 0.0)


def _read_terms(element: Element) -> Terms:
    ids, values = (
        element.xpath(f"c:term/@{key}", namespaces={"c": CTS}, smart_strings=False)
        for key in ("id", "val")
    )
    try:
        terms = Terms(np.array([*map(int, ids)], np.uint64), np.array([*map(float, values)]))
        is_sound = len(ids) == len(values) == len(element) and np.isfinite(terms.values).all()
    except (ValueError, OverflowError):
        is_sound = False
    if not is_sound:  # one at a time, which finds the line
        rows = children(element)
        for row in rows:
            expect(row, CTS, "term", ["id", "val"])
        values = [number(row, "val") for row in rows]
        terms = Terms(np.array([*map(_id, rows)], np.uint64), np.array(values))
    order = np.argsort(terms.ids, kind="stable")
    return Terms(terms.ids[order], terms.values[order])


def _id(element: Element) -> int:
    text = element.get("id", "")
    if not (text.isdecimal() and len(text) <= 20 and int(text) < 2**64):
        raise fault(element, f"id must be a whole number of 64 bits, not {text[:40]!r}")
    return int(text)
