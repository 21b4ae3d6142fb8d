"""Review as questions that one keystroke answers: a document, and a few categories to pick from."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from facetry.domain.documents import Document
from facetry.domain.errors import Conflict, NotFound
from facetry.domain.paths import join_path
from facetry.domain.people import Actor, Role
from facetry.domain.results import Suggestion
from facetry.domain.schema import Category, Node, Schema
from facetry.insight.explanation import Highlights
from facetry.service.collaboration import history
from facetry.service.collaboration.edits import current_schema
from facetry.service.quality import explaining, mistakes, review
from facetry.service.reading import get_document, stored_row
from facetry.service.runtime import Runtime
from facetry.service.search.browsing import verdict_at
from facetry.service.verdicts import Judged, judge
from facetry.text.terms import read

Queue = Literal["next", "mistakes", "disputes"]

MOST_OPTIONS = 9
"""One for each digit."""
_READ_CHARACTERS = 6000


class Option(Struct):
    path: str
    """With the facet first."""
    confidence: float | None = None
    note: str = ""


class Passage(Struct):
    """A document's title and text, as stretches with their evidence."""

    title_length: int
    highlights: Highlights
    about: str | None
    """The path that the evidence is for. None where the model has nothing to say."""
    is_cut: bool


class Question(Struct):
    document: str
    options: list[Option]
    likely: list[str]
    """The options that the model suggests."""
    several: bool
    """Whether more than one option may apply."""
    passage: Passage
    audit: bool = False


def questions(
    runtime: Runtime,
    name: str,
    queue: Queue,
    path: str | None,
    actor: Actor,
    *,
    skip: Sequence[str] = (),
    limit: int = 8,
) -> list[Question]:
    """The next ones within a facet or category, on other documents than those in `skip`."""
    actor.require(Role.CONTRIBUTOR)
    _, schema = current_schema(runtime, name)
    node, seen, audits = schema.node(path) if path else None, set(skip), set()
    if queue == "mistakes":
        asked = _mistakes(runtime, name, path, seen, limit)
    elif queue == "disputes":
        asked = _disputes(runtime, name, schema, node, seen)
    elif node is None:
        raise NotFound("There is no facet to review yet. Name some categories first.")
    else:
        request = review.Request(path, limit, tuple(skip))
        items = review.next_to_label(runtime, name, request, actor).items
        audits = {item.id for item in items if item.audit}
        asked = ((item.id, _options(schema, node, item.candidates)) for item in items)
    return [
        _question(runtime, name, schema, id, options, id in audits)
        for id, options in islice(asked, limit)
    ]


def answer(
    runtime: Runtime,
    name: str,
    document: str,
    chosen: Sequence[str],
    offered: Sequence[str],
    actor: Actor,
) -> Judged:
    """Harden what was chosen, and reject what was offered beside it, unless a yes decides it."""
    _, schema = current_schema(runtime, name)
    implied: set[int] = set()
    for path in chosen:
        with suppress(NotFound):  # hardening creates it
            id = schema.category_at(path).id
            implied |= {id, *schema.implied_yes(id)}
            if (facet := schema.facet_of(id)).exclusive:
                implied |= schema.descendants(facet.id) - schema.descendants(id)
    refused = [path for path in offered if schema.category_at(path).id not in implied]
    verdicts = [verdict_at(document, path, "reject") for path in refused]
    verdicts += [verdict_at(document, path, "harden") for path in dict.fromkeys(chosen)]
    return judge(runtime, name, verdicts, actor)


def passage(
    runtime: Runtime, name: str, id: str, path: str | None, most: int = _READ_CHARACTERS
) -> Passage:
    """The opening of a document, with the evidence on a category or on a facet's likeliest."""
    with runtime.view(name) as view:
        document = stored_row(view, id).document()
    body = read(replace(document, title="", layers=None))[0]
    opening = Document(body[:most], document.title[:most])
    highlights, about = Highlights(read(opening)[0], []), None
    if path:
        with suppress(Conflict):  # no model yet, or none of this category
            highlights, about = explaining.highlights(runtime, name, opening, path), path
    return Passage(len(opening.title), highlights, about, len(body) > most)


def full_path(found: Suggestion | history.Dispute | history.Entry) -> str:
    return f"{join_path([found.facet])}/{found.category}"


def _question(
    runtime: Runtime, name: str, schema: Schema, id: str, options: list[Option], audit: bool
) -> Question:
    paths = [option.path for option in sorted(options, key=lambda each: -(each.confidence or 0))]
    suggested = map(full_path, get_document(runtime, name, id)["suggestions"])
    likely = [path for path in suggested if path in paths]
    several = not all(schema.facet_of(schema.node(path).id).exclusive for path in paths)
    shown = passage(runtime, name, id, next(iter(likely + paths), None))
    return Question(id, options, likely, several, shown, audit)


def _options(schema: Schema, node: Node, candidates: Sequence[Suggestion]) -> list[Option]:
    """A few categories keep their places, so that fingers learn them. Of many, the likeliest."""
    confidences = {full_path(each): each.confidence for each in candidates}
    within = schema.descendants(node.id) & schema.suggestible
    own = [schema.full_path(node.id)] if isinstance(node, Category) else []
    if len(within) + len(own) <= MOST_OPTIONS:
        paths = [*sorted(map(schema.full_path, within), key=str.casefold), *own]
    else:
        paths = list(dict.fromkeys([*islice(confidences, MOST_OPTIONS - 1), *own]))
    return [Option(path, confidences.get(path)) for path in paths]


def _mistakes(
    runtime: Runtime, name: str, path: str | None, seen: set[str], limit: int
) -> Iterator[tuple[str, list[Option]]]:
    for each in mistakes.probable_mistakes(runtime, name, path, len(seen) + limit).mistakes:
        sides = (each.doubted, "labelled yes"), (each.missing, "labelled no")
        if each.id not in seen:
            seen.add(each.id)
            yield each.id, [Option(full_path(s), s.confidence, note) for s, note in sides if s]


def _disputes(
    runtime: Runtime, name: str, schema: Schema, node: Node | None, seen: Collection[str]
) -> Iterator[tuple[str, list[Option]]]:
    within = {node.id, *schema.descendants(node.id)} if node else schema.categories.keys()
    after: int | None = 0
    while after is not None:
        page, by_document = history.disputes(runtime, name, after=after), dict[str, list[Option]]()
        for each in page.disputes:
            if each.document not in seen and schema.node(full_path(each)).id in within:
                note = f"yes: {', '.join(each.yes)}; no: {', '.join(each.no)}"
                by_document.setdefault(each.document, []).append(
                    Option(full_path(each), None, note)
                )
        yield from ((id, options[:MOST_OPTIONS]) for id, options in by_document.items())
        after = page.next
