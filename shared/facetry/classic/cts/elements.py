"""MarkLogic's namespaces, and the checks that every reader of its elements makes."""

import math
from collections.abc import Collection

from lxml import etree

from facetry.domain.errors import BadInput
from facetry.text.xml import Element, local_name

CTS = "http://marklogic.com/cts"
TRAIN = "cts:train"
CLASSIFY = "cts:classify"
DB = "http://marklogic.com/xdmp/database"

NEVER = 1e30
"""A threshold that no score reaches. Every score reaches its negative."""


def fault(element: Element, reason: str) -> BadInput:
    """An error that names the element's file and line, where it has them."""
    line = f"line {element.sourceline}" if element.sourceline else None
    where = ", ".join(filter(None, (element.getroottree().docinfo.URL, line)))
    return BadInput(f"{where}: {reason}." if where else f"{reason[0].upper()}{reason[1:]}.")


def expect(element: Element, namespace: str, name: str, attributes: Collection[str] = ()) -> None:
    """Refuses another element, and any attribute that would be ignored."""
    if element.tag != f"{{{namespace}}}{name}":
        found = f'<{local_name(element)} xmlns="{etree.QName(element).namespace or ""}">'
        raise fault(element, f'expected <{name} xmlns="{namespace}">, not {found}')
    for attribute in element.attrib:
        if attribute not in attributes and not attribute.startswith("{"):
            raise fault(element, f"<{name}> has no attribute {attribute!r}")


def children(element: Element) -> list[Element]:
    """The child elements of one that may hold no text."""
    if stray := element.xpath("normalize-space(text()[normalize-space()])"):
        raise fault(element, f"<{local_name(element)}> takes elements, not the text {stray[:40]!r}")
    return list(element.iterchildren("*"))


def add(parent: Element, name: str, text: str | None = None, /, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    child = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)
    child.text = text
    return child


def root(name: str, namespace: str = CTS, /, **attributes: str) -> Element:
    return etree.Element(f"{{{namespace}}}{name}", attributes, nsmap={None: namespace})


def class_name(element: Element) -> str:
    if not (name := element.get("name", "").strip()):
        raise fault(element, "a class needs a name")
    return name


def number(element: Element, attribute: str | None = None) -> float:
    """An attribute, or else the text. Infinities become ±NEVER."""
    text = element.get(attribute, "") if attribute else element.text or ""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if math.isnan(value):
        what = attribute or local_name(element)
        raise fault(element, f"{what} must be a number, not {text.strip()[:40]!r}")
    return max(-NEVER, min(value, NEVER))


def rounded(value: float) -> str:
    return f"{value + 0.0:.8g}"


def exact(value: float) -> str:
    return {NEVER: "1.0E30", -NEVER: "-1.0E30"}.get(value) or repr(float(value))
