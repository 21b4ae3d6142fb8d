"""What a column of data means."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Attribute:
    """A column. Nominal and string values are stored as their positions in `values`."""

    name: str
    kind: Literal["numeric", "nominal", "string", "date"] = "numeric"
    values: tuple[str, ...] = ()
    date_format: str = ""


def label_attribute(name: str) -> Attribute:
    return Attribute(name, "nominal", ("0", "1"))


def numeric_attributes(count: int) -> list[Attribute]:
    return [Attribute(f"x{column}") for column in range(count)]
