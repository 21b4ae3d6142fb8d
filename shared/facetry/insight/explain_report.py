"""An explanation as one HTML file."""

from facetry.insight.explaining.case import Case
from facetry.insight.explaining.expectation import likelihood, percent
from facetry.insight.explaining.pictures import contributions, strip
from facetry.insight.explanation import FEATURES, Division, Highlights
from facetry.insight.reports import legible, render

_WITH_EXAMPLES, _EXAMPLES_EACH = 30, 5
_MOST_CHARACTERS = 200_000


def explanation_report(case: Case, limit: int = FEATURES, division: Division | None = None) -> str:
    """With a `division`, it has a part on the chapters."""
    chapters = None if division is None else case.chapters(division, limit)
    why, marked = chapters.whole if chapters else case.explanation(limit), case.highlights()
    spans = [span for span in marked.spans if span.end <= _MOST_CHARACTERS]
    exemplified = (row.key for row in why.features[:_WITH_EXAMPLES] if row.kind != "encoder")
    return render(
        "explanation.html",
        why=why,
        bars=contributions(why),
        pieces=Highlights(marked.text[:_MOST_CHARACTERS], spans).pieces(),
        is_cut=len(marked.text) > _MOST_CHARACTERS,
        examples={key: case.examples(key, _EXAMPLES_EACH) for key in exemplified},
        chapters=chapters.chapters if chapters else [],
        strip=chapters and strip(chapters.chapters),
        percent=percent,
        likelihood=likelihood,
        legible=legible,
    )
