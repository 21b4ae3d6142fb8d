"""Reports: single HTML files that load nothing and run nothing."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

_CANTILLATION = re.compile("[\u0591-\u05af]")


def legible(text: str) -> str:
    """Without Hebrew cantillation marks, which many fonts draw as boxes over the letters."""
    return _CANTILLATION.sub("", text)


def render(template: str, **values: object) -> str:
    """Fill in a template that extends `report.html`, with every value escaped.

    Users' text goes in `<bdi>` or an element with `dir="auto"`; `macros.html` has helpers.
    """
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("facetry.insight"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
