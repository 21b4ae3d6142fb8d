"""Import, the first training and a new category in a large collection, as whole commands.

    python tests/benchmarks/million.py CORPUS [DOCUMENTS...]

CORPUS holds train.jsonl.gz. The documents, by default 100,000 and then 1,000,000, are its texts
with a third of their words dropped at random, and a tenth are labelled. The labels leave out the
tenth commonest category, which eight verdicts then make.
"""

import json
import resource
import sys
from collections import Counter
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import examples, variations
from timing import peak_megabytes, timed

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.site import Site

FACET, VERDICTS = "subject", 8


def write(path, texts, labels, size):
    """Returns the verdicts."""
    left_out, _ = Counter(chain(*labels)).most_common(10)[-1]
    verdicts = []
    with path.open("w") as file:
        for number, (text, paths) in enumerate(variations(texts, labels, size)):
            document = {"id": str(number), "text": f"{text} {number}"}
            if number % 10 == 0:
                document["labels"] = {FACET: [path for path in paths if path != left_out]}
            elif left_out in paths and len(verdicts) < VERDICTS:
                about = {"document": str(number), "facet": FACET, "category": left_out}
                verdicts.append(about | {"verdict": "harden"})
            print(json.dumps(document), file=file)
    return verdicts


def steps(texts, labels, size):
    with TemporaryDirectory() as folder, closing(Site(Path(folder))) as site:
        corpus = Path(folder, "documents.jsonl")
        verdicts = write(corpus, texts, labels, size)

        def make_a_category(file):
            site.run("verdict", "apply", file)
            site.run("train")

        yield "import", timed(site.run, "import", corpus)[1]
        yield "the first train", timed(site.run, "train")[1]
        yield f"{len(verdicts)} verdicts and train", timed(make_a_category, site.file(verdicts))[1]
        status = site.json("status")
        assert status["documents"] == size and not (status["pending"] or status["stale"]), status


if __name__ == "__main__":
    texts, labels = examples(sys.argv[1])
    list(steps(texts, labels, 1000))  # compiles the inner loops, unless they are cached
    for size in list(map(int, sys.argv[2:])) or [100_000, 1_000_000]:
        for step, timing in steps(texts, labels, size):
            peak = peak_megabytes(resource.RUSAGE_CHILDREN)
            print(f"{size:,} documents, {step}: {timing}; peak so far {peak:,.0f} MB", flush=True)
