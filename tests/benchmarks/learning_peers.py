"""Quality and training time of FacetClassifier, beside scikit-learn and (if installed) fastText.

    python tests/benchmarks/learning_peers.py FOLDER [CORPUS...]

FOLDER/CORPUS holds train.jsonl.gz and test.jsonl.gz. `CORPUS:5` keeps five labels a category and
leaves the other training documents unlabelled. Times are processor time on one thread.
"""

import gzip
import json
import random
import re
import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import process_time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from facetry import FacetClassifier
from facetry.learn import learner, model

CORPORA = "reuters90 yso_archaeology 20news banking77 trec thucnews 20news:2 banking77:5"


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        documents = [json.loads(line) for line in lines]
    return [d["text"] for d in documents], [next(iter(d["labels"].values())) for d in documents]


def thinned(labels, count):
    seen, kept = Counter(), [None] * len(labels)
    for number in random.Random(0).sample(range(len(labels)), len(labels)):
        seen.update(labels[number])
        if seen[labels[number][0]] <= count:
            kept[number] = labels[number]
    return kept


def labelled(texts, labels):
    return zip(*(pair for pair in zip(texts, labels, strict=True) if pair[1]), strict=True)


def is_unspaced(texts):
    return sum(text.count(" ") for text in texts) < sum(map(len, texts)) / 20


def facetry(texts, labels, single):
    fitted = FacetClassifier().fit(texts, labels)
    if not single:
        return fitted.predict
    is_filed = np.isin(fitted.classes_, [paths[0] for paths in labels if paths])
    return lambda new: fitted.classes_[(fitted.predict_proba(new) * is_filed).argmax(axis=1), None]


def scikit_learn(texts, labels, single):
    texts, labels = labelled(texts, labels)
    terms = {"analyzer": "char", "ngram_range": (1, 2)} if is_unspaced(texts) else {}
    vectorizer, binarizer = TfidfVectorizer(sublinear_tf=True, **terms), MultiLabelBinarizer()
    x, y = vectorizer.fit_transform(texts), binarizer.fit_transform(labels)
    svms = OneVsRestClassifier(LinearSVC()).fit(x, y).estimators_
    weights = np.ascontiguousarray(np.vstack([svm.coef_ for svm in svms]).T)
    biases = np.concatenate([svm.intercept_ for svm in svms])

    def predict(new):
        scores = vectorizer.transform(new) @ weights + biases
        if single:
            return binarizer.classes_[scores.argmax(axis=1), None]
        return binarizer.inverse_transform(scores > 0)

    return predict


def fasttext(texts, labels, single):
    from fasttext import train_supervised

    texts, labels = labelled(texts, labels)
    token = re.compile(r"\S" if is_unspaced(texts) else r"\w+")
    names = sorted(set().union(*labels))
    marks = {name: f"__label__{number}" for number, name in enumerate(names)}

    def clean(text):
        return " ".join(token.findall(text.lower()))

    with NamedTemporaryFile("w", encoding="utf-8") as file:
        for number in random.Random(0).sample(range(len(texts)), len(texts)):
            print(*(marks[name] for name in labels[number]), clean(texts[number]), file=file)
        file.flush()
        settings = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "bucket": 200_000, "thread": 1}
        loss = "softmax" if single else "ova"
        fitted = train_supervised(file.name, loss=loss, verbose=0, **settings)

    def predict(new):
        limits = {"k": 1} if single else {"k": -1, "threshold": 0.5}
        found, _ = fitted.predict(list(map(clean, new)), **limits)
        return [[names[int(mark.removeprefix("__label__"))] for mark in each] for each in found]

    return predict


def measure(fit, folder, corpus):
    name, _, count = corpus.partition(":")
    (texts, labels), (new, truth) = (
        read(folder / name / f"{p}.jsonl.gz") for p in ("train", "test")
    )
    single = all(len(paths) == 1 for paths in labels)
    warnings.simplefilter("ignore")  # of categories that only one of the two parts has
    learner.warm_up()
    model.warm_up()
    with threadpool_limits(1):
        start = process_time()
        predict = fit(texts, thinned(labels, int(count)) if count else labels, single)
        seconds, found = process_time() - start, predict(new)
    if single:
        quality = f"{100 * np.mean([a[0] == b[0] for a, b in zip(found, truth, strict=True)]):.1f}"
    else:
        table = MultiLabelBinarizer().fit(labels).transform
        scores = (f1_score(table(truth), table(found), average=mean) for mean in ("micro", "macro"))
        quality = " / ".join(f"{100 * score:.1f}" for score in scores)
    return f"{quality} ({seconds:.1f} s)"


if __name__ == "__main__":
    fits = [facetry, scikit_learn] + [fasttext] * bool(find_spec("fasttext"))
    print("corpus", *(fit.__name__ for fit in fits), sep=" | ")
    # A process for each: on one thread, fastText's results depend on what memory held before.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for corpus in sys.argv[2:] or CORPORA.split():
            results = (pool.submit(measure, f, Path(sys.argv[1]), corpus).result() for f in fits)
            print(corpus, *results, sep=" | ", flush=True)
