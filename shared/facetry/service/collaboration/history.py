"""Who said what about a document, where people disagree, and taking verdicts back."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import count

from msgspec import Struct

from facetry.domain import judging
from facetry.domain.errors import NotFound
from facetry.domain.judging import KINDS, Given, Stamp
from facetry.domain.labels import Labelling
from facetry.domain.paths import checked_name, fold, join_path
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Category, Schema
from facetry.domain.times import from_datetime, to_datetime
from facetry.domain.verdicts import Kind
from facetry.domain.withdrawal import withdraw
from facetry.service.reading import stored_row
from facetry.service.runtime import Change, Runtime
from facetry.service.verdicts import save_labels
from facetry.store import documents, proposals
from facetry.store import verdicts as verdict_store
from facetry.store.documents import Stored

_BATCH = 500


class Entry(Struct):
    id: str | None
    """What `withdraw_verdict` takes. A label that came with the document has none."""
    facet: str
    category: str
    verdict: Kind
    who: str
    at: datetime
    suggested: bool = False
    """Whether the model was suggesting the category at the time."""
    withdrawn_at: datetime | None = None


class Dispute(Struct):
    document: str
    title: str
    facet: str
    category: str
    stands: bool | None
    """The label as it is now: yes, no or unknown."""
    yes: list[str]
    no: list[str]


class Disputes(Struct):
    disputes: list[Dispute]
    next: int | None
    """Pass it as `after` for the next page."""


def label_history(runtime: Runtime, name: str, document: str) -> list[Entry]:
    """Every verdict, and the document's own labels that stand or that a verdict replaced."""
    with runtime.view(name) as view:
        row, schema = stored_row(view, document), view.schema
        given = verdict_store.of_documents(view.conn, [row.number]).get(row.number, [])
    entries = [
        Entry(
            str(g.at),
            *_names(schema, g.category),
            g.verdict,
            g.who,
            to_datetime(g.at),
            g.suggested,
            to_datetime(g.withdrawn_at) if g.withdrawn_at else None,
        )
        for g in given
    ]
    holders = [g.replaced for g in given if not g.withdrawn_at]
    holders.append({**row.labelling().labels})
    brought = [
        Entry(None, *_names(schema, id), KINDS[label.value], label.who, to_datetime(label.at))
        for labels in holders
        for id, label in labels.items()
        if label and label.source == "document" and label.value is not None
    ]
    return sorted(brought + entries, key=lambda entry: entry.at)


def disputes(runtime: Runtime, name: str, *, after: int = 0, limit: int = 100) -> Disputes:
    """Labels on which one person's verdicts come to yes, and another's to no.

    A page ends with a whole document, so it may hold a few more than `limit`.
    """
    found: list[Dispute] = []
    with runtime.view(name) as view:
        first, stop = view.collection.first_number, view.collection.next_number
        start = min(first + after, stop)
        while numbers := verdict_store.judged_by_several(view.conn, range(start, stop), _BATCH):
            given, start = verdict_store.of_documents(view.conn, numbers), numbers[-1] + 1
            for number, row in sorted(documents.by_numbers(view.conn, numbers).items()):
                here = _disputes(row, view.schema, given[number])
                if here and len(found) >= limit:
                    return Disputes(found, number - first)
                found += here
    return Disputes(found, None)


def withdraw_verdict(
    runtime: Runtime, name: str, document: str, actor: Actor, id: str | None = None
) -> None:
    """Take back one verdict on a document: the one with this id, or the caller's latest."""
    actor.require(Role.CONTRIBUTOR)
    with runtime.change(name) as change:
        number = stored_row(change, document).number
        given = verdict_store.of_documents(change.conn, [number]).get(number, [])
        standing = (g for g in reversed(given) if not g.withdrawn_at)
        chosen = next(
            (g for g in standing if id == str(g.at) or (not id and g.who == actor.name)), None
        )
        if chosen is None:
            raise NotFound(f"The document {document!r} has no such verdict to withdraw.")
        _require_author_or_editor(chosen.who, actor)
        _withdraw(change, [number], lambda g: g == chosen)


def withdraw_since(
    runtime: Runtime,
    name: str,
    person: str,
    since: datetime,
    actor: Actor,
    *,
    dry_run: bool = False,
) -> int:
    """Take back all of a person's verdicts from this time on. Returns how many there were."""
    actor.require(Role.CONTRIBUTOR)
    _require_author_or_editor(person := checked_name(person), actor)
    start = from_datetime(since)
    with runtime.view(name) if dry_run else runtime.change(name) as view:
        judges = verdict_store.judges_since(view.conn, view.collection.id, start)
        theirs = [(who, number) for who, number in judges if fold(who) == fold(person)]
        names, numbers = {who for who, _ in theirs}, sorted({number for _, number in theirs})

        def is_chosen(given: Given) -> bool:
            return given.who in names and given.at >= start and not given.withdrawn_at

        if not isinstance(view, Change):
            histories = verdict_store.of_documents(view.conn, numbers).values()
            return sum(sum(map(is_chosen, history)) for history in histories)
        proposals.drop_verdicts(
            view.conn, view.collection.id, lambda w: fold(w) == fold(person), start
        )
        starts = range(0, len(numbers), _BATCH)
        return sum(_withdraw(view, numbers[at : at + _BATCH], is_chosen) for at in starts)


def _require_author_or_editor(author: str, actor: Actor) -> None:
    if fold(author) != fold(actor.name):
        actor.require(Role.EDITOR)


def _withdraw(change: Change, numbers: Sequence[int], is_chosen: Callable[[Given], bool]) -> int:
    histories = verdict_store.of_documents(change.conn, numbers)
    relabelled, amended, withdrawn = [], [], 0
    for row in documents.by_numbers(change.conn, numbers).values():
        labelling = row.labelling()
        standing = [given for given in histories[row.number] if not given.withdrawn_at]
        amended += standing
        for gone in [given for given in reversed(standing) if is_chosen(given)]:
            standing.remove(gone)
            withdraw(labelling, change.schema, gone, standing)
            gone.withdrawn_at, withdrawn = change.now, withdrawn + 1
        relabelled.append((row, labelling))
    save_labels(change, relabelled)
    verdict_store.amend(change.conn, change.collection.id, amended)
    return withdrawn


def _disputes(row: Stored, schema: Schema, history: Sequence[Given]) -> list[Dispute]:
    """Each person's verdicts are read alone, so whoever changes their mind ends the dispute.

    So does a third person, who takes a side after the two have disagreed.
    """
    opinions: defaultdict[str, Labelling] = defaultdict(Labelling)
    last_to_judge, order = {}, count(1)
    for given in history:
        if not given.withdrawn_at and (id := schema.current(given.category)):
            stamp = Stamp(given.who, next(order))
            judging.judge(opinions[given.who], schema, id, given.verdict, stamp)
            last_to_judge[id] = given.who
    views = {who: labelling.decide(schema) for who, labelling in opinions.items()}
    decisions, found = row.labelling().decide(schema), []
    for category in (schema.categories[id] for id in sorted(last_to_judge)):
        yes, no = ([w for w in views if views[w].of(category) is side] for side in (True, False))
        last = last_to_judge[category.id]
        settled = any(last in side and len(side) > 1 for side in (yes, no))
        if yes and no and not settled:
            names = _names(schema, category.id)
            found.append(Dispute(row.id, row.title, *names, decisions.of(category), yes, no))
    return found


def _names(schema: Schema, id: int) -> tuple[str, str]:
    """The facet and the path; for a category that is gone, the last that it had."""
    category = schema.recorded[id]
    facet = schema.nodes[category.facet].name
    if id in schema.categories:
        return facet, schema.paths[id]
    return facet, join_path(_last_path(schema, category))


def _last_path(schema: Schema, category: Category) -> list[str]:
    chain = [category.id]
    while (parent := schema.recorded[chain[0]].parent) and parent not in chain:
        chain.insert(0, parent)
    return [schema.recorded[id].name for id in chain]
