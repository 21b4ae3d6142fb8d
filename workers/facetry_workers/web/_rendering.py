"""The templates, and the ways in which they write numbers, paths and marked text."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import json

from facetry.domain.limits import MAX_BODY_BYTES
from facetry.domain.paths import join_path, split_path
from facetry.insight.explanation import Highlights, Span
from facetry.insight.reports import legible
from facetry.service.collaboration.people import digest_of
from facetry.service.collaboration.tree import lineage
from facetry.service.quality.questions import full_path

_HASHED_ID = re.compile("[0-9a-f]{32}")


def render(template: str, values: Mapping[str, object]) -> str:
    """`page.html#block` is that block alone, for a script to put into the page."""
    name, _, block = template.partition("#")
    loaded = _environment().get_template(name)
    if block:
        return "".join(loaded.blocks[block](loaded.new_context(dict(values) | _macros())))
    return loaded.render(dict(values) | _macros())


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def _confidence(share: float | None) -> str:
    """A model is never certain, so rounding must not say that it is."""
    return {"100%": ">99%", "0%": "<1%"}.get(shown := _percent(share), shown)


def _pieces(marked: Highlights, start: int, stop: int | None) -> Iterator[tuple[str, Span | None]]:
    """Those between two positions, which no span crosses. The faintest would only be noise."""
    end = len(marked.text) if stop is None else stop
    spans = [
        Span(span.start - start, span.end - start, span.weight, span.strength)
        for span in marked.spans
        if start <= span.start < end and span.strength > 1
    ]
    return Highlights(marked.text[start:end], spans).pieces()


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.encode(value).decode()


@cache
def _macros() -> dict[str, object]:
    return {"ui": _environment().get_template("ui.html").module}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["most_bytes"] = MAX_BODY_BYTES
    environment.filters |= {
        "confidence": _confidence,
        "counted": counted,
        "fingerprint": lambda text: digest_of(text)[:12],
        "full_path": full_path,
        "legible": legible,
        "lineage": lineage,
        "names": split_path,
        "number": "{:,}".format,
        "percent": _percent,
        "pieces": _pieces,
        "plain": _plain,
        "untitled": lambda id: f"Untitled ({id[:6]})" if _HASHED_ID.fullmatch(id) else id,
        "step": lambda name: join_path([name]),
    }
    return environment
