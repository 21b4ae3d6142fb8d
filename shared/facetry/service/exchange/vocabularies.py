"""Vocabularies in and out of a facet."""

from typing import IO

from facetry.domain.concepts import concepts_of
from facetry.domain.errors import Conflict, TooLarge
from facetry.domain.people import Actor, Role
from facetry.domain.repair import check_shape
from facetry.domain.schema import Schema
from facetry.domain.subjects import own_scheme
from facetry.domain.vocabulary import Changes, Edition
from facetry.formats.vocabularies import write_vocabulary
from facetry.service.collaboration.edits import commit_edit, current_schema, next_reversal
from facetry.service.runtime import Runtime, View


def import_vocabulary(
    runtime: Runtime, name: str, edition: Edition, actor: Actor, *, dry_run: bool = False
) -> Changes:
    """Load the edition as one edit, which `undo` takes back."""
    actor.require(Role.EDITOR)
    if dry_run:
        with runtime.view(name, missing_ok=True) as view:
            before, redone = view.schema, _redone(view)
        check_shape(after := edition.apply(before, redone))
    else:
        with runtime.change(name, create=True) as change:
            before, after = change.schema, edition.apply(change.schema, _redone(change))
            commit_edit(change, after, str(edition), actor)
    return Changes.between(before, after, edition.facet)


def export_vocabulary(
    runtime: Runtime,
    name: str,
    facet_name: str,
    file: IO[bytes],
    format: str,
    base_uri: str | None = None,
) -> None:
    """In SKOS, a category without a URI gets `base_uri` followed by its id."""
    _, schema = current_schema(runtime, name)
    facet = schema.facet(facet_name)
    scheme = base_uri or own_scheme(name, facet)
    write_vocabulary(list(concepts_of(schema, facet)), file, format, scheme, facet.name)


def _redone(view: View) -> Schema | None:
    """A new edit ends the redo, which would have brought back the labels that an undo hid."""
    try:
        return next_reversal(view, undoing=False)[1]
    except (Conflict, TooLarge):
        return None
