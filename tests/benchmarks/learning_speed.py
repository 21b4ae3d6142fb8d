"""Processor time of learning, of one more label, and of scoring.

    python tests/benchmarks/learning_speed.py FOLDER [news|large|wide ...]

FOLDER holds reuters90/train.jsonl.gz and test.jsonl.gz. `large` thins those articles at random
into 100,000, and `wide` generates 100,000 documents in 5,000 categories.
"""

import string
import sys
from pathlib import Path

import numpy as np
from corpora import examples, variations
from threadpoolctl import threadpool_limits
from timing import peak_megabytes, seconds, timed

from facetry.domain.content import Content
from facetry.domain.decisions import Decisions
from facetry.domain.drafts import Draft
from facetry.domain.schema import Schema
from facetry.learn import learner, model

CHANCE = np.random.default_rng(0)


def news(folder):
    return *examples(folder / "reuters90"), examples(folder / "reuters90", "test")[0]


def large(folder):
    texts, labels, unseen = news(folder)
    return *zip(*variations(texts, labels, 100_000), strict=True), unseen


def wide(_, documents=100_000, categories=5000):
    """A hundred common words, and for each category a few of its own and of its family's."""
    letters = CHANCE.choice(list(string.ascii_lowercase), (150_000, 7))
    words = np.array(["".join(word) for word in letters], object)
    common, popular, typical = zipf(len(words), 1.05), zipf(categories, 0.8), zipf(40, 1)
    own = CHANCE.integers(200, 60_000, (categories, 40))
    families = CHANCE.integers(200, 30_000, (categories // 20, 40))
    texts, labels = [], []
    for _ in range(documents + 3000):
        chosen, parts = np.unique(popular(CHANCE.integers(1, 6))), [common(100)]
        for category in chosen:
            parts += [own[category, typical(CHANCE.integers(1, 7))]]
            parts += [families[category % len(families), typical(5)]]
        texts.append(" ".join(words[CHANCE.permutation(np.concatenate(parts))]))
        labels.append([f"subject {category}" for category in chosen])
    return texts[:documents], labels[:documents], texts[documents:]


def zipf(size, power):
    bounds = np.cumsum((np.arange(size) + 5.0) ** -power)
    return lambda count: bounds.searchsorted(bounds[-1] * CHANCE.random(count))


def measure(texts, labels, unseen):
    draft = Draft(Schema())
    facet = draft.facet("subject")
    filed = [frozenset(draft.category(facet, path) for path in paths) for paths in labels]
    schema, pupil = draft.schema(), learner.Learner()
    lessons = [
        learner.Example(key, Content(text), Decisions(ids, ids, horizons=((1, schema.last_id),)))
        for key, (text, ids) in enumerate(zip(texts, filed, strict=True))
    ]
    fitted, (fit, _) = timed(pupil.fit, schema, lessons[:-3])
    updates = [seconds(lambda e: pupil.update(schema, [e]).parts(), e) for e in lessons[-3:]]
    load = seconds(lambda parts: model.Model.from_parts(parts).matrix, fitted.parts())

    def answer(texts):
        return fitted.choose(fitted.score(list(map(Content, texts))), schema)

    batch = min(seconds(answer, unseen) for _ in range(9))
    single = np.median([seconds(answer, [text]) for text in unseen])
    return (
        f"fit {fit:.1f} s, one more label {np.median(updates):.2f} s, load {load:.2f} s, "
        f"{len(unseen) / batch:,.0f} documents a second, one alone {1e6 * single:.0f} µs, "
        f"20 MB {seconds(answer, [(' '.join(unseen) * 20)[: 20 * 2**20]]):.2f} s, "
        f"peak {peak_megabytes() / 1000:.1f} GB"
    )


if __name__ == "__main__":
    learner.warm_up()
    model.warm_up()
    with threadpool_limits(1):
        for name in sys.argv[2:] or ["news", "large", "wide"]:
            collection = {"news": news, "large": large, "wide": wide}[name](Path(sys.argv[1]))
            print(f"{name}: {measure(*collection)}", flush=True)
