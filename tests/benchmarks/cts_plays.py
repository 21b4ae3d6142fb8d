"""MarkLogic's example: train on the first 19 plays, and take the top class for the other 18.

Usage: python tests/benchmarks/cts_plays.py DATA
DATA/shakespeare holds xml/ and playtypes.tsv, with the columns file and playtype.
"""

import csv
import sys
from pathlib import Path

from timing import timed

from facetry import cts
from facetry.learn.kernel.functions import TERM_KERNELS
from facetry.text.xml import parse_xml

PLAIN_WORDS = {
    "stemmedSearches": "off",
    "wordSearches": True,
    "fastPhraseSearches": False,
    "fastElementWordSearches": False,
    "fastElementPhraseSearches": False,
}

folder = Path(sys.argv[1]) / "shakespeare"
rows = list(csv.DictReader((folder / "playtypes.tsv").read_text().splitlines(), delimiter="\t"))
plays = [parse_xml((folder / "xml" / row["file"]).read_bytes()) for row in rows]
labels = [{"classes": [{"name": row["playtype"]}]} for row in rows]


def run(options):
    classifier, (seconds, _) = timed(cts.train, plays[:19], labels[:19], options)
    computed = cts.classify(plays[19:], classifier, None, plays[:19])
    best = [max(label, key=lambda one: float(one.get("val"))).get("name") for label in computed]
    right = sum(name == row["playtype"] for name, row in zip(best, rows[19:], strict=True))
    parts = sum(map(len, classifier[1]))
    return f"{right} of 18 right, {parts:,} terms or supports, trained in {seconds:.2f} s of CPU"


print("defaults:", run({}))
print("max-terms 1000:", run({"maxTerms": 1000}))
for kernel in TERM_KERNELS:
    supports = {"classifierType": "supports", "kernel": kernel}
    print(f"supports, {kernel}:", run(supports))
    print(f"supports, {kernel}, plain words:", run(supports | PLAIN_WORDS))
