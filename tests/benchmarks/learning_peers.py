"""Quality and training time of FacetClassifier, beside scikit-learn and (if installed) fastText.

    python tests/benchmarks/learning_peers.py FOLDER [CORPUS...]

FOLDER/CORPUS holds train.jsonl.gz and test.jsonl.gz. `CORPUS:5` keeps five labels a category and
leaves the other training documents unlabelled. Times are processor time on one thread, and fastText
is given text that is already cleaned.
"""

import sys
from pathlib import Path

import learners
from corpora import examples, few_labels
from learners import facetry, fasttext, scikit_learn
from timing import timed

CORPORA = "reuters90 yso_archaeology 20news banking77 trec thucnews 20news:2 banking77:5"


def measure(fit, folder, corpus):
    name, _, count = corpus.partition(":")
    (texts, labels), (new, truth) = examples(folder / name), examples(folder / name, "test")
    single = all(len(paths) == 1 for paths in labels)
    if fit is facetry:
        learners.warm_up()
    if fit is fasttext:
        texts, new = learners.cleaned(texts), learners.cleaned(new)
    predict, training = timed(
        fit, texts, few_labels(labels, int(count)) if count else labels, single
    )
    scores = learners.quality(predict(new), truth, labels, single)
    return f"{learners.figures(scores)} ({training.processor:.1f} s)"


if __name__ == "__main__":
    fits = [facetry, scikit_learn] + [fasttext] * learners.HAS_FASTTEXT
    print("corpus", *(fit.__name__ for fit in fits), sep=" | ")
    for corpus in sys.argv[2:] or CORPORA.split():
        results = (learners.alone(measure, fit, Path(sys.argv[1]), corpus) for fit in fits)
        print(corpus, *results, sep=" | ", flush=True)
