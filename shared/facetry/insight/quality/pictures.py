"""The precision-recall curve and the learning curve, as SVG."""

import math
from collections.abc import Sequence

from facetry.insight.pictures import FAINT, INK, MUTED, Picture, Scale, series_colour
from facetry.insight.quality.learning_curve import FacetCurve
from facetry.insight.quality.tradeoff import Tradeoff

_WIDTH, _HEIGHT = 560, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, _WIDTH - 28, 52, _HEIGHT - 44


def tradeoff_svg(curve: Tradeoff) -> str:
    title = f"Precision against recall, out of fold: {curve.facet}/{curve.category}"
    picture = Picture(_WIDTH, _HEIGHT, title)
    x, y = Scale(0, 1, _LEFT, _RIGHT), Scale(0, 1, _BOTTOM, _TOP)
    _frame(picture, 0, y, title, "recall")
    picture.x_axis(x, _BOTTOM, _TOP)
    line = [(x(p.recall), y(p.precision)) for p in curve.points if p.precision is not None]
    if line:
        picture.lines([[(_LEFT, line[0][1]), *line]], series_colour(0), stroke_width=2)
    if curve.precision is not None and curve.recall is not None:
        cut = "" if curve.threshold is None else f" at the threshold of {curve.threshold:.2f}"
        note = f"● Precision {curve.precision:.1%} and recall {curve.recall:.1%}{cut}"
        at = {"cx": x(curve.recall), "cy": y(curve.precision)}
        picture.add("circle", note, r=5, fill=series_colour(1), **at)
    elif curve.negatives:
        note = "Nothing is suggested at present."
    else:
        note = "No document is a no for this category, so there is no precision to show."
    picture.text((_LEFT, 34), note, series_colour(1))
    return picture.svg()


def learning_curve_svg(curves: Sequence[FacetCurve]) -> str:
    """A panel for each facet. Bands reach one standard deviation either way."""
    description = " ".join(f"{curve.facet}: {curve.statement}" for curve in curves)
    picture = Picture(_WIDTH, _HEIGHT * len(curves), description)
    for number, curve in enumerate(curves):
        _panel(picture, number * _HEIGHT, curve)
    return picture.svg()


def _panel(picture: Picture, top: int, curve: FacetCurve) -> None:
    steps = curve.steps
    x = Scale(math.log(steps[0].labels), math.log(steps[-1].labels), _LEFT, _RIGHT)
    sides = {"training": [s.training for s in steps], "held out": [s.held_out for s in steps]}
    lowest = min(each.mean - each.deviation for side in sides.values() for each in side)
    y = Scale(min(max(math.floor(10 * lowest) / 10, 0), 0.9), 1, top + _BOTTOM, top + _TOP)
    _frame(picture, top, y, f"Micro-F1 against labels: {curve.facet}", "labelled documents")
    places = [x(math.log(step.labels)) for step in steps]
    picture.lines(([(at, y.start), (at, y.end)] for at in places), FAINT)
    for at, step in zip(places, steps, strict=True):
        picture.text((at, y.start + 10), f"{step.labels:,}", MUTED, text_anchor="middle")
    for number, (name, side) in enumerate(sides.items()):
        colour, points = series_colour(1 - number), list(zip(places, side, strict=True))
        upper = [(at, y(min(each.mean + each.deviation, 1))) for at, each in points]
        lower = [(at, y(max(each.mean - each.deviation, 0))) for at, each in reversed(points)]
        band = " ".join(f"{across:.1f},{down:.1f}" for across, down in upper + lower)
        picture.add("polygon", points=band, fill=colour, fill_opacity=0.18)
        picture.lines([[(at, y(each.mean)) for at, each in points]], colour, stroke_width=2)
        for at, each in points:
            tip = f"{name}: {each.mean:.1%} ± {each.deviation:.1%}"
            picture.add("circle", tip, cx=at, cy=y(each.mean), r=3, fill=colour)
        picture.text((_LEFT + 90 * number, top + 34), f"● {name}", colour)


def _frame(picture: Picture, top: int, y: Scale, title: str, across: str) -> None:
    picture.text((_LEFT, top + 14), title, INK, _RIGHT - _LEFT, font_weight="bold")
    picture.y_axis(y, _LEFT, _RIGHT)
    picture.text(((_LEFT + _RIGHT) / 2, top + _HEIGHT - 14), across, MUTED, text_anchor="middle")
