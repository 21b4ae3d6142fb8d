"""The pictures of an explanation."""

from collections.abc import Sequence

from facetry.insight.explaining.expectation import likelihood
from facetry.insight.explanation import Chapter, Explanation
from facetry.insight.pictures import FAINT, INK, MUTED, PALETTE, Picture, Scale, text_width
from facetry.insight.reports import legible

FOR, AGAINST = PALETTE[:2]
_WIDTH, _ROW, _BARS = 900, 22, 20


def contributions(why: Explanation) -> str:
    """A bar for each of the most important features. That of an under-represented one is hollow."""
    rows = why.features[:_BARS]
    values = [0.0, *(row.contribution for row in rows)]
    left = min(max((text_width(row.feature) for row in rows), default=0), 220) + 16
    scale, top = Scale(min(values), max(values), left + 12, _WIDTH - 24), 52
    bottom = top + _ROW * len(rows)
    picture = Picture(_WIDTH, bottom + 24, f"What speaks for and against {why.category}")
    x = left
    for label, colour, is_solid in (
        ("for", FOR, True),
        ("against", AGAINST, True),
        ("well represented", MUTED, True),
        ("under-represented", MUTED, False),
    ):
        picture.add("rect", x=x, y=14, width=18, height=12, **_paint(colour, is_solid))
        picture.text((x + 24, 20), label)
        x += text_width(label) + 44
    picture.x_axis(scale, bottom, top - 6)
    for number, row in enumerate(rows):
        y, (start, end) = top + _ROW * number, sorted((scale(0), scale(row.contribution)))
        picture.text((left, y + 7), legible(row.feature), room=left - 8, text_anchor="end")
        paint = _paint(FOR if row.contribution > 0 else AGAINST, row.represented == "well")
        tip = f"{row.contribution:+.3f}"
        picture.add("rect", tip, x=start, y=y, width=end - start, height=14, **paint)
    picture.lines([[(scale(0), top - 6), (scale(0), bottom)]], INK)
    return picture.svg()


def strip(chapters: Sequence[Chapter]) -> str:
    """The whole text from start to end: colour is a chapter's class, and height its confidence."""
    classes = list(dict.fromkeys(c.likeliest for c in chapters if c.likeliest is not None))
    colours = dict(zip(classes[: len(PALETTE)], PALETTE, strict=False))
    legend = [*colours.items(), *[("other classes", MUTED)] * (len(classes) > len(colours))]
    along = Scale(0, sum(chapter.words for chapter in chapters), 48, _WIDTH - 8)
    up = Scale(0, 100, 120, 24)
    picture = Picture(_WIDTH, 152 + _ROW * -(-len(legend) // 3), "The class of each chapter")
    picture.text((along.start, 10), "confidence, %", MUTED)
    picture.y_axis(up, along.start, along.end)
    done, labelled = 0, 0.0
    for number, chapter in enumerate(chapters, 1):
        start, end = along(done), along(done := done + chapter.words)
        top, gap = up(100 * (chapter.confidence or 0)), min(2, (end - start) / 4)
        tip = f"{number}. {chapter.title}: {chapter.likeliest}, {likelihood(chapter.confidence)}"
        colour = colours.get(chapter.likeliest or "", MUTED)
        size = {"width": end - start - gap, "height": max(up.start - top, 2)}
        picture.add("rect", legible(tip), x=start, y=top, fill=colour, **size)
        middle, half = (start + end) / 2, text_width(str(number)) / 2 + 3
        if middle - half > labelled:
            picture.text((middle, up.start + 12), str(number), MUTED, text_anchor="middle")
            labelled = middle + half
    picture.lines([[(along.start, up.start), (along.end, up.start)]], FAINT)
    for place, (name, colour) in enumerate(legend):
        x, y = along.start + 280 * (place % 3), 156 + _ROW * (place // 3)
        picture.add("rect", x=x, y=y - 6, width=18, height=12, fill=colour)
        picture.text((x + 24, y), legible(name), room=240)
    return picture.svg()


def _paint(colour: str, is_solid: bool) -> dict[str, str]:
    return {"fill": colour if is_solid else "#fff", "stroke": colour, "stroke_width": "1.5"}
