"""What one cell of a table means: a text, or a list of labels."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time
from functools import lru_cache

from facetry.domain.errors import BadInput
from facetry.domain.paths import fold, join_path

NO_CATEGORY = "(none)"
"""Says that no category applies. An empty cell says nothing."""

_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
# A spreadsheet that expects another delimiter starts a new cell at each of these.
_INNER_FORMULA = r"""(?='*[ "]*(?:=|[+\-@][^\s;]*[(|]))"""
_INNER_START = re.compile(rf"[;\t\n]{_INNER_FORMULA}")
_INNER_MARK = re.compile(rf"(?<=[;\t\n])'{_INNER_FORMULA}")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_URIS = re.compile(r"(?:<?[a-z][a-z0-9+.-]*://[^\s<>;|]+(?:>\s*|\s+|$))+", re.IGNORECASE)
_LISTED = re.compile(r"""\[\s*(?:(?:'[^']*'|"[^"]*")\s*(?:,\s*)?)*\]""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_TO_ESCAPE = re.compile(r"\\\\|\\(?=[;|])|[;|]")
_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!"}


def cell_text(value: object) -> str:
    if type(value) is str:
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, list):
        return "\n".join(map(cell_text, value))
    if isinstance(value, dict):
        raise BadInput("An object stands where a text, an id or a label is expected.")
    if isinstance(value, datetime | date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value).removesuffix(".0")


def column_key(name: str) -> str:
    """The form in which headers are compared: `Document ID` is `document_id`."""
    return re.sub(r"[\s_-]+", "_", fold(name)) if len(name) < 200 else name


def defuse(text: str) -> str:
    """The text as a CSV cell that no spreadsheet runs. `revive` undoes this."""
    if ";" in text or "\n" in text or "\t" in text:  # far quicker than the search
        text = _INNER_START.sub(lambda delimiter: f"{delimiter[0]}'", text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def revive(text: str) -> str:
    if "'" not in text:
        return text
    return _INNER_MARK.sub("", text[1:] if text[0] == "'" and _FORMULA.match(text, 1) else text)


def is_uri_list(text: str) -> bool:
    return _URIS.fullmatch(text) is not None


@lru_cache(maxsize=2**14)
def split_labels(
    cell: str, separator: str | None = None, level_separator: str | None = None
) -> tuple[str, ...] | None:
    """The labels in a cell, or None for unknown. A backslash keeps a separator in a name."""
    if fold(cell) == NO_CATEGORY:
        return ()
    if separator is None and is_uri_list(cell):
        return tuple(re.findall(r"[^\s<>]+", cell))
    if _LISTED.fullmatch(cell):  # a list, as data frames write it
        return tuple(_path(a or b, level_separator) for a, b in _QUOTED.findall(cell))
    labels = split_cell(cell, separator, keep=level_separator)
    return tuple(_path(label, level_separator) for label in labels if label not in _ERRORS) or None


def split_cell(cell: str, separator: str | None = None, keep: str | None = None) -> list[str]:
    marks = [separator] if separator else [mark for mark in ";|" if mark != keep]
    mark = "|".join(map(re.escape, [*marks, "\n"]))
    items = [""]
    for position, part in enumerate(re.split(rf"(\\\\|\\?(?:{mark}))", cell)):
        if position % 2 == 0 or part == "\\\\":
            items[-1] += part
        elif part.startswith("\\"):
            items[-1] += part[1:]
        else:
            items.append("")
    return [item.strip() for item in items if item.strip()]


def join_cell(items: Iterable[str]) -> str:
    """What `split_labels` reads back."""
    cell = "; ".join([_TO_ESCAPE.sub(_escaped, item) for item in items])
    return f"{cell};" if fold(cell) == NO_CATEGORY or _LISTED.fullmatch(cell) else cell


def _escaped(match: re.Match[str]) -> str:
    return match[0] if match[0] == "\\\\" else "\\" + match[0]


def _path(label: str, level_separator: str | None) -> str:
    if is_uri_list(label):
        return label.strip("<>")
    if level_separator is None or level_separator == "/":
        return label
    return join_path(name.strip() for name in label.split(level_separator))
