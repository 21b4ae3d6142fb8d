"""Vocabularies as tables: a row for each concept, placed by path, by parent or by level."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from facetry.domain.concepts import Concept
from facetry.domain.errors import BadInput
from facetry.domain.paths import checked_name, fold, join_path, split_path
from facetry.formats.cells import cell_text, column_key, join_cell, split_cell, split_labels
from facetry.formats.options import ReadOptions
from facetry.formats.spreadsheets import Cells, Column
from facetry.formats.tables import Table

_HEADERS = {
    "path": ("path",),
    "name": ("name", "label", "preflabel", "pref_label", "preferred_label", "term", "title"),
    "uri": ("uri", "url", "iri"),
    "id": ("id",),
    "notation": ("notation", "code"),
    "parent": ("parent", "parents", "broader", "parent_id", "parent_code", "parent_uri"),
    "further_parents": ("further_parents",),
    "description": ("description", "definition", "scope_note", "scopenote"),
    "other_names": ("other_names", "altlabel", "alt_label", "alt_labels", "synonyms"),
    "retired": ("retired", "deprecated"),
    "replaced_by": ("replaced_by",),
    "grouping": ("grouping",),
    "level_0": ("category",),
    "level_1": ("subcategory", "sub_category"),
}
_PARTS = {header: part for part, headers in _HEADERS.items() for header in headers}
_NUMBERED = re.compile(r"(?:level|tier)_?(\d\d?)")
_TRANSLATED = re.compile(r"(?:label|name|preflabel)[_@.]([a-z]{2,3}(?:_[a-z0-9]{2,8})*)")
_FLAGS = {"": False, "no": False, "false": False, "0": False}
_FLAGS |= {"yes": True, "true": True, "1": True, "x": True}


def _part(header: str) -> str | None:
    key = column_key(header)
    if numbered := _NUMBERED.fullmatch(key):
        return f"level_{int(numbered[1])}"
    if translated := _TRANSLATED.fullmatch(key):
        return f"name_{translated[1].replace('_', '-')}"
    return _PARTS.get(key)


def judge_header(cells: Sequence[str]) -> int:
    parts = set(filter(None, map(_part, cells)))
    return len(parts) if any(part.startswith(("path", "name", "level")) for part in parts) else 0


def read_concepts(table: Table, options: ReadOptions) -> list[Concept]:
    parts = list(map(_part, table.header))
    if twice := [part for part in parts if part and parts.count(part) > 1]:
        raise BadInput(f"Two columns give the {twice[0]}. Rename or remove one.")
    reader = _Reader(options, is_placed=any(p and p.startswith(("pa", "level")) for p in parts))
    for number, cells in table.rows:
        try:
            if isinstance(cells, BadInput):
                raise cells
            reader.add(number, {p: cell_text(c) for p, c in zip(parts, cells, strict=True) if p})
        except BadInput as error:
            raise type(error)(f"Row {number}: {error}") from None
    return reader.linked()


class _Reader:
    def __init__(self, options: ReadOptions, is_placed: bool) -> None:
        self._options, self._is_placed = options, is_placed
        self._concepts: list[Concept] = []
        self._rows: list[tuple[int, Concept, dict[str, str], tuple[str, ...]]] = []
        self._by_key: dict[str, Concept] = {}
        self._by_path: dict[tuple[str, ...], Concept] = {}
        self._by_name: dict[str, list[Concept]] = defaultdict(list)
        self._previous: list[str] = []

    def add(self, number: int, row: dict[str, str]) -> None:
        path = self._path(row)
        names = {p[5:]: _name(cell) for p, cell in row.items() if p.startswith("name_") and cell}
        if name := path[-1] if path else row.get("name"):
            names[""] = _name(name)
        uri = row.get("uri", "").strip("<>") or None
        if uri and not re.fullmatch(r"[A-Za-z][\w+.-]*:\S+", uri):
            raise BadInput(f"{uri[:80]!r} is not a URI. A plain key belongs in a `code` column.")
        if not names and not uri:
            raise BadInput("The row has neither a name nor a URI.")
        concept = Concept(
            f"row {number}",
            uri,
            names,
            list(map(_name, split_cell(row.get("other_names", ""), self._options.separator))),
            {"": row["description"]} if row.get("description") else {},
            row.get("notation") or None,
            [] if self._is_placed else None,
            deprecated=_flag(row, "retired") or not names or bool(row.get("replaced_by")),
            grouping=_flag(row, "grouping"),
        )
        keys = list(filter(None, [uri, row.get("id"), concept.notation]))
        first = self._twin(concept, keys, path, row)
        self._rows.append((number, first or concept, row, path))
        if first is None:
            self._concepts.append(concept)
            self._by_key |= {key: concept for key in keys if key not in self._by_key}
            for name in set(map(fold, names.values())):
                self._by_name[name].append(concept)
        if path and not row.get("replaced_by"):
            self._by_path.setdefault(tuple(map(fold, path)), first or concept)

    def _twin(
        self, concept: Concept, keys: list[str], path: tuple[str, ...], row: dict[str, str]
    ) -> Concept | None:
        """The same concept in an earlier row, as tables list one that has two parents."""
        if not keys:
            if path or row.get("parent"):
                return self._by_path.get(tuple(map(fold, path)))
            namesakes = self._by_name.get(fold(next(iter(concept.names.values()))), [])
            return namesakes[0] if namesakes and not self._is_placed else None
        first = self._by_key.get(keys[0])
        if first and set(map(fold, first.names.values())) != set(map(fold, concept.names.values())):
            raise BadInput(f"{keys[0]!r} already names the concept in {first.key}.")
        return first

    def _path(self, row: dict[str, str]) -> tuple[str, ...]:
        levels = [row[p] for p in sorted(row, key=lambda p: (len(p), p)) if p.startswith("level")]
        if any(levels) and not row.get("path"):
            # An outline leaves a level empty to mean the same as in the row above.
            first = next(at for at, name in enumerate(levels) if name)
            if first > len(self._previous):
                raise BadInput(f"{levels[first]!r} has nothing at the level above it.")
            self._previous = [*self._previous[:first], *filter(None, levels[first:])]
            leaf = [row["name"]] if row.get("name") not in (None, "", self._previous[-1]) else []
            return (*self._previous, *leaf)
        if not row.get("path"):
            return ()
        mark = self._options.level_separator
        return split_path(join_path(row["path"].split(mark)) if mark else row["path"])

    def linked(self) -> list[Concept]:
        for number, concept, row, path in self._rows:
            try:
                above = [self._at(path[:-1]).key] if path[1:] else self._named(row.get("parent"))
                if concept.broader is not None:
                    concept.broader += above + self._named(row.get("further_parents"))
                concept.replaced_by += self._named(row.get("replaced_by"))
            except BadInput as error:
                raise type(error)(f"Row {number}: {error}") from None
        return self._concepts

    def _at(self, path: tuple[str, ...]) -> Concept:
        """An ancestor needs no row of its own."""
        folded = tuple(map(fold, path))
        if folded not in self._by_path:
            above = [self._at(path[:-1]).key] if path[1:] else []
            concept = Concept(f"path {join_path(path)}", names={"": _name(path[-1])}, broader=above)
            self._by_path[folded] = concept
            self._concepts.append(concept)
        return self._by_path[folded]

    def _named(self, cell: str | None) -> list[str]:
        if not cell:
            return []
        references = split_labels(cell, self._options.separator, self._options.level_separator)
        if references is None:  # a formula that failed must not move a concept to the top
            raise BadInput(f"{cell!r} names no concept. Mend the cell, or empty it.")
        return [self._find(reference).key for reference in references]

    def _find(self, reference: str) -> Concept:
        if reference in self._by_key:
            return self._by_key[reference]
        path = () if "://" in reference else tuple(map(fold, split_path(reference)))
        if path in self._by_path:
            return self._by_path[path]
        namesakes = self._by_name.get("/".join(path), [])
        if len(namesakes) == 1:
            return namesakes[0]
        if namesakes:
            raise BadInput(f"Several rows are named {reference!r}. Refer to it by code or URI.")
        raise BadInput(f"No row has {reference!r} as its URI, id, code, path or name.")


def _name(cell: str) -> str:
    return checked_name(" ".join(cell.split()))


def _flag(row: dict[str, str], part: str) -> bool:
    value = row.get(part, "")
    if fold(value) not in _FLAGS:
        raise BadInput(f"`{part}` must be yes or no, not {value!r}.")
    return _FLAGS[fold(value)]


def concept_rows(concepts: Sequence[Concept]) -> Iterator[Cells]:
    by_key = {concept.key: concept for concept in concepts}

    def path(key: str) -> str:
        concept = by_key[key]
        above = (concept.broader or concept.replaced_by)[:1]
        return "/".join([*map(path, above), join_path([concept.names[""]])])

    for concept in concepts:
        always = {
            "path": path(concept.key),
            "uri": concept.uri,
            "notation": concept.notation,
            "description": concept.descriptions.get(""),
            "other_names": "; ".join(re.sub(r"[;|]", r"\\\g<0>", n) for n in concept.other_names),
            "further_parents": join_cell(map(path, (concept.broader or [])[1:])),
            "grouping": "yes" if concept.grouping else None,
            "retired": "yes" if concept.deprecated else None,
            "replaced_by": join_cell(map(path, concept.replaced_by)),
        }
        translated = {f"label_{tag}": name for tag, name in concept.names.items() if tag}
        yield {Column(name): value for name, value in (always | translated).items()}
