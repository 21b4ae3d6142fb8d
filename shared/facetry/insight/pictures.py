"""SVG pictures, to stand alone or inside a page.

Text stays text, so the viewer shapes and orders it in any script, and it can be searched.
Pictures have no ids, styles or scripts, so any number can share a page under a strict policy.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from unicodedata import category, east_asian_width

Point = tuple[float, float]

INK, MUTED, FAINT = "#1f2933", "#66727f", "#d9dee4"
PALETTE = ("#0072b2", "#d55e00", "#00875f", "#a8508a", "#9a7400", "#4b4bb5")
"""Dark enough for text on white."""
FONT_SIZE = 12

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BIDI_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / self._span * (self.end - self.start)

    @property
    def _span(self) -> float:
        return self.high - self.low or 1.0

    def ticks(self, most: int = 5) -> list[float]:
        """Round values that cut the range into at most `most` steps."""
        unit = 10.0 ** math.floor(math.log10(self._span / most))
        step = next(unit * m for m in (1, 2, 5, 10) if self._span / (unit * m) <= most + 1e-9)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(n * step, 12) for n in range(first, last + 1)]


class Picture:
    """Shapes in pixels, from the top left. A keyword such as `stroke_width` is an SVG attribute."""

    def __init__(self, width: float, height: float, description: str) -> None:
        self._size = math.ceil(width), math.ceil(height)
        self._description = description
        self._parts: list[str] = []

    def add(self, tag: str, tip: str = "", **attributes: object) -> None:
        """Any shape, such as a rect or a circle. `tip` shows under the pointer."""
        self._parts.append(_element(tag, _tip(tip), attributes))

    def lines(
        self, lines: Iterable[Sequence[Point]], colour: str = INK, tip: str = "", **style: object
    ) -> None:
        path = "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) for line in lines)
        self.add("path", tip, d=path, fill="none", stroke=colour, **style)

    def text(
        self, at: Point, text: str, colour: str = INK, room: float = math.inf, **style: object
    ) -> None:
        """Centred on `at` in height, and cut to `room` pixels with the whole text as its tip."""
        shown = _shortened(text, room)
        # Isolated, a text finds its own direction while `text_anchor` keeps its meaning.
        content = _escaped(shown) if shown.isascii() else f"\u2068{_escaped(shown)}\u2069"
        place = {"x": at[0], "y": at[1] + FONT_SIZE / 3, "fill": colour}
        self._parts.append(_element("text", content + _tip(text * (shown != text)), place | style))

    def x_axis(self, scale: Scale, y: float, grid_to: float) -> None:
        """Numbers beside `y`, and grid lines from there to `grid_to`."""
        self.lines(([(scale(t), y), (scale(t), grid_to)] for t in scale.ticks()), FAINT)
        for tick in scale.ticks():
            at = scale(tick), y + math.copysign(10, y - grid_to)
            self.text(at, f"{tick:g}", MUTED, text_anchor="middle")

    def y_axis(self, scale: Scale, x: float, grid_to: float) -> None:
        """Numbers left of `x`, and grid lines from there to `grid_to`."""
        self.lines(([(x, scale(t)), (grid_to, scale(t))] for t in scale.ticks()), FAINT)
        for tick in scale.ticks():
            self.text((x - 4, scale(tick)), f"{tick:g}", MUTED, text_anchor="end")

    def svg(self) -> str:
        width, height = self._size
        frame = {
            "xmlns": "http://www.w3.org/2000/svg",
            "viewBox": f"0 0 {width} {height}",
            "width": width,
            "height": height,
            "role": "img",
            "aria_label": self._description,
            "direction": "ltr",
            "font_family": "system-ui, sans-serif",
            "font_size": FONT_SIZE,
        }
        background = '<rect width="100%" height="100%" fill="#fff"/>'
        return _element("svg", background + "".join(self._parts), frame)


def series_colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def text_width(text: str) -> float:
    """A generous guess in pixels, since the font is the viewer's."""
    return FONT_SIZE * sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if category(character) in ("Mn", "Cf"):
        return 0
    if character in "MWmw@%" or east_asian_width(character) in "WF":
        return 1
    return 0.76 if character.isupper() else 0.64


def _shortened(text: str, room: float) -> str:
    """Cut in the middle, since the names of files often differ only at their ends."""
    keep = len(text)
    while FONT_SIZE * keep > room and text_width(shown := _ends(text, keep)) > room and keep > 2:
        keep = min(keep - 1, int(keep * room / text_width(shown)) + 1)
    return _ends(text, keep)


def _ends(text: str, keep: int) -> str:
    return text if keep == len(text) else f"{text[: keep // 2]}…{text[-(keep // 2) :]}"


def _element(tag: str, content: str, attributes: dict[str, object]) -> str:
    pairs = "".join(
        f' {name.replace("_", "-")}="{_value(value)}"' for name, value in attributes.items()
    )
    return f"<{tag}{pairs}>{content}</{tag}>"


def _value(value: object) -> str:
    return _escaped(value) if isinstance(value, str) else f"{value:.6g}"


def _tip(text: str) -> str:
    return f"<title>{_escaped(text)}</title>" if text else ""


def _escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", _BIDI_CONTROLS.sub("", text)))
