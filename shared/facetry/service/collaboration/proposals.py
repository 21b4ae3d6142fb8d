"""Proposals: listing, accepting and declining them."""

from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from facetry.domain.edits import Add, Edit
from facetry.domain.errors import Conflict, Forbidden, NotFound
from facetry.domain.paths import checked_name, split_facet
from facetry.domain.people import Actor, Role
from facetry.domain.schema import Schema
from facetry.domain.times import to_datetime
from facetry.domain.verdicts import Verdict
from facetry.service.collaboration.edits import commit_edit, edited, require_version
from facetry.service.labelling import Labeller
from facetry.service.reading import stored_row
from facetry.service.runtime import Change, Runtime, View
from facetry.service.verdicts import apply_dated
from facetry.store import documents, proposals
from facetry.store import verdicts as verdict_store
from facetry.store.proposals import State, StoredProposal, WaitingLabel


class Proposal(Struct):
    number: int
    summary: str
    edit: Edit
    who: str
    at: datetime
    documents: int
    """How many documents have a label that waits for it."""
    state: State
    decided_by: str | None
    decided_at: datetime | None
    reason: str


def list_proposals(
    runtime: Runtime, name: str, state: State = "open", limit: int = 1000
) -> list[Proposal]:
    """Newest first."""
    with runtime.view(name) as view:
        return list(map(_shown, proposals.listed(view.conn, view.collection.id, state, limit)))


def accept(
    runtime: Runtime, name: str, number: int, actor: Actor, *, version: int | None = None
) -> Proposal:
    """Make the edit, and apply the labels that waited for it as of when they were given."""
    actor.require(Role.EDITOR)
    with runtime.change(name) as change:
        require_version(change, version)
        proposal = open_proposal(change, number)
        summary = f"{proposal.edit}, as {proposal.who} proposed"
        commit_edit(change, accepted_schema(change.schema, proposal.edit), summary, actor)
        for label in proposals.waiting_labels(change.conn, number):
            _apply(change, proposal.edit, label)
        return _decide(change, proposal, "accepted", actor)


def decline(runtime: Runtime, name: str, number: int, actor: Actor, reason: str = "") -> Proposal:
    """Drop the proposal and the labels that waited for it. The documents stay."""
    actor.require(Role.CONTRIBUTOR)
    with runtime.change(name) as change:
        proposal = open_proposal(change, number)
        waiting = {label.who for label in proposals.waiting_labels(change.conn, number)}
        if actor.role < Role.EDITOR and waiting | {proposal.who} != {actor.name}:
            raise Forbidden("Only an editor may decline what other people have proposed.")
        proposal.reason = reason.strip() and checked_name(reason)
        return _decide(change, proposal, "declined", actor)


def withdraw_waiting(runtime: Runtime, name: str, number: int, document: str, actor: Actor) -> None:
    """Take back one's own yes on a document while it waits. The proposal stays open."""
    actor.require(Role.CONTRIBUTOR)
    with runtime.change(name) as change:
        open_proposal(change, number)
        proposals.drop_verdict(change.conn, number, stored_row(change, document).number, actor.name)


def open_proposal(view: View, number: int) -> StoredProposal:
    found = proposals.find(view.conn, view.collection.id, number) if 0 < number < 2**63 else None
    if found is None:
        raise NotFound(f"There is no proposal {number}.")
    if found.state != "open":
        raise Conflict(f"Proposal {number} was already {found.state} by {found.decided_by}.")
    return found


def accepted_schema(schema: Schema, edit: Edit) -> Schema:
    """A proposed category may have come into being since. Its labels are then all that is left."""
    if isinstance(edit, Add) and not edit.description:
        with suppress(NotFound):
            schema.node(edit.path)
            return schema
    return edited(schema, edit)


def _apply(change: Change, edit: Edit, label: WaitingLabel) -> None:
    row = documents.by_numbers(change.conn, [label.document])[label.document]
    author = Actor(label.who, Role.CONTRIBUTOR)
    if label.statement:
        Labeller(change, author).apply_late(label.statement, row, label.at)
    elif isinstance(edit, Add) and not _was_applied(change, edit, label):
        verdict = Verdict(row.id, *split_facet(edit.path), "harden")
        apply_dated(change, {row.id: row}, [(verdict, label.at)], author)


def _was_applied(change: Change, edit: Add, label: WaitingLabel) -> bool:
    """Repeated once its category existed, a verdict did not wait, and may be withdrawn by now."""
    schema = change.schema
    history = verdict_store.of_documents(change.conn, [label.document])[label.document]
    then = {schema.current(given.category) for given in history if given.at == label.at}
    return schema.node(edit.path).id in then


def _decide(change: Change, proposal: StoredProposal, state: State, actor: Actor) -> Proposal:
    proposal.state, proposal.decided_by, proposal.decided_at = state, actor.name, change.now
    proposals.decide(change.conn, proposal)
    return _shown(proposal)


def _shown(proposal: StoredProposal) -> Proposal:
    return Proposal(
        proposal.number,
        str(proposal.edit),
        proposal.edit,
        proposal.who,
        to_datetime(proposal.at),
        proposal.documents,
        proposal.state,
        proposal.decided_by,
        to_datetime(proposal.decided_at) if proposal.decided_at else None,
        proposal.reason,
    )
