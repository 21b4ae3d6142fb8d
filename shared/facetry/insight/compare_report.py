"""A comparison as one HTML file."""

from collections.abc import Sequence

from facetry.insight.compare import Comparison
from facetry.insight.compare_pictures import angles, dendrogram
from facetry.insight.pictures import series_colour
from facetry.insight.reports import legible, render

MOST_IN_MATRIX = 200


def comparison_report(comparison: Comparison, texts: Sequence[str]) -> str:
    size = len(comparison.ids)
    return render(
        "compare.html",
        comparison=comparison,
        openings=[" ".join(legible(text[:1000]).split()) for text in texts],
        dendrogram=dendrogram(comparison),
        pictures=(angles(comparison, document) for document in range(size)),
        matrix=comparison.similarity.tolist() if size <= MOST_IN_MATRIX else None,
        most_in_matrix=MOST_IN_MATRIX,
        series_colour=series_colour,
    )
