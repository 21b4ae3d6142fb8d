"""What review, the search for mistakes and the precision aim achieve on labelled corpora.

    python tests/benchmarks/labelling.py order|mistakes|aim|speed FOLDER [--labels N] [--seed N]

FOLDER holds train.jsonl.gz and test.jsonl.gz. The training labels stand in for a person, and only
the first facet is used. With --tune, a fifth of the training part stands in for the test part.
"""

import argparse
import io
import json
import random
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import corpora
import numpy as np
from timing import seconds

from facetry.domain.documents import parse_document
from facetry.domain.edits import Add, Set
from facetry.domain.people import ADMIN
from facetry.domain.verdicts import Verdict
from facetry.formats.documents import read_upload
from facetry.service import intake, learning, verdicts
from facetry.service.collaboration import edits
from facetry.service.quality import aims
from facetry.service.quality.evaluation import evaluate
from facetry.service.quality.mistakes import probable_mistakes
from facetry.service.quality.review import MAX_ITEMS, Request, next_to_label
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings

NAME, FACET = "default", "subject"


def load(folder, part):
    rows = corpora.documents(folder, part)
    facet = next(iter(rows[0]["labels"]))
    return [
        {"id": f"{part}{n}", "title": row.get("title", ""), "text": row["text"]}
        | {"labels": {FACET: row["labels"].get(facet, [])}}
        for n, row in enumerate(rows)
    ]


def bare(documents):
    return [document | {"labels": None} for document in documents]


@contextmanager
def collection(documents):
    with TemporaryDirectory() as folder:
        runtime = Runtime(Settings(Path(folder), None))
        store(runtime, documents)
        yield runtime
        runtime.close()


def store(runtime, documents):
    for first in range(0, len(documents), 5000):
        batch = list(map(parse_document, documents[first : first + 5000]))
        intake.submit(runtime, NAME, batch, ADMIN, classify=False)


def measured(runtime, test):
    learning.learn(runtime, NAME)
    file = io.BytesIO("\n".join(map(json.dumps, test)).encode())
    return evaluate(runtime, NAME, read_upload("test.jsonl", file), k=1).facets[0]


def reviewed(runtime, train, count):
    items = next_to_label(runtime, NAME, Request(limit=min(count, MAX_ITEMS)), ADMIN).items
    by_id = {document["id"]: document for document in train}
    return [by_id[item.id] for item in items]


def order(train, test, options):
    """How many labels from review reach the F1 that so many labels in random order reach."""
    marks = [options.labels >> step for step in (3, 2, 1, 0)]
    with collection(bare(train)) as runtime:
        shuffled, reached = random.sample(train, len(train)), []
        for mark in marks:
            store(runtime, shuffled[:mark])
            reached.append(measured(runtime, test).micro_f1)
    counts, scores = [0], [0.0]
    with collection(bare(train)) as runtime:
        while scores[-1] < max(reached) and counts[-1] < options.labels:
            store(runtime, batch := reviewed(runtime, train, max(20, counts[-1] // 4)))
            counts.append(counts[-1] + len(batch))
            scores.append(max(scores[-1], measured(runtime, test).micro_f1))
    for mark, f1 in zip(marks, reached, strict=True):
        needed = np.interp(f1, scores, counts, right=np.inf)
        print(f"micro-F1 {f1:.3f}: random {mark}, review {needed:.0f} ({needed / mark:.0%})")


def mistakes(train, _, options):
    """One label of every twentieth document is swapped for that of a random other document."""
    paths = [path for document in train for path in document["labels"][FACET]]
    planted = random.sample([d for d in train if d["labels"][FACET]], len(train) // 20)
    for document in planted:
        own = document["labels"][FACET]
        while (other := random.choice(paths)) in own:
            pass
        own[random.randrange(len(own))] = other
    with collection(train) as runtime:
        learning.learn(runtime, NAME)
        found = probable_mistakes(runtime, NAME, limit=2 * len(planted)).mistakes
    for size in len(planted), 2 * len(planted):
        share = len({d["id"] for d in planted} & {m.id for m in found[:size]}) / len(planted)
        print(f"{len(planted)} planted: {share:.1%} are among the first {size}")


def aim(train, test, options):
    """From the categories' names alone, with an aim of 95%, hardening what review hands out."""
    with collection(bare(train)) as runtime:
        for path in sorted({path for document in train for path in document["labels"][FACET]}):
            edits.apply_edit(runtime, NAME, Add(f"{FACET}/{path}"), ADMIN)
        edits.apply_edit(
            runtime, NAME, Set(FACET, {"precision_aim": 0.95, "exclusive": True}), ADMIN
        )
        labels = 0
        print("labels  sample  asks for  lower bound  test precision  test answered")
        while True:
            figures, (now,) = measured(runtime, test), aims.standing(runtime, NAME)
            print(
                f"{labels:6}  {now.sample:6}  {now.audits_needed:8}  {now.lower_bound or 0:11.3f}"
                f"  {figures.precision or 0:14.3f}  {figures.answered:13.3f}"
            )
            if labels >= options.labels:
                return
            batch = reviewed(runtime, train, 100 if labels < 1000 else 500)
            given = [Verdict(d["id"], FACET, d["labels"][FACET][0], "harden") for d in batch]
            verdicts.judge(runtime, NAME, given, ADMIN)
            labels += len(batch)


def speed(train, _, options):
    """Processor time at 100,000 documents, for a first call and a second."""
    copies = [train[n % len(train)] | {"id": str(n)} for n in range(100_000 - options.labels)]

    def report(title, call):
        print(f"{title:28}{seconds(call):.2f} s, then {seconds(call):.2f} s")

    with collection(bare(copies)) as runtime:
        report("review without a model", lambda: next_to_label(runtime, NAME, Request(), ADMIN))
        store(runtime, random.sample(train, options.labels))
        learning.learn(runtime, NAME)
        one = Request(f"{FACET}/{train[0]['labels'][FACET][0]}")
        report("review", lambda: next_to_label(runtime, NAME, Request(), ADMIN))
        report("review of one category", lambda: next_to_label(runtime, NAME, one, ADMIN))
        report("evaluate", lambda: evaluate(runtime, NAME))
        report("mistakes", lambda: probable_mistakes(runtime, NAME))
        values = iter((0.9, 0.95))

        def change_aim():
            edits.apply_edit(runtime, NAME, Set(FACET, {"precision_aim": next(values)}), ADMIN)
            learning.learn(runtime, NAME)

        report("a new aim", change_aim)


def main():
    jobs = {job.__name__: job for job in (order, mistakes, aim, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    random.seed(options.seed)
    train, test = load(options.folder, "train"), load(options.folder, "test")
    random.shuffle(train)
    if options.tune:
        train, test = train[len(train) // 5 :], train[: len(train) // 5]
    jobs[options.job](train, test, options)


if __name__ == "__main__":
    main()
