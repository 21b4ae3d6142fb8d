"""Weka's ARFF format, dense or sparse, in and out."""

import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facetry.classic.meka.attributes import Attribute
from facetry.domain.errors import BadInput

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]|[^\s,{}%'"][^\s,{}%]*""", re.DOTALL
)
_BARE = re.compile(r"""[^\s,{}%'"\\?@]+""")
_UNESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPED = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "'": r"\'", "\\": r"\\"})
_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"
_DATE_FIELDS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}


@dataclass(frozen=True)
class Arff:
    """`values` is (rows, attributes), with NaN for `?`. Dates are milliseconds since 1970."""

    relation: str
    attributes: list[Attribute]
    values: csr_array
    weights: NDArray[np.float64]
    source: str = "the data"


def read_arff(path: str | Path, encoding: str = "utf-8-sig") -> Arff:
    return parse_arff(Path(path).read_text(encoding), str(path))


def parse_arff(text: str, source: str = "the data") -> Arff:
    """Errors name `source` and the line."""
    reader = _Reader()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if tokens := _tokens(line):
                reader.take(tokens)
        except BadInput as error:
            raise BadInput(f"{source}, line {number}: {error}") from None
    if not reader.in_data:
        raise BadInput(f"{source}: there is no @data line, so this is not a whole ARFF file.")
    return reader.result(source)


def _tokens(line: str) -> list[str]:
    """Commas and blanks both separate. Quotes are kept, since '?' is not a missing value."""
    if "'" not in line and '"' not in line and "%" not in line:
        return line.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise BadInput("a quotation mark is never closed.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _UNESCAPED.get(match[1], match[1]), token[1:-1])


class _Reader:
    def __init__(self) -> None:
        self.relation: str | None = None
        self.in_data = False
        self.attributes: list[Attribute] = []
        self.codes: dict[str, dict[str, int]] = {}
        self.decoders: list[Callable[[str], float]] = []
        self.values, self.weights = array("d"), array("d")
        self.columns, self.row_ends = array("i"), array("i", [0])

    def take(self, tokens: list[str]) -> None:
        keyword = tokens[0].lower()
        if self.in_data:
            self._take_row(tokens)
        elif self.relation is None:
            if keyword != "@relation" or len(tokens) < 2:
                raise BadInput(f"an ARFF file starts with `@relation NAME`, not {keyword[:40]!r}.")
            self.relation = " ".join(map(_unquoted, tokens[1:]))
        elif keyword == "@attribute":
            self._declare(_attribute(tokens[1:]))
        elif keyword == "@data" and self.attributes and len(tokens) == 1:
            self.in_data = True
        else:
            raise BadInput("expected `@attribute NAME TYPE` or, after those, @data on its own.")

    def _declare(self, attribute: Attribute) -> None:
        if attribute.name in self.codes:
            raise BadInput(f"attribute {attribute.name!r} is declared twice. Rename one.")
        codes = self.codes[attribute.name] = {v: code for code, v in enumerate(attribute.values)}
        self.attributes.append(attribute)
        self.decoders.append(_decoder(attribute, codes))

    def _take_row(self, tokens: list[str]) -> None:
        weight = 1.0
        if tokens[-3:-2] == ["{"] and tokens[-1] == "}" and len(tokens) > 3:
            weight, tokens = _weight(tokens[-2]), tokens[:-3]
        for column, token in self._cells(tokens):
            try:
                value = math.nan if token == "?" else self.decoders[column](token)
            except (ValueError, KeyError):
                raise BadInput(_misfit(self.attributes[column], token)) from None
            if value:
                self.columns.append(column)
                self.values.append(value)
        self.row_ends.append(len(self.columns))
        self.weights.append(weight)

    def _cells(self, tokens: list[str]) -> Iterable[tuple[int, str]]:
        width = len(self.attributes)
        if tokens[0] != "{":
            if len(tokens) != width:
                raise BadInput(
                    f"the row has {len(tokens)} values for {width} attributes. Separate values "
                    "with commas, quote those with blanks, and write ? for a missing one."
                )
            return enumerate(tokens)
        indices = tokens[1:-1:2]
        numbers = all(index.isdecimal() and len(index) < 10 for index in indices)
        if tokens[-1] != "}" or len(tokens) % 2 or not numbers:
            raise BadInput("a sparse row must look like {index value, index value}.")
        columns = list(map(int, indices))
        if columns != sorted(set(columns)) or (columns and columns[-1] >= width):
            raise BadInput(f"sparse indices must rise, each once, from 0 to at most {width - 1}.")
        return zip(columns, tokens[2:-1:2], strict=True)

    def result(self, source: str) -> Arff:
        attributes = [replace(a, values=tuple(self.codes[a.name])) for a in self.attributes]
        parts = np.array(self.values), np.array(self.columns), np.array(self.row_ends)
        values = csr_array(parts, shape=(len(self.weights), len(attributes)))
        return Arff(self.relation or "", attributes, values, np.array(self.weights), source)


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise BadInput("an attribute needs a name and a type.")
    name, kind, rest = _unquoted(tokens[0]), tokens[1].lower(), tokens[2:]
    if kind == "{":
        values = tuple(map(_unquoted, rest[:-1]))
        if rest[-1:] != ["}"] or not values or len(set(values)) < len(values):
            raise BadInput(f"attribute {name!r} must list its values once each, as in {{a,b}}.")
        return Attribute(name, "nominal", values)
    if kind in ("numeric", "real", "integer") and (not rest or rest[0][0] in "[("):
        return Attribute(name)  # a range may follow, which is only a remark
    if kind == "string" and not rest:
        return Attribute(name, "string", ("",))  # what a sparse row's omitted entry stands for
    if kind == "date" and len(rest) < 2:
        return Attribute(name, "date", date_format=_unquoted(rest[0]) if rest else _ISO_DATE)
    raise BadInput(
        f"attribute {name!r} has the type {' '.join(tokens[1:])[:40]!r}. Use numeric, string, "
        "date or {a,b}, and quote a name that has blanks."
    )


def _decoder(attribute: Attribute, codes: dict[str, int]) -> Callable[[str], float]:
    if attribute.kind == "nominal":
        return lambda token: codes[_unquoted(token)]
    if attribute.kind == "string":
        return lambda token: codes.setdefault(_unquoted(token), len(codes))
    if attribute.kind == "date":
        pattern = _date_pattern(attribute.date_format)
        return lambda token: (
            1000 * datetime.strptime(_unquoted(token), pattern).replace(tzinfo=UTC).timestamp()
        )
    return _number


def _number(token: str) -> float:
    value = float(token.strip("'\""))
    if not math.isfinite(value):
        raise ValueError(token)
    return value


def _weight(token: str) -> float:
    try:
        if (weight := _number(token)) >= 0:
            return weight
    except ValueError:
        pass
    raise BadInput(f"a row's weight must be a number from 0 up, not {token[:40]!r}.")


def _date_pattern(java_format: str) -> str:
    def translated(match: re.Match[str]) -> str:
        if match[0][0] == "'":
            return match[0][1:-1]
        if match[0] not in _DATE_FIELDS:
            raise BadInput(f"a date format can use {', '.join(_DATE_FIELDS)}, not {match[0]}.")
        return _DATE_FIELDS[match[0]]

    if len(set(fields := re.findall("|".join(_DATE_FIELDS), java_format))) < len(fields):
        raise BadInput("a date format can use each field only once.")
    return re.sub(r"'[^']*'|([A-Za-z])\1*", translated, java_format.replace("%", "%%"))


def _misfit(attribute: Attribute, token: str) -> str:
    expected = {
        "nominal": f"one of {', '.join(attribute.values)[:200]}",
        "date": f"a date like {attribute.date_format}",
    }.get(attribute.kind, "a finite number")
    return f"{attribute.name!r} must be {expected}, or ? if missing, not {token[:40]!r}."


def arff_lines(data: Arff) -> Iterator[str]:
    """The file's lines, with their ends. Rows are sparse when most values are 0."""
    yield f"@relation {_quoted(data.relation)}\n\n"
    for attribute in data.attributes:
        yield f"@attribute {_quoted(attribute.name)} {_type(attribute)}\n"
    yield "\n@data\n"
    matrix = data.values.sorted_indices()
    is_sparse = matrix.nnz < math.prod(matrix.shape) / 3
    for row, weight in enumerate(data.weights.tolist()):
        span = slice(*matrix.indptr[row : row + 2])
        cells = dict(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))
        if is_sparse:
            pairs = (f"{c} {_encoded(data.attributes[c], value)}" for c, value in cells.items())
            line = "{" + ",".join(pairs) + "}"
        else:
            line = ",".join(_encoded(a, cells.get(c, 0)) for c, a in enumerate(data.attributes))
        yield f"{line}\n" if weight == 1 else f"{line},{{{weight}}}\n"


def write_arff(data: Arff, path: str | Path) -> None:
    with Path(path).open("w", encoding="utf-8") as file:
        file.writelines(arff_lines(data))


def _quoted(text: str) -> str:
    return text if _BARE.fullmatch(text) else f"'{text.translate(_ESCAPED)}'"


def _type(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(_quoted, attribute.values)) + "}"
    return f"date {_quoted(attribute.date_format)}" if attribute.date_format else attribute.kind


def _encoded(attribute: Attribute, value: float) -> str:
    if math.isnan(value):
        return "?"
    if attribute.kind == "date":
        moment = datetime.fromtimestamp(value / 1000, UTC)
        return _quoted(moment.strftime(_date_pattern(attribute.date_format)))
    if attribute.kind == "numeric":
        return repr(value).removesuffix(".0")
    return _quoted(attribute.values[int(value)])
