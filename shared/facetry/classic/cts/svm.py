"""Training one SVM for each class, and scoring with them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
from scipy import sparse

from facetry.classic.cts.classifier import Class, Classifier, Support
from facetry.classic.cts.labels import Label
from facetry.classic.cts.options import Options
from facetry.classic.cts.terms import Frequencies, Ids, Indexer, Node, Terms, as_matrix, tally
from facetry.domain.errors import BadInput, TooLarge
from facetry.learn.kernel.functions import (
    MAX_GRAM_ROWS,
    Basis,
    Floats,
    Gram,
    median_width,
    term_vectors,
)
from facetry.learn.kernel.smo import Solution, solve


def fit(nodes: Sequence[Node], labels: Sequence[Label], options: Options) -> Classifier:
    names = list(dict.fromkeys(name for label in labels for name in label.values))
    _check(len(nodes), len(labels), names)
    options.thresholds.check(names)
    documents = [*map(Indexer(options.indexing).terms, nodes)]
    classifier = Classifier(options, [])
    if options.max_terms:
        frequencies = Frequencies(len(documents), tally([one.ids for one in documents]))
        classifier = replace(classifier, frequencies=frequencies)
    ids, vectors = _vectors(classifier, documents)
    gram = classifier.kernel.base_gram(vectors)
    if classifier.kernel.shape != "linear":
        classifier = replace(classifier, width=median_width(gram))
        classifier.kernel.apply(gram, in_place=True)

    signs = np.array([[label.values.get(name, -1.0) for label in labels] for name in names])
    solutions = [_solve(gram, *task, options) for task in zip(names, signs, strict=True)]
    offsets = np.array([-solution.offset for solution in solutions])

    def summed(coefficients: sparse.csr_array) -> Floats:
        return np.asarray(coefficients.astype(np.float32) @ gram)

    supports = sparse.csr_array(np.array([solution.coefficients for solution in solutions]))
    options, supports = _prune(supports, options, "epsilon", summed)
    parts: Sequence[Terms | list[Support]]
    if options.classifier_type == "weights":
        weights = (supports @ vectors).sorted_indices()
        by_term = vectors.T.tocsr()
        options, weights = _prune(weights, options, "min_weight", lambda w: (w @ by_term).data)
        parts = [Terms(ids[columns], values) for columns, values in _rows(weights)]
    else:
        errors, digests = (
            summed(supports) - offsets[:, None] - signs,
            [*map(Terms.digest, documents)],
        )
        parts = [
            [Support(digests[n], labels[n].name, val, errs[n]) for n, val in zip(*row, strict=True)]
            for row, errs in zip(_rows(supports), errors, strict=True)
        ]
    return replace(classifier, options=options, classes=[*map(Class, names, offsets, parts)])


def score(
    classifier: Classifier, nodes: Sequence[Node], training_nodes: Sequence[Node] | None
) -> Floats:
    """(nodes, classes)"""
    if not nodes:
        raise BadInput("There are no documents to classify.")
    indexer = Indexer(classifier.options.indexing)
    documents = [*map(indexer.terms, nodes)]
    offsets: Floats = np.array([one.offset for one in classifier.classes])
    if classifier.options.classifier_type == "weights":
        ids, vectors = _vectors(classifier, documents)
        weights = (one.parts for one in classifier.classes if isinstance(one.parts, Terms))
        sums = [vectors @ terms.at(ids) for terms in weights]
        return np.reshape(np.array(sums, float), (-1, len(nodes))).T - offsets
    if not training_nodes:
        raise BadInput("A classifier of the supports form needs its training nodes. Pass them too.")
    training = {terms.digest(): terms for terms in map(indexer.terms, training_nodes)}
    coefficients = _coefficients(classifier, {id: place for place, id in enumerate(training)})
    _, vectors = _vectors(classifier, [*training.values(), *documents])
    basis, rows = Basis(vectors[: len(training)]), vectors[len(training) :]
    return classifier.kernel.combine(rows, basis, coefficients) - offsets


def _check(nodes: int, labels: int, names: list[str]) -> None:
    if nodes != labels:
        raise BadInput(f"There are {nodes} training nodes and {labels} labels. Give one for each.")
    if not nodes:
        raise BadInput("There are no documents to train on.")
    if not names:
        raise BadInput("No label names a class, so there is nothing to learn.")
    if nodes > MAX_GRAM_ROWS:
        raise TooLarge(
            f"train takes at most {MAX_GRAM_ROWS:,} documents, not {nodes:,}. Train on a sample, "
            "or import them into a collection."
        )


def _vectors(classifier: Classifier, documents: list[Terms]) -> tuple[Ids, sparse.csr_array]:
    options = classifier.options
    if frequencies := classifier.frequencies:
        documents = [frequencies.keep_best(one, options.max_terms) for one in documents]
    ids, counts = as_matrix(documents)
    return ids, term_vectors(options.kernel, counts)


def _solve(gram: Gram, name: str, signs: Floats, options: Options) -> Solution:
    steps = options.max_iterations * len(signs)
    solution = solve(gram, signs, options.max_support, options.tolerance, steps)
    if np.ptp(signs) == 0:
        side = "positive" if signs[0] > 0 else "negative"
        _warn(f"The class {name!r} has only {side} examples, so it always scores {signs[0]:+g}.")
    if not solution.converged:
        _warn(f"The class {name!r} reached max-iterations before it met the tolerance.")
    return solution


def _prune(
    values: sparse.csr_array,
    options: Options,
    option: str,
    effect: Callable[[sparse.csr_array], Floats],
) -> tuple[Options, sparse.csr_array]:
    """Drops the values below an option's limit, and records the limit that was used.

    The limit is divided by ten while it would empty a class. A default is also divided while the
    `effect` of what it drops on a training score exceeds the tolerance.
    """
    limit, is_given = getattr(options, option), option in options.given
    peaks = [np.abs(row).max() for _, row in _rows(values) if row.any()]

    def dropped() -> sparse.csr_array:
        small = values.copy()
        small.data[np.abs(small.data) >= limit] = 0
        small.eliminate_zeros()
        return small

    while limit > min(peaks, default=np.inf) or (
        not is_given and np.abs(effect(dropped())).max(initial=0) > options.tolerance
    ):
        limit = float(Decimal(repr(limit)) / 10)
    if is_given and limit != getattr(options, option):
        _warn(f"The option {option.replace('_', '-')} would empty a class, so it is now {limit:g}.")
    return replace(options, **{option: limit}), values - dropped()


def _coefficients(classifier: Classifier, places: dict[int, int]) -> Floats:
    coefficients = np.zeros((len(places), len(classifier.classes)))
    for column, (name, _, supports) in enumerate(classifier.classes):
        for support in supports if isinstance(supports, list) else ():
            if support.id not in places:
                raise BadInput(
                    f"The support {support.name or support.id} of class {name!r} is not among the "
                    "training nodes. Pass the documents that it was trained on, unchanged."
                )
            coefficients[places[support.id], column] += support.val
    return coefficients


def _rows(matrix: sparse.csr_array) -> list[tuple[np.typing.NDArray[np.intp], Floats]]:
    """The columns and values of each row."""
    ends = matrix.indptr[1:-1]
    return [*zip(np.split(matrix.indices, ends), np.split(matrix.data, ends), strict=True)]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
