"""Corpora of labelled documents: folders that hold train.jsonl.gz and test.jsonl.gz."""

import gzip
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np

PARTS = "train", "test"


def documents(folder, part="train"):
    with gzip.open(Path(folder, f"{part}.jsonl.gz")) as lines:
        return list(map(json.loads, lines))


def examples(folder, part="train"):
    """The texts, and the paths of each in the first facet."""
    read = documents(folder, part)
    return [d["text"] for d in read], [next(iter(d["labels"].values())) for d in read]


def few_labels(labels, count):
    """About `count` labels a category, at random, and None for the other documents."""
    seen, kept = Counter(), [None] * len(labels)
    for number in random.Random(0).sample(range(len(labels)), len(labels)):
        seen.update(labels[number])
        if seen[labels[number][0]] <= count:
            kept[number] = labels[number]
    return kept


def variations(texts, labels, count):
    """So many pairs of a text and its paths, each a random text less a third of its words."""
    chance = np.random.default_rng(0)
    words = [np.array(text.split(), object) for text in texts]
    for n in chance.integers(len(texts), size=count):
        yield " ".join(words[n][chance.random(len(words[n])) < 0.67]), labels[n]
