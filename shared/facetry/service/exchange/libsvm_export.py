"""One category of a collection as LIBSVM data: label 1 for a yes, 0 for a no, tf-idf features."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from facetry.classic.libsvm.data import Dataset
from facetry.domain.content import Content
from facetry.domain.errors import BadInput, Conflict
from facetry.learn.folds import stratified_order
from facetry.service.runtime import Runtime
from facetry.store import documents
from facetry.text.terms import read
from facetry.text.tokens import words


class Part(NamedTuple):
    ids: list[str]
    data: Dataset


class Export(NamedTuple):
    terms: list[str]
    """The term with index n is `terms[n - 1]`."""
    training: Part
    test: Part
    unknown: Part
    """The documents that nobody has decided. Their label, 0, is a placeholder."""


class _Case(NamedTuple):
    id: str
    content: Content
    truth: bool | None


def export_category(
    runtime: Runtime,
    name: str,
    path: str,
    *,
    test_share: float = 0.0,
    with_unknown: bool = False,
    seed: int = 0,
) -> Export:
    """Only people's labels count. Terms and their idf come from the training part alone."""
    if not 0 <= test_share < 1:
        raise BadInput("The option test-share must be at least 0 and below 1.")
    with runtime.view(name) as view:
        schema, collection = view.schema, view.collection
        category = schema.category_at(path)
        cases = [
            _Case(row.id, row.document(), truth)
            for row in documents.every(view.conn, collection)
            if (truth := row.labelling().decide(schema).of(category)) is not None or with_unknown
        ]
    decided = [case for case in cases if case.truth is not None]
    if not decided:
        raise Conflict(f"No document has a yes or a no for {path!r}. Label some first.")
    order = stratified_order([bool(case.truth) for case in decided], seed)
    cut = max(1, round(len(decided) * (1 - test_share)))
    training, test = ([decided[n] for n in sorted(part)] for part in (order[:cut], order[cut:]))

    def terms_of(case: _Case) -> list[str]:
        text, further = read(case.content, schema.options.learn_from)
        return words(text) + [term for _, term in further]

    if not any(map(terms_of, training)):
        raise Conflict(f"The documents that are labelled for {path!r} have no words.")
    weigher = TfidfVectorizer(analyzer=terms_of, sublinear_tf=True)

    def part(chosen: Sequence[_Case], weigh: Callable[..., Any] = weigher.transform) -> Part:
        rows = sparse.csr_array(weigh(chosen) if chosen else (0, 1)).sorted_indices()
        labels = np.array([bool(case.truth) for case in chosen], float)
        return Part([case.id for case in chosen], Dataset(labels, rows, path))

    unknown = [case for case in cases if case.truth is None]
    fitted = part(training, weigher.fit_transform)
    return Export(list(weigher.get_feature_names_out()), fitted, part(test), part(unknown))
