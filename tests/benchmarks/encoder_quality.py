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
from time import process_time

import numpy as np
from learning_peers import read, thinned
from msgspec import msgpack
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from threadpoolctl import threadpool_limits

from facetry import FacetClassifier
from facetry.domain.content import Content
from facetry.learn import learner
from facetry.text.encoder import checked_encoder, load_encoder

MOST = {"train": 10_500, "test": 3_500}
DRAWS = 3


def shuffled(texts, labels, seed, most=None):
    order = random.Random(seed).sample(range(len(texts)), len(texts))[:most]
    return [texts[n] for n in order], [labels[n] for n in order]


def encoded_parts(folder, corpus, name):
    """The two parts, once the encoder remembers their vectors."""
    parts = [shuffled(*read(folder / corpus / f"{p}.jsonl.gz"), 0, MOST[p]) for p in MOST]
    encoder = load_encoder(checked_encoder(name))
    kept = Path(gettempdir(), f"vectors-{corpus}-{encoder.fingerprint[:6].hex()}")
    encoder.recent.clear()
    if kept.exists():
        encoder.recent |= msgpack.decode(kept.read_bytes())
    else:
        contents, start = [Content(text) for texts, _ in parts for text in texts], process_time()
        for first in range(0, len(contents), 256):
            encoder.vectors(contents[first : first + 256])
        print(f"{corpus}: {len(contents) / (process_time() - start):.0f} texts encoded a second")
        kept.write_bytes(msgpack.encode(encoder.recent))
    return parts


def quality(encoder, texts, labels, new, truth):
    """Accuracy, or micro and macro F1; then the seconds that the fit took."""
    start = process_time()
    fitted = FacetClassifier(encoder=encoder).fit(texts, labels)
    seconds = process_time() - start
    if all(len(paths) == 1 for paths in truth):
        is_filed = np.isin(fitted.classes_, [paths[0] for paths in labels if paths])
        found = fitted.classes_[(fitted.predict_proba(new) * is_filed).argmax(axis=1)]
        return 100 * np.mean(found == np.array(truth)[:, 0]), seconds
    table = MultiLabelBinarizer().fit(filter(None, labels)).transform
    tables = table(truth), table(fitted.predict(new))
    return *(100 * f1_score(*tables, average=mean) for mean in ("micro", "macro")), seconds


def measure(encoder, training, test, count):
    lessons = [training]
    if count:
        draws = (shuffled(*training, seed) for seed in range(DRAWS))
        lessons = [(texts, thinned(labels, int(count))) for texts, labels in draws]
    *scores, seconds = np.mean([quality(encoder, *lesson, *test) for lesson in lessons], axis=0)
    return f"{' / '.join(f'{score:.1f}' for score in scores)} ({seconds:.1f} s)"


if __name__ == "__main__":
    _, folder, name, *corpora = sys.argv
    warnings.simplefilter("ignore")  # of categories that only one of the two parts has
    learner.warm_up()
    print("corpus | without | with")
    with threadpool_limits(1):
        for each in corpora:
            corpus, _, count = each.partition(":")
            parts = encoded_parts(Path(folder), corpus, name)
            print(each, *(measure(e, *parts, count) for e in (None, name)), sep=" | ", flush=True)
