"""Names and paths: how they are written, and when two are the same."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_DEPTH, MAX_NAME_LENGTH

_STEP = re.compile(r"(?:^|/)((?:\\[\\/]|[^/])*)")
_ESCAPE = re.compile(r"\\([\\/])")
_AMBIGUOUS = re.compile(r"/|\\(?=[\\/]|$)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def fold(name: str) -> str:
    """The form in which names are compared: blind to case, normal form and outer spaces."""
    if name.isascii():
        return name.lower().strip()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


def checked_name(name: str) -> str:
    name = name.strip()
    if not name:
        raise BadInput("A name cannot be empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise TooLarge(f"The name {name[:40]!r}… is over {MAX_NAME_LENGTH} characters long.")
    if _CONTROL.search(name):
        raise BadInput(f"The name {name!r} holds a control character.")
    return name


@lru_cache(maxsize=2**16)
def split_path(path: str) -> tuple[str, ...]:
    r"""The names along a path. `\/` is a slash within a name, and `\\` a backslash."""
    steps = _STEP.findall(path.strip())
    if len(steps) > MAX_DEPTH:
        raise TooLarge(f"The path {path[:40]!r}… is over {MAX_DEPTH} levels deep.")
    if not all(step.strip() for step in steps):
        raise BadInput(rf"The path {path[:200]!r} has an empty name. A slash within a name is \/.")
    return tuple(checked_name(_ESCAPE.sub(r"\1", step)) for step in steps)


def join_path(names: Iterable[str]) -> str:
    return "/".join(_AMBIGUOUS.sub(r"\\\g<0>", name) for name in names)


def split_facet(path: str) -> tuple[str, str]:
    """`topic/sport/tennis` as the facet's name and the path within it, which may be empty."""
    head, _, uri = path.partition("/")
    if "://" in uri:
        return checked_name(head), uri
    facet, *names = split_path(path)
    return facet, join_path(names)
