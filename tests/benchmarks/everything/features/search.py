"""Browsing, similar documents and proposed categories."""

from benchmarks.everything.feature import Feature
from benchmarks.everything.text import word
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN
from facetry.insight.compare import CompareOptions
from facetry.service.search import browsing, comparing, discovery, similarity, type_ahead

_WORD, _FIELD = word(540), "topic/field0"
_IDS = [str(n) for n in range(50)]
_NARROW = Filter(categories=(_FIELD,), filed="soft", metadata={"year": 2003})

FEATURES = [
    Feature(
        "browse",
        library=lambda b: browsing.browse(*b.at, Filter(), ADMIN),
        command=lambda b: b.command("browse"),
        http=lambda b: b.get("browse"),
        web=lambda b: b.page("explore"),
    ),
    Feature(
        "browse by category and metadata",
        library=lambda b: browsing.browse(*b.at, _NARROW, ADMIN),
        command=lambda b: b.command(
            f"browse --category {_FIELD} --filed soft --metadata year=2003"
        ),
        http=lambda b: b.get("browse", category=_FIELD, filed="soft", metadata="year=2003"),
        web=lambda b: b.page("explore", category=_FIELD, filed="soft", where="year=2003"),
    ),
    Feature(
        "search",
        library=lambda b: browsing.browse(*b.at, Filter(query=_WORD), ADMIN),
        command=lambda b: b.command(f"browse {_WORD}"),
        http=lambda b: b.get("browse", query=_WORD),
        web=lambda b: b.page("explore", q=_WORD),
    ),
    Feature(
        "type-ahead",
        library=lambda b: type_ahead.find_categories(*b.at, "sub", ADMIN),
        command=lambda b: b.command("categories sub"),
        http=lambda b: b.get("browse/categories", query="sub"),
        web=lambda b: b.page("categories", q="sub"),
    ),
    Feature(
        "similar",
        library=lambda b: similarity.similar(*b.at, "7", ADMIN),
        command=lambda b: b.command("similar 7"),
        http=lambda b: b.post("similar", "7"),
        web=lambda b: b.page("similar", id="7"),
    ),
    Feature(
        "duplicates of one",
        library=lambda b: similarity.duplicates_of(*b.at, "48", ADMIN),
        command=lambda b: b.command("duplicates 48"),
        http=lambda b: b.post("duplicates", "48"),
    ),
    Feature(
        "all duplicates",
        library=lambda b: similarity.duplicate_groups(*b.at, ADMIN),
        command=lambda b: b.command("duplicates"),
        http=lambda b: b.get("duplicates"),
    ),
    Feature(
        "propose categories",
        library=lambda b: discovery.propose_groups(*b.at, Filter(), ADMIN),
        command=lambda b: b.command("propose"),
        http=lambda b: b.get("groups"),
        web=lambda b: b.page("groups"),
    ),
    Feature(
        f"compare {len(_IDS)} stored documents",
        library=lambda b: comparing.compare_documents(*b.at, _IDS, CompareOptions(), ADMIN),
        http=lambda b: b.post("compare", _IDS),
        web=lambda b: b.form("compare", id=_IDS, idf="on"),
    ),
]
