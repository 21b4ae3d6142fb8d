"""facetry's learner and its peers, behind one call.

Each takes texts, their paths (None if unlabelled) and whether a text has exactly one category. It
returns a function from new texts to their paths.
"""

import random
import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from tempfile import NamedTemporaryFile

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from facetry import FacetClassifier

HAS_FASTTEXT = bool(find_spec("fasttext"))


def facetry(texts, labels, single, **settings):
    fitted = FacetClassifier(**settings).fit(texts, labels)
    if not single:
        return fitted.predict
    is_filed = np.isin(fitted.classes_, [paths[0] for paths in labels if paths])
    return lambda new: fitted.classes_[(fitted.predict_proba(new) * is_filed).argmax(axis=1), None]


def scikit_learn(texts, labels, single, folds=0):
    """With `folds`, each category gets the threshold with the best F1 out of fold."""
    texts, labels = _labelled(texts, labels)
    terms = {"analyzer": "char", "ngram_range": (1, 2)} if _is_unspaced(texts) else {}
    vectorizer, binarizer = TfidfVectorizer(sublinear_tf=True, **terms), MultiLabelBinarizer()
    x, y = vectorizer.fit_transform(texts), binarizer.fit_transform(labels)
    svms = OneVsRestClassifier(LinearSVC()).fit(x, y).estimators_
    weights = np.ascontiguousarray(np.vstack([svm.coef_ for svm in svms]).T)
    biases = np.concatenate([svm.intercept_ for svm in svms])
    thresholds = _thresholds(x, y, folds) if folds else 0

    def predict(new):
        scores = vectorizer.transform(new) @ weights + biases
        if single:
            return binarizer.classes_[scores.argmax(axis=1), None]
        return [binarizer.classes_[row] for row in scores > thresholds]

    return predict


def fasttext(texts, labels, single, word_ngrams=2):
    """All texts must be `cleaned`."""
    from fasttext import train_supervised

    texts, labels = _labelled(texts, labels)
    names = {f"__label__{n}": name for n, name in enumerate(sorted(set().union(*labels)))}
    marks = {name: mark for mark, name in names.items()}
    with NamedTemporaryFile("w", encoding="utf-8") as file:
        for number in random.Random(0).sample(range(len(texts)), len(texts)):
            print(*(marks[name] for name in labels[number]), texts[number], file=file)
        file.flush()
        settings = {"epoch": 25, "lr": 0.5, "bucket": 200_000, "thread": 1, "verbose": 0}
        loss = "softmax" if single else "ova"
        fitted = train_supervised(file.name, loss=loss, wordNgrams=word_ngrams, **settings)

    def predict(new):
        found, _ = fitted.predict(new, **{"k": 1} if single else {"k": -1, "threshold": 0.5})
        return [[names[mark] for mark in each] for each in found]

    return predict


def cleaned(texts):
    token = re.compile(r"\S" if _is_unspaced(texts) else r"\w+")
    return [" ".join(token.findall(text.lower())) for text in texts]


def quality(found, truth, labels, single):
    """In percent: accuracy, or micro and macro F1 over the categories in `labels`."""
    if single:
        return [100 * np.mean([a[0] == b[0] for a, b in zip(found, truth, strict=True)])]
    table = MultiLabelBinarizer().fit(filter(None, labels)).transform
    return [100 * f1_score(table(truth), table(found), average=mean) for mean in ("micro", "macro")]


def figures(scores):
    return " / ".join(f"{score:.1f}" for score in scores)


def warm_up():
    """Loads facetry's compiled loops, as any long-lived process has done."""
    texts = [f"{word} {n}" for word in ("wheat harvest", "tennis final") for n in range(20)]
    facetry(texts, [["farming"]] * 20 + [["sport"]] * 20, single=False)(texts)


def alone(work, *arguments):
    """The call's result, from one thread of a fresh process.

    On one thread fastText 0.9.3 leaves part of a matrix as the memory was before, so in a used
    process its results vary, or it fails with NaN.
    """
    with ProcessPoolExecutor(1, get_context("spawn"), _one_quiet_thread) as pool:
        return pool.submit(work, *arguments).result()


def _one_quiet_thread():
    threadpool_limits(1)
    warnings.simplefilter("ignore")  # of categories that only some of the documents have


def _thresholds(x, y, folds):
    scores = np.empty(y.shape)
    for seen, held_out in KFold(folds, shuffle=True, random_state=0).split(x):
        fitted = OneVsRestClassifier(LinearSVC()).fit(x[seen], y[seen])
        # A category without an example in the fold has a constant score of 0.
        unknown = ~y[seen].any(axis=0)
        scores[held_out] = fitted.decision_function(x[held_out]) - unknown
    return np.array(list(map(_best_threshold, y.T, scores.T)))


def _best_threshold(truth, scores):
    precision, recall, thresholds = precision_recall_curve(truth, scores)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-9))[:-1]
    # With too few examples to find any, the best F1 is that of saying yes to nearly everything.
    return thresholds[f1.argmax()] if f1.max() > 0.1 else 0


def _labelled(texts, labels):
    return zip(*(pair for pair in zip(texts, labels, strict=True) if pair[1]), strict=True)


def _is_unspaced(texts):
    return sum(text.count(" ") for text in texts) < sum(map(len, texts)) / 20
