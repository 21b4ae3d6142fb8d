"""Checks that documents, verdicts and requests share. Each error names the field."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_BATCH, MAX_ID_LENGTH, MAX_NESTING

T = TypeVar("T")


def convert(raw: object, shape: type[T], *, strict: bool = True) -> T:
    """Unless `strict`, a string may stand for a number, as in a form."""
    try:
        return msgspec.convert(raw, shape, strict=strict)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(str(error).replace("`$.", "`")) from None


def decode_json(data: bytes | str, what: str) -> Any:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(f"{what} is not valid JSON: {error}") from None
    except RecursionError:
        raise TooLarge(f"{what} is nested more than {MAX_NESTING} levels deep.") from None


def parse_batch(raw: object, parse: Callable[[Any], T], noun: str) -> list[T]:
    """One object or an array of them, taken whole or not at all."""
    if not isinstance(raw, Sequence) or isinstance(raw, str):
        return [parse(raw)]
    if len(raw) > MAX_BATCH:
        raise TooLarge(f"A batch holds at most {MAX_BATCH:,} {noun}s; this one has {len(raw):,}.")
    parsed = []
    for position, item in enumerate(raw, 1):
        try:
            parsed.append(parse(item))
        except BadInput as error:
            raise type(error)(f"{noun.capitalize()} {position}: {error}") from None
    return parsed


def checked_text(text: str, field: str) -> str:
    """The text without NULs, which no reader means and PostgreSQL cannot store."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise BadInput(f"`{field}` is not valid UTF-8 text.") from None
    return text.replace("\0", "") if "\0" in text else text


def checked_id(id: object, field: str = "id") -> str:
    if type(id) is not str:
        if type(id) not in (int, float):
            raise BadInput(f"`{field}` must be a string or a number, not {type_name(id)}.")
        id = str(id).removesuffix(".0")
    if len(id) > MAX_ID_LENGTH:
        raise TooLarge(f"`{field}` is over {MAX_ID_LENGTH} characters long.")
    if not id or "\0" in id:
        raise BadInput(f"`{field}` cannot be empty or hold a NUL.")
    return checked_text(id, field)


def check_nesting(value: object, field: str) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [
            item
            for outer in level
            if isinstance(outer, dict | list)
            for item in (outer.values() if isinstance(outer, dict) else outer)
        ]
        if not level:
            return
    raise TooLarge(f"`{field}` is nested more than {MAX_NESTING} levels deep.")


def type_name(value: object) -> str:
    names = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}
    return "null" if value is None else names.get(type(value), "a number")
