"""MarkLogic's classifier, on lxml. See docs/cts.md.

Labels, options and classifiers may also be given in their JSON form. `to_json` converts a result.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from lxml import etree

from facetry.classic.cts import svm
from facetry.classic.cts.classifier import read_classifier, write_classifier
from facetry.classic.cts.elements import rounded
from facetry.classic.cts.json_form import Kind, from_json, to_json
from facetry.classic.cts.labels import Label, best_thresholds, read_label, write_label
from facetry.classic.cts.options import read_classify_options, read_options
from facetry.classic.cts.terms import Node
from facetry.text.xml import Element

__all__ = ["classify", "from_json", "thresholds", "to_json", "train"]

Given = Element | etree._ElementTree | Mapping[str, Any]


def train(nodes: Iterable[Node], labels: Iterable[Given], options: Given | None = None) -> Element:
    """A `<classifier>` with one SVM for each class that the labels name."""
    settings = read_options(None if options is None else _element(options, "train options"))
    return write_classifier(svm.fit(_nodes(nodes), _labels(labels, known=True), settings))


def classify(
    nodes: Iterable[Node],
    classifier: Given,
    options: Given | list[Any] | None = None,
    training_nodes: Iterable[Node] | None = None,
) -> list[Element]:
    """A `<label>` for each node, with the classes whose scores reach their thresholds.

    `options` may be the result of `thresholds`. Only the supports form needs `training_nodes`.
    """
    model = read_classifier(_element(classifier, "classifier"))
    overrides = None if options is None else _element(options, "classify options")
    limits = read_classify_options(overrides, model.options.thresholds)
    names = [one.name for one in model.classes]
    limits.check(names)
    training = None if training_nodes is None else _nodes(training_nodes)
    labels = []
    for row in svm.score(model, _nodes(nodes), training).tolist():
        # Thresholds are tuned on the scores as written, so those are what they are held against.
        scores = zip(names, map(float, map(rounded, row)), strict=True)
        labels.append(write_label({name: val for name, val in scores if val >= limits.of(name)}))
    return labels


def thresholds(
    computed: Iterable[Given], labels: Iterable[Given], recall_weight: float = 1.0
) -> Element:
    """For each class, the threshold with the best F. Weight 0 is precision, and infinity recall."""
    scored, known = _labels(computed, known=False), _labels(labels, known=True)
    return best_thresholds(scored, known, recall_weight)


def _nodes(nodes: Iterable[Node]) -> list[Node]:
    """A lone node is a sequence of one, as in XQuery, and not one of its children."""
    return [nodes] if isinstance(nodes, Node) else list(nodes)


def _labels(labels: Iterable[Given], *, known: bool) -> list[Label]:
    is_lone = isinstance(labels, Mapping) or getattr(labels, "tag", "").endswith("}label")
    given: Iterable[object] = [labels] if is_lone else labels
    return [read_label(_element(label, "label"), known=known) for label in given]


def _element(given: object, kind: Kind) -> Element:
    if isinstance(given, etree._ElementTree):
        given = given.getroot()
    return given if isinstance(given, Element) else from_json(given, kind)
