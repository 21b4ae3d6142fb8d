"""What dropping small weights and screening the negatives cost, in F1 at 5, on generated texts.

python tests/benchmarks/pruning_cost.py [DOCUMENTS CATEGORIES]
"""

import sys
from unittest.mock import patch

import numpy as np
from learning_speed import wide
from threadpoolctl import threadpool_limits
from timing import timed

from facetry import FacetClassifier
from facetry.domain.content import Content
from facetry.learn.fitting import training

TESTED, TOP = 3000, 5
FITS = {
    "pruned and screened": {"_VAST": 0},
    "neither": {"_VAST": np.inf, "_SMALLEST_WEIGHT": 0, "_MAX_WEIGHTS": 2**60},
}


def f1_at_top(fitted, texts, labels):
    model, schema = fitted.model_, fitted.schema_
    answers = model.choose(model.score(list(map(Content, texts))), schema, top=TOP)
    found = [{schema.paths[id] for id, _ in answer.candidates} for answer in answers]
    pairs = zip(found, map(set, labels), strict=True)
    return np.mean([2 * len(best & true) / (len(best) + len(true)) for best, true in pairs])


if __name__ == "__main__":
    documents, categories = map(int, sys.argv[1:] or (30_000, 2000))
    texts, labels, _ = wide(None, documents + TESTED, categories)
    for name, settings in FITS.items():
        with threadpool_limits(1), patch.multiple(training, **settings):
            fitted, (seconds, _) = timed(FacetClassifier().fit, texts[TESTED:], labels[TESTED:])
        weights = sum(len(each.features) for each in fitted.model_.weights.values())
        f1 = f1_at_top(fitted, texts[:TESTED], labels[:TESTED])
        print(
            f"{name}: F1 at {TOP} {100 * f1:.2f}, {weights:,} weights, {seconds:.0f} s", flush=True
        )
