"""The steps that make the collection on which everything else is timed. Each runs once."""

from benchmarks.everything.feature import Feature
from benchmarks.everything.features.intake import import_file
from facetry.service.search import indexing

FEATURES = [
    Feature("first import", library=lambda b: import_file(b, b.inputs.corpus)),
    Feature("first training", library=lambda b: b.train()),
    Feature("first indexing", library=lambda b: indexing.catch_up(*b.at)),
]
