"""Training and scoring with FacetClassifier, beside scikit-learn and (if installed) fastText.

    python tests/benchmarks/library_speed.py CORPUS [--runs N] [--documents N]

CORPUS holds train.jsonl.gz and test.jsonl.gz. Times are processor time on one thread, the best of
the runs, in which the learners take turns. Scoring goes from texts to their categories.
scikit-learn's training includes three folds to set thresholds from, as facetry's does. fastText is
given text that is already cleaned.
"""

import argparse
from pathlib import Path

import learners
from corpora import examples
from learners import facetry, fasttext, scikit_learn
from timing import seconds, timed

LEARNERS = {"facetry": (facetry, {}), "scikit-learn": (scikit_learn, {"folds": 3})}
if learners.HAS_FASTTEXT:
    LEARNERS["fastText on words"] = fasttext, {"word_ngrams": 1}
    LEARNERS["fastText with word pairs"] = fasttext, {"word_ngrams": 2}


def measure(name, folder, most):
    fit, settings = LEARNERS[name]
    texts, labels = (column[:most] for column in examples(folder))
    new, truth = examples(folder, "test")
    single = all(len(paths) == 1 for paths in labels)
    if fit is facetry:
        learners.warm_up()
    if fit is fasttext:
        texts, new = learners.cleaned(texts), learners.cleaned(new)
    predict, training = timed(fit, texts, labels, single, **settings)
    scores = learners.quality(predict(new), truth, labels, single)
    return training.processor, len(new) / min(seconds(predict, new) for _ in range(5)), scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--documents", type=int, help="train on only the first so many")
    asked = parser.parse_args()
    runs = [
        {name: learners.alone(measure, name, asked.corpus, asked.documents) for name in LEARNERS}
        for _ in range(asked.runs)
    ]
    print("learner | training | texts scored a second | accuracy, or micro / macro F1")
    for name in LEARNERS:
        training, rates, scores = zip(*(run[name] for run in runs), strict=True)
        print(f"{name} | {min(training):.1f} s | {max(rates):,.0f} | {learners.figures(scores[0])}")
