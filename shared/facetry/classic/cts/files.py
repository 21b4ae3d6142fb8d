"""Labels, options and classifiers as files hold them, in XML or in JSON."""

import json
import re
from collections.abc import Sequence

from lxml import etree

from facetry.classic.cts.elements import children, root
from facetry.classic.cts.json_form import Kind, from_json
from facetry.domain.errors import BadInput, TooLarge
from facetry.text.xml import Element, local_name, parse_xml

_PROLOG = re.compile(r"\s*(<\?xml[^>]*>)?")
_SPACE = re.compile(r"\s*")


def parse_one(text: str, kind: Kind, source: str) -> Element:
    if _is_xml(text):
        return parse_xml(text, source)
    values = _json_values(text, source)
    if len(values) != 1:
        raise BadInput(f"{source} must hold one XML element or JSON value, not {len(values)}.")
    return from_json(values[0][1], kind, source)


def parse_labels(text: str, source: str) -> list[Element]:
    """Labels one after another, or within any one element or JSON array."""
    if _is_xml(text):
        # XQuery prints a sequence without a root, so one is put round it.
        wrapped = _PROLOG.sub(r"\g<0><labels>", text, count=1) + "</labels>"
        found = children(parse_xml(wrapped, source))
        return children(found[0]) if len(found) == 1 and local_name(found[0]) != "label" else found
    labels: list[Element] = []
    for line, value in _json_values(text, source):
        if isinstance(value, list):
            places = enumerate(value, len(labels) + 1)
            labels += [from_json(item, "label", f"{source}, label {n}") for n, item in places]
        else:
            labels.append(from_json(value, "label", f"{source}, line {line}"))
    return labels


def format_xml(result: Element | Sequence[Element]) -> bytes:
    """Indented UTF-8. A sequence of labels gets the root `<labels>`."""
    if not isinstance(result, Element):
        labels, result = result, root("labels")
        result.extend(labels)
    return etree.tostring(result, encoding="utf-8", pretty_print=True)


def _is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def _json_values(text: str, source: str) -> list[tuple[int, object]]:
    """Each value at the top level, with its line."""
    values, decoder, counted, end, line = [], json.JSONDecoder(), 0, 0, 1
    while (gap := _SPACE.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except ValueError as error:
            raise BadInput(f"{source} is neither XML nor valid JSON: {error}.") from None
        except RecursionError:
            raise TooLarge(f"{source}, line {line}: the JSON is nested too deeply.") from None
        values.append((line, value))
    return values
