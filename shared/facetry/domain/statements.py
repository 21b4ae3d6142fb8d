"""What a copy of a document says about each facet, in its own words."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256

from msgspec import Struct

from facetry.domain.documents import Document, Paths
from facetry.domain.drafts import Draft
from facetry.domain.labels import Labelling
from facetry.domain.paths import fold, split_path
from facetry.domain.schema import Schema

_VERDICTS = ""
"""The key in `Labelling.said` for a copy's `verdicts`. No facet has this name."""


class Statement(Struct, frozen=True, cache_hash=True):
    facet: str
    complete: bool
    yes: tuple[str, ...]
    no: tuple[str, ...]
    unknown: tuple[str, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        return self.yes + self.no + self.unknown


def statements_of(document: Document) -> list[Statement]:
    yes, no, unknown = map(_by_facet, (document.labels, document.rejected, document.unknown))
    partial = set(map(fold, document.partial or ()))
    said: dict[str, Statement] = {}
    for name in (*(document.labels or ()), *(document.rejected or ())):
        if (key := fold(name)) not in said:
            listed = yes.get(key, ()), no.get(key, ()), unknown.get(key, ())
            said[key] = Statement(name, key in yes and key not in partial, *listed)
    return list(said.values())


def news_in(document: Document, labelling: Labelling, overrule: bool) -> list[Statement]:
    """The statements that differ from the previous copy's, or all of them to overrule verdicts."""
    said = statements_of(document)
    if overrule or not labelling.said:
        return said
    return [statement for statement in said if is_news(statement, labelling)]


def is_news(statement: Statement, labelling: Labelling) -> bool:
    key, digest = _fingerprint(statement)
    return labelling.said.get(key) != digest


def remember(statement: Statement, labelling: Labelling) -> None:
    key, digest = _fingerprint(statement)
    labelling.said[key] = digest


def brings_verdicts(document: Document, labelling: Labelling) -> bool:
    """Whether the copy carries past verdicts that the previous one did not."""
    return bool(document.verdicts) and labelling.said.get(_VERDICTS) != _digest(document.verdicts)


def remember_verdicts(document: Document, labelling: Labelling) -> None:
    labelling.said[_VERDICTS] = _digest(document.verdicts)


def to_declare(document: Document, labelling: Labelling, overrule: bool) -> list[Statement]:
    """Only what is new in a copy creates categories, so that a deleted one stays deleted."""
    named = news_in(document, labelling, overrule)
    if brings_verdicts(document, labelling):
        named += [Statement(v.facet, False, (v.category,), (), ()) for v in document.verdicts or ()]
    return named


def grown(schema: Schema, said: Iterable[Statement]) -> Schema:
    """The schema with all that the statements name, where their facets allow that."""
    draft = Draft(schema)
    for statement in dict.fromkeys(said):
        draft.declare(statement.facet, statement.paths)
    return draft.schema()


def stray_facets(document: Document, schema: Schema) -> list[str]:
    """Warnings. A mistyped facet in `partial` or `unknown` turns what was left open into a no."""
    if not (document.partial or document.unknown):
        return []
    labelled = set(map(fold, document.labels or ()))
    return [
        f"`{field}` names {name[:40]!r}, which is no facet, so it has no effect."
        for field, names in (("partial", document.partial), ("unknown", document.unknown))
        for name in names or ()
        if not schema.find_facet(name) and fold(name) not in labelled
    ]


def _by_facet(paths: Paths | None) -> dict[str, tuple[str, ...]]:
    merged: dict[str, tuple[str, ...]] = {}
    for facet, listed in paths.items() if paths else ():
        key = fold(facet)
        merged[key] = (*merged.get(key, ()), *listed)
    return merged


@lru_cache(maxsize=2**12)
def _fingerprint(statement: Statement) -> tuple[str, str]:
    """Taken from the words and not from ids, so that it outlives every schema edit."""
    groups = (statement.yes, statement.no, statement.unknown)
    spelled = [sorted(set(map(_spelling, paths))) for paths in groups]
    return fold(statement.facet), _digest((statement.complete, spelled))


def _spelling(path: str) -> tuple[str, ...]:
    return (path.strip(),) if "://" in path else tuple(map(fold, split_path(path)))


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:16]
