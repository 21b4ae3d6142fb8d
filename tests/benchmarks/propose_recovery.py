"""Whether proposed categories recover a newsgroup that the schema lacks, for each in turn.

    python tests/benchmarks/propose_recovery.py FOLDER [EVERY_NTH_GROUP]

FOLDER holds 20news/. The other groups are learned from 3,000 training articles, and the test
articles arrive without labels. Each line describes the proposal that fits the group best.
"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import documents
from timing import timed

from facetry.domain.documents import parse_document
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN
from facetry.service import intake, schedule
from facetry.service.runtime import Runtime
from facetry.service.search import discovery
from facetry.service.settings import Settings

NAME = "default"


def group_of(article):
    return article["labels"]["group"][0]


def recover(runtime, left_out):
    known = [article for article in train if group_of(article) != left_out]
    arriving = [{"id": f"new {article['id']}", "text": article["text"]} for article in test]
    intake.submit(runtime, NAME, list(map(parse_document, known)), ADMIN)
    list(schedule.train(runtime, NAME))
    intake.submit(runtime, NAME, list(map(parse_document, arriving)), ADMIN)
    among = Filter(unfiled=("group",))
    proposed, (seconds, _) = timed(discovery.propose_groups, runtime, NAME, among, ADMIN)
    groups = proposed.groups
    wanted = {f"new {article['id']}" for article in test if group_of(article) == left_out}
    unfiled = sum(len(wanted.intersection(group.ids)) for group in groups)
    best = max(groups, key=lambda g: len(wanted.intersection(g.ids)) / (g.size + unfiled))
    right = len(wanted.intersection(best.ids))
    print(
        f"{left_out:26} group {groups.index(best) + 1} of {len(groups):2}, "
        f"{sum(example.id in wanted for example in best.examples):2} examples right, "
        f"precision {right / best.size:.2f}, {right} of {unfiled} unfiled of {len(wanted)}, "
        f"{seconds:.1f} s: {best.name}",
        flush=True,
    )


corpus = Path(sys.argv[1], "20news")
train, test = random.Random(0).sample(documents(corpus), 3000), documents(corpus, "test")
for left_out in sorted(set(map(group_of, test)))[:: int(sys.argv[2]) if sys.argv[2:] else 1]:
    with TemporaryDirectory() as scratch:
        recover(Runtime(Settings(Path(scratch))), left_out)
