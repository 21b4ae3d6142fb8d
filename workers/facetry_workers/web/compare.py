"""Compare: stored, uploaded and pasted documents, as a matrix, angles and a dendrogram."""

from itertools import islice

from starlette.responses import Response

from facetry.domain.documents import Document
from facetry.domain.errors import TooLarge
from facetry.domain.filters import Filter
from facetry.domain.people import Role
from facetry.insight.compare import CompareOptions
from facetry.insight.compare_pictures import angles, dendrogram
from facetry.service.search import browsing, comparing
from facetry_workers.web._routing import Pages
from facetry_workers.web._uploads import uploaded_records
from facetry_workers.web._visit import Visit

pages = Pages()

MOST_DOCUMENTS = 100
"""What a page can still show as a matrix."""


@pages.get("compare")
def compare(visit: Visit) -> Response:
    return visit.show("compare.html", most=MOST_DOCUMENTS)


@pages.get("compare-choices")
def choices(visit: Visit) -> Response:
    wanted = Filter(query=visit.text("q"))
    page = browsing.browse(*visit.at, wanted, visit.actor, limit=8, counts=False)
    return visit.show("compare.html#choices", page=page)


@pages.post("compare", Role.READER)
def comparison(visit: Visit) -> Response:
    documents: list[str | Document] = [*dict.fromkeys(visit.texts("id"))]
    documents += (each.required() for each in islice(uploaded_records(visit), MOST_DOCUMENTS + 1))
    if len(documents) > MOST_DOCUMENTS:
        raise TooLarge(
            f"This page compares up to {MOST_DOCUMENTS} documents. For more, use `facetry compare`."
        )
    options = CompareOptions(
        terms=visit.value("terms", str, "words"),
        idf=bool(visit.text("idf")),
        stem=bool(visit.text("stem")),
        clusters=visit.value("clusters", int),
    )
    found, _ = comparing.compare_documents(
        *visit.at, documents, options, visit.actor, by_title=True
    )
    pictures = [angles(found, document) for document in range(len(found.ids))]
    return visit.show("compare.html#result", found=found, tree=dendrogram(found), angles=pictures)
