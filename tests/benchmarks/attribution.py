"""Attribute texts by style: python attribution.py FOLDER FACET [--layer FIELD] [--show ID WORD...]

The folder holds train.jsonl.gz and test.jsonl.gz.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from corpora import PARTS, documents

from facetry.domain.documents import parse_document
from facetry.insight.experiment import Experiment
from facetry.insight.explanation import Setup

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("facet")
parser.add_argument("--layer", action="append", default=[])
parser.add_argument("--show", nargs="+", default=[None], help="a test text's id, and features")
asked = parser.parse_args()
shown, *features = asked.show

train, test = (list(map(parse_document, documents(asked.folder, part))) for part in PARTS)
classes = defaultdict(list)
for document in train:
    classes[document.labels[asked.facet][0]].append(document)

layers = tuple(asked.layer)
for setup in *(Setup("style", n, layers) for n in (250, 500, 1000)), Setup("topic", layers=layers):
    experiment = Experiment(classes, setup)
    found = {document.id: experiment.about(document).explanation(0) for document in test}
    why = found.get(shown) or found[test[0].id]
    name = f"style, {setup.style_words} words" if setup.profile == "style" else "topic"
    print(
        f"{name}: {dict(Counter(each.category for each in found.values()))}; expected accuracy "
        f"{why.expected_accuracy:.1%}, majority {why.majority_rate:.1%}; {why.document}: "
        f"{why.category} at {why.confidence:.1%}"
    )
    for rank, row in enumerate((row for row in why.features if row.contribution > 0), 1):
        if row.feature in features:
            counts = row.class_count, row.other_count, row.count
            print(f"  number {rank} in favour, {row.represented}, counts {counts}: {row.feature}")
