"""A comparison's pictures, as SVG."""

import math

import numpy as np

from facetry.insight.compare import Comparison
from facetry.insight.pictures import (
    FAINT,
    INK,
    MUTED,
    Picture,
    Point,
    Scale,
    series_colour,
    text_width,
)

MOST_NAMED = 12
_ROW = 19
_RADIUS = 220


def angles(comparison: Comparison, document: int) -> str:
    """The document as an upright ray, and each other one at its angle from it, with a ranking.

    A ray's end is as high as its cosine. The picture says nothing of the others' mutual angles.
    """
    name, similarity = comparison.ids[document], comparison.similarity[document]
    neighbours = comparison.neighbours(document)
    named = [other for other in neighbours[:MOST_NAMED] if similarity[other] > 0]
    others = neighbours[len(named) :]
    picture = Picture(580, 300, f"The angles between {name} and the other documents")
    left, top, bottom, list_left = 36, 44, 44 + _RADIUS, 320

    def end(cosine: float) -> Point:
        return left + _RADIUS * math.sqrt(1 - cosine**2), bottom - _RADIUS * cosine

    picture.text((8, 16), name, room=480, font_weight="bold", font_size=13)
    picture.y_axis(Scale(0, 1, bottom, top), left - 4, left)
    rim = f"M{left},{top}A{_RADIUS},{_RADIUS} 0 0 1 {left + _RADIUS},{bottom}H{left}"
    picture.add("path", d=rim, fill="none", stroke=FAINT)
    # Rays less than a pixel apart would only make the file larger.
    distinct = np.unique((np.arccos(similarity[others]) * _RADIUS).round()) / _RADIUS
    picture.lines(([(left, bottom), end(cosine)] for cosine in np.cos(distinct).tolist()), FAINT)
    picture.lines([[(left, bottom), (left, top)]], INK, stroke_width=2.5)

    cosines = similarity[named].tolist()
    heights = _spread([end(cosine)[1] for cosine in cosines], bottom)
    picture.lines(([(left, bottom), end(cosine)] for cosine in cosines), series_colour(0))
    leaders = ([end(c), (list_left - 4, y)] for c, y in zip(cosines, heights, strict=True))
    picture.lines(leaders, MUTED, stroke_width=0.6, stroke_dasharray="2 2")
    for other, cosine, y in zip(named, cosines, heights, strict=True):
        picture.text((list_left, y), f"{cosine:.3f}", series_colour(0))
        picture.text((list_left + 42, y), comparison.ids[other], room=214)
    if others:
        best = similarity[others[0]]
        rest = f"{len(others):,} more at " + (f"{best:.3f} or less" if best else "0")
        picture.text((list_left, bottom + _ROW), rest, MUTED)
    return picture.svg()


def _spread(wanted: list[float], lowest: float) -> list[float]:
    """Heights near the wanted ones, a row apart and none below `lowest`."""
    heights: list[float] = []
    for place, y in enumerate(wanted):
        below_previous = max(y, heights[-1] + _ROW) if heights else y
        heights.append(min(below_previous, lowest - _ROW * (len(wanted) - 1 - place)))
    return heights


def dendrogram(comparison: Comparison) -> str:
    """The merges that were made, with a colour for each cluster that remains."""
    left = 16 + min(300, max(map(text_width, comparison.ids)))
    top, bottom = 46, 46 + _ROW * len(comparison.ids)
    picture = Picture(left + 620, bottom + 8, "The order in which the documents were clustered")
    scale = Scale(0, 1, left, left + 600)
    picture.text((left, 12), "Average distance between the merged groups", MUTED)
    picture.x_axis(scale, top, bottom)
    if (threshold := comparison.options.threshold) is not None:
        cut = [(scale(threshold), top), (scale(threshold), bottom)]
        picture.lines([cut], INK, stroke_dasharray="4 3")

    tips: dict[int, Point] = {}
    colours: dict[int, str] = {}
    for number, cluster in enumerate(comparison.clusters):
        for document in cluster:
            y = top + _ROW * (len(tips) + 0.5)
            tips[document], colours[document] = (left, y), series_colour(number)
            name = comparison.ids[document]
            picture.text((left - 8, y), name, colours[document], 300, text_anchor="end")
    for (upper, *_), (lower, *_), distance in comparison.merges:
        x, upper_y, lower_y = scale(distance), tips[upper][1], tips[lower][1]
        bracket = [tips[upper], (x, upper_y), (x, lower_y), tips[lower]]
        picture.lines([bracket], colours[upper], tip=f"{distance:.3f}", stroke_width=1.5)
        tips[upper] = x, (upper_y + lower_y) / 2
    return picture.svg()
