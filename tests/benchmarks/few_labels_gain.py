"""What unlabelled documents add to a few labels, and how honest the confidences are.

    python tests/benchmarks/few_labels_gain.py FOLDER [CORPUS...]

Each figure is the mean of three draws, with 5,000 training and 2,000 test documents at most. Only
documents with one category are used. `over` is the suggestions' mean confidence less their
precision, and `error` the mean gap between the two over ten bins.
"""

import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from corpora import examples
from threadpoolctl import threadpool_limits

from facetry import FacetClassifier
from facetry.domain.content import Content

CORPORA = "20news banking77 thucnews trec reuters90"


def sample(folder, part, size, seed):
    pairs = [pair for pair in zip(*examples(folder, part), strict=True) if len(pair[1]) == 1]
    return zip(*random.Random(seed).sample(pairs, min(size, len(pairs))), strict=True)


def five_each(labels):
    seen = Counter()
    for paths in labels:
        seen.update(paths)
        yield paths if seen[paths[0]] <= 5 else None


def hundred(labels):
    return [*labels[:100], *[None] * (len(labels) - 100)]


def measure(pairs, new, truth):
    fitted = FacetClassifier().fit(*zip(*pairs, strict=True))
    model, schema = fitted.model_, fitted.schema_
    answers = model.choose(model.score(list(map(Content, new))), schema, top=1)
    hits, gaps, count = 0, np.zeros(11), 0
    for answer, (true,) in zip(answers, truth, strict=True):
        hits += any(schema.paths[id] == true for id, _ in answer.candidates)
        for id, confidence in answer.suggestions:
            gaps[int(10 * confidence)] += confidence - f"{true}/".startswith(f"{schema.paths[id]}/")
            count += 1
    return 100 * np.array([hits / len(truth), gaps.sum() / count, np.abs(gaps).sum() / count])


def compare(folder, draw, seed, test):
    texts, labels = sample(folder, "train", 5000, seed)
    pairs = list(zip(texts, draw(labels), strict=True))
    return [*measure([pair for pair in pairs if pair[1]], *test), *measure(pairs, *test)]


if __name__ == "__main__":
    print("corpus | draw | labels alone: accuracy, over, error | with unlabelled: the same")
    with threadpool_limits(1):
        for corpus in sys.argv[2:] or CORPORA.split():
            folder = Path(sys.argv[1]) / corpus
            test = tuple(sample(folder, "test", 2000, 0))
            for draw in five_each, hundred:
                means = np.mean([compare(folder, draw, seed, test) for seed in range(3)], axis=0)
                print(corpus, draw.__name__, *(f"{x:.1f}" for x in means), sep=" | ", flush=True)
