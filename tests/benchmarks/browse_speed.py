"""Browsing, search and similarity on a large collection.

    python tests/benchmarks/browse_speed.py FOLDER [DOCUMENTS] [DATABASE_URL]

FOLDER holds 20news/train.jsonl.gz. Each document joins halves of two articles. A tenth of them are
labelled and the others have two suggestions, drawn from 6,000 categories on three levels.
"""

import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import examples
from timing import median, peak_megabytes, timed

from facetry.domain.documents import Document
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN
from facetry.domain.results import Answer
from facetry.domain.verdicts import Verdict
from facetry.service import intake, verdicts
from facetry.service.runtime import Runtime
from facetry.service.search import browsing, index_upkeep, indexing, similarity, type_ahead
from facetry.service.settings import Settings
from facetry.store import documents

NAME, BATCH = "default", 5000
PATHS = [f"a{a}/b{b}/c{c}" for a in range(20) for b in range(15) for c in range(19)]
chance = random.Random(0)


def fill(runtime, articles, size):
    def document(n):
        one, other = chance.sample(articles, 2)
        text = one[: len(one) // 2] + other[len(other) // 2 :]
        labels = {"topic": [PATHS[n // 10 % len(PATHS)]]} if n % 10 == 0 else None
        return Document(text, id=str(n), labels=labels, metadata={"year": 2000 + n % 20})

    for start in range(0, size, BATCH):
        batch = list(map(document, range(start, start + BATCH)))
        intake.submit(runtime, NAME, batch, ADMIN, classify=False)
    for start in range(0, size, BATCH):
        with runtime.change(NAME) as change:
            categories, first = list(change.schema.categories), change.collection.first_number
            numbers = [first + n for n in range(start, start + BATCH) if n % 10]
            rows = list(documents.by_numbers(change.conn, numbers).values())
            for row in rows:
                suggestions = [(id, chance.random()) for id in chance.sample(categories, 2)]
                row.set_answer(1, Answer(suggestions, {}))
                row.changed = change.collection.clock
            documents.update_answers(change.conn, rows)


def measure(what, work, times=15, prepare=lambda: None):
    taken = []
    for _ in range(times):
        prepare()
        taken.append(timed(work)[1])
    processor, wall = (1000 * seconds for seconds in median(taken))
    times = f"{wall:8.0f} ms{processor:8.0f} ms of processor"
    print(f"{what:36}{times}{peak_megabytes():6.0f} MB so far", flush=True)


def share_of_upkeep(runtime, articles, seconds=60):
    """Of the time, how much the background takes beside intake that never pauses."""
    started, upkeep = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        batch = [Document(chance.choice(articles), id=f"{elapsed} {n}") for n in range(500)]
        intake.submit(runtime, NAME, batch, ADMIN)
        upkeep += timed(index_upkeep.keep_up, runtime)[1].elapsed
    return upkeep / elapsed


def main(folder, size="100000", url=None):
    articles = [text.replace("\0", "") for text in examples(Path(folder, "20news"))[0]]

    def page(**filter):
        return lambda: browsing.browse(runtime, NAME, Filter(**filter), ADMIN)

    def any_id():
        return str(chance.randrange(int(size)))

    def change():
        intake.submit(runtime, NAME, [Document(chance.choice(articles), id=any_id())], ADMIN)
        verdicts.judge(runtime, NAME, [Verdict(any_id(), "topic", PATHS[0], "harden")], ADMIN)

    with TemporaryDirectory() as scratch:
        settings = Settings(Path(scratch), url)
        runtime = Runtime(settings)
        measure("storing", lambda: fill(runtime, articles, int(size)), 1)
        measure("first page ever", page(), 1)
        measure("building the search index", lambda: indexing.catch_up(runtime, NAME), 1)
        runtime = Runtime(settings)
        measure("first page of another runtime", page(), 1)
        measure("page, no filter", page())
        measure("page, category", page(categories=("topic/a3",), filed="soft", min_confidence=0.5))
        measure("page, common words", page(query="the of and"))
        measure("page, words and metadata", page(query="space shuttle", metadata={"year": 2003}))
        measure("page after a document and a verdict", page(query="the of and"), prepare=change)
        measure("type-ahead", lambda: type_ahead.find_categories(runtime, NAME, "c", ADMIN))
        measure("similar", lambda: similarity.similar(runtime, NAME, any_id(), ADMIN))
        measure(
            "duplicates of one", lambda: similarity.duplicates_of(runtime, NAME, any_id(), ADMIN)
        )
        measure("all duplicates", lambda: similarity.duplicate_groups(runtime, NAME, ADMIN), 1)
        print(f"indexing beside intake: {share_of_upkeep(runtime, articles):.1%} of the time")


if __name__ == "__main__":
    main(*sys.argv[1:])
