"""Quality of FacetClassifier without and with a sentence encoder, and the speed of encoding.

    python tests/benchmarks/encoder_quality.py FOLDER ENCODER CORPUS...

FOLDER/CORPUS holds train.jsonl.gz and test.jsonl.gz. `CORPUS:5` keeps five labels a category and
leaves the other training documents unlabelled; its figure is the mean of three draws. Of a larger
corpus, 10,500 training and 3,500 test documents are taken. Vectors are kept in the temporary
folder between runs. Times are processor time on one thread.
"""

import random
import sys
import warnings
from pathlib import Path
from tempfile import gettempdir

import learners
import numpy as np
from corpora import examples, few_labels
from msgspec import msgpack
from threadpoolctl import threadpool_limits
from timing import seconds, timed

from facetry.domain.content import Content
from facetry.text.encoder import checked_encoder, load_encoder

MOST = {"train": 10_500, "test": 3_500}
DRAWS = 3


def shuffled(texts, labels, seed, most=None):
    order = random.Random(seed).sample(range(len(texts)), len(texts))[:most]
    return [texts[n] for n in order], [labels[n] for n in order]


def encoded_parts(folder, corpus, name):
    """The two parts, once the encoder remembers their vectors."""
    parts = [shuffled(*examples(folder / corpus, p), 0, MOST[p]) for p in MOST]
    encoder = load_encoder(checked_encoder(name))
    kept = Path(gettempdir(), f"vectors-{corpus}-{encoder.fingerprint[:6].hex()}")
    encoder.recent.clear()
    if kept.exists():
        encoder.recent |= msgpack.decode(kept.read_bytes())
    else:
        contents = [Content(text) for texts, _ in parts for text in texts]
        batches = (contents[first : first + 256] for first in range(0, len(contents), 256))
        rate = len(contents) / sum(seconds(encoder.vectors, batch) for batch in batches)
        print(f"{corpus}: {rate:.0f} texts encoded a second")
        kept.write_bytes(msgpack.encode(encoder.recent))
    return parts


def quality(encoder, texts, labels, new, truth):
    """Accuracy, or micro and macro F1; then the seconds that the fit took."""
    single = all(len(paths) == 1 for paths in truth)
    predict, fit = timed(learners.facetry, texts, labels, single, encoder=encoder)
    return *learners.quality(predict(new), truth, labels, single), fit.processor


def measure(encoder, training, test, count):
    lessons = [training]
    if count:
        draws = (shuffled(*training, seed) for seed in range(DRAWS))
        lessons = [(texts, few_labels(labels, int(count))) for texts, labels in draws]
    *scores, fit = np.mean([quality(encoder, *lesson, *test) for lesson in lessons], axis=0)
    return f"{learners.figures(scores)} ({fit:.1f} s)"


if __name__ == "__main__":
    _, folder, name, *corpora = sys.argv
    warnings.simplefilter("ignore")  # of categories that only one of the two parts has
    learners.warm_up()
    print("corpus | without | with")
    with threadpool_limits(1):
        for each in corpora:
            corpus, _, count = each.partition(":")
            parts = encoded_parts(Path(folder), corpus, name)
            print(each, *(measure(e, *parts, count) for e in (None, name)), sep=" | ", flush=True)
