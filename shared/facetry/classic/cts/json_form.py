"""The JSON form of labels, options, classifiers and thresholds, as MarkLogic's JavaScript has it.

JSON is turned into elements, so that both forms get the same checks.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from lxml import etree

from facetry.classic.cts.elements import CLASSIFY, CTS, DB, TRAIN, add, root
from facetry.classic.cts.options import DEFAULTS, NOT_OFFERED
from facetry.domain.errors import BadInput
from facetry.text.xml import Element, local_name

Kind = Literal["label", "train options", "classify options", "classifier"]

_ITEMS = {"classes": "class", "terms": "term", "docs": "doc"}
_TEXTS = ("name", "id")


def from_json(data: object, kind: Kind, source: str = "") -> Element:
    """`source` names the file in messages. A list for "classify options" is tuned thresholds."""
    with _named(source or f"The {kind}"):
        if kind == "label":
            element = _fill(root("label"), data)
        elif kind == "classifier":
            element = _classifier(_object(data))
        elif kind == "classify options" and isinstance(data, list):
            element = _fill(root("thresholds"), {"classes": data})
        else:
            element = _options(_object(data), TRAIN if kind == "train options" else CLASSIFY)
    element.getroottree().docinfo.URL = source or None
    return element


def to_json(element: Element) -> Any:
    """A label, a classifier or a thresholds result as plain data. Ids are strings."""
    if element.tag == f"{{{CTS}}}thresholds":
        return [*map(_plain, element.iterchildren("*"))]
    if element.tag != f"{{{CTS}}}classifier":
        return _plain(element, "classes")
    options, body, *frequencies = element.iterchildren("*")
    key = "terms" if local_name(body) == "weights" else "docs"
    classes = [_plain(one, key) for one in body.iterchildren("*")]
    result = {"options": _plain_options(options), local_name(body): classes, **_attributes(body)}
    return result | {local_name(one): _plain(one, "terms") for one in frequencies}


@contextmanager
def _named(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # also lxml's, for names and texts that XML cannot hold
        raise BadInput(f"{where}: {error}") from None


def _object(data: object) -> Mapping[str, Any]:
    if not isinstance(data, Mapping):
        raise BadInput(f"expected a JSON object, not {str(data)[:40]!r}.")
    return data


def _text(key: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise BadInput(f"{key} takes a single value, not {str(value)[:40]!r}.")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _fill(element: Element, data: object) -> Element:
    for key, value in _object(data).items():
        if key not in _ITEMS:
            if value is not None:
                element.set(key, _text(key, value))
        elif isinstance(value, list) and local_name(element) not in (_ITEMS[key], "term", "doc"):
            tag = f"{{{CTS}}}{_ITEMS[key]}"
            for item in value:
                _fill(etree.SubElement(element, tag), item)
        else:
            raise BadInput(f"{key} must be a list of objects, and has no place within one of them.")
    return element


def _classifier(data: Mapping[str, Any]) -> Element:
    if unknown := data.keys() - {"options", "weights", "supports", "width", "frequencies"}:
        raise BadInput(f"a classifier has no key {min(unknown)!r}.")
    element = root("classifier")
    element.append(_options(_object(data.get("options", {})), TRAIN))
    for form in data.keys() & {"weights", "supports"}:
        _fill(add(element, form), {"classes": data[form], "width": data.get("width")})
    if "frequencies" in data:
        _fill(add(element, "frequencies"), data["frequencies"])
    return element


def _options(data: Mapping[str, Any], namespace: str) -> Element:
    element, data = root("options", namespace), dict(data)
    thresholds = add(element, "thresholds")
    if "defaultThreshold" in data:
        add(thresholds, "threshold", _text("defaultThreshold", data.pop("defaultThreshold")))
    for name, value in _object(data.pop("classThresholds", {})).items():
        add(thresholds, "threshold", _text("classThresholds", value), **{"class": name})
    for key, value in data.items():
        name = re.sub("[A-Z]", lambda letter: f"-{letter[0].lower()}", key)
        is_db = name in DEFAULTS[DB] or name in NOT_OFFERED
        if not is_db and name not in DEFAULTS[TRAIN]:
            raise BadInput(f"there is no option {key}.")
        text = _text(key, bool(value) if name in NOT_OFFERED and isinstance(value, list) else value)
        etree.SubElement(element, f"{{{DB if is_db else namespace}}}{name}").text = text
    return element


def _attributes(element: Element) -> dict[str, Any]:
    return {key: text if key in _TEXTS else _number(text) for key, text in element.items()}


def _number(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _plain(element: Element, key: str | None = None) -> dict[str, Any]:
    items = {key: [*map(_attributes, element.iterchildren("*"))]} if key else {}
    return _attributes(element) | items


def _plain_options(element: Element) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for option in element.iterchildren("*"):
        name, text = local_name(option), option.text or ""
        if name == "thresholds":
            values = {one.get("class"): float(one.text or "") for one in option.iterchildren("*")}
            result |= {"defaultThreshold": values.pop(None), "classThresholds": values}
        else:
            kind = type((DEFAULTS[TRAIN] | DEFAULTS[DB])[name])
            key = re.sub("-(.)", lambda letter: letter[1].upper(), name)
            result[key] = text == "true" if kind is bool else kind(text)
    return result
