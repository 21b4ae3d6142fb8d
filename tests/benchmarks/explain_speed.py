"""Time explanations on a corpus: python explain_speed.py FOLDER (with train and test.jsonl.gz)."""

import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from corpora import PARTS, documents
from timing import seconds

from facetry.domain.documents import parse_document
from facetry.domain.people import ADMIN
from facetry.domain.verdicts import Verdict
from facetry.service import intake, schedule, verdicts
from facetry.service.quality import explaining
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings

TEXTS = 200


def report(name, times):
    print(f"{name:44}median {median(times):7.1f} ms   95% {quantiles(times, n=20)[-1]:7.1f} ms")


def main(folder, data):
    train, test = (list(map(parse_document, documents(folder, part))) for part in PARTS)
    runtime = Runtime(Settings(data))
    intake.submit(runtime, "default", train, ADMIN)
    list(schedule.train(runtime, "default"))
    cases = [
        (document, f"{facet}/{paths[0]}")
        for document in test[:: len(test) // TEXTS or 1]
        for facet, paths in document.labels.items()
        if paths
    ]

    def timed(call, case, **options):
        return 1000 * seconds(call, runtime, "default", *case, **options)

    print(f"{'first explanation of a process':44}{timed(explaining.explain, cases[0]):14.0f} ms")
    report("explanation", [timed(explaining.explain, case) for case in cases])
    report("highlights", [timed(explaining.highlights, case) for case in cases])
    report("whole table", [timed(explaining.explain, case, limit=0) for case in cases[:5]])
    after = []
    for document, case in zip(train[:10], cases, strict=False):
        verdict = Verdict(document.id, *case[1].split("/", 1), "harden")
        verdicts.judge(runtime, "default", [verdict], ADMIN)
        after.append(timed(explaining.explain, case))
    report("first explanation after a verdict", after)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
