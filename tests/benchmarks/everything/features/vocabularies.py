"""A thesaurus of n/10 concepts, in collections of its own."""

import io
from contextlib import contextmanager

from benchmarks.everything.feature import Feature
from facetry.domain.people import ADMIN
from facetry.domain.vocabulary import Edition
from facetry.formats.vocabularies import read_vocabulary
from facetry.service.collaboration import outline
from facetry.service.exchange import vocabularies
from facetry.service.search import type_ahead

_FACET = "subject"


def _import(b):
    edition = Edition(_FACET, read_vocabulary(b.inputs.thesaurus))
    vocabularies.import_vocabulary(*b.at, edition, ADMIN)


@contextmanager
def _imported(b):
    _import(other := b.on("thesaurus"))
    yield other


def _export(format):
    return Feature(
        f"export them as {format}",
        within=_imported,
        each_database=False,
        library=lambda b: vocabularies.export_vocabulary(*b.at, _FACET, io.BytesIO(), format),
        command=lambda b: b.command(f"schema export --facet {_FACET} --format {format}"),
        http=lambda b: b.get("vocabulary", facet=_FACET, format=format),
    )


FEATURES = [
    Feature(
        "import n/10 concepts from SKOS",
        library=lambda b: _import(b.on()),
        command=lambda b: b.on().command(f"schema import --facet {_FACET}", b.inputs.thesaurus),
        http=lambda b: b.on().post("vocabulary", file=b.inputs.thesaurus, facet=_FACET),
        web=lambda b: b.on().form("vocabulary", file=b.inputs.thesaurus, facet=_FACET),
    ),
    *map(_export, ("ttl", "csv")),
    Feature(
        "show them",
        within=_imported,
        library=lambda b: outline.outline(*b.at, details=True),
        command=lambda b: b.command("schema show --details"),
        http=lambda b: b.get("schema"),
        web=lambda b: b.page("schema"),
    ),
    Feature(
        "type-ahead among them",
        within=_imported,
        library=lambda b: type_ahead.find_categories(*b.at, "sub", ADMIN),
        command=lambda b: b.command("categories sub"),
        http=lambda b: b.get("browse/categories", query="sub"),
        web=lambda b: b.page("categories", q="sub"),
    ),
]
