"""Taking a verdict back, as if it had never been given."""

from collections.abc import Sequence

from facetry.domain.judging import VALUES, Given, Stamp, contradicted, judge
from facetry.domain.labels import Label, Labelling
from facetry.domain.schema import Schema


def withdraw(labelling: Labelling, schema: Schema, gone: Given, standing: Sequence[Given]) -> None:
    """Take a verdict back, in place. What was decided since then stays.

    `standing` holds the document's other verdicts, oldest first. Where one of them overwrote this
    one, it inherits what this one had replaced, so that any of them can be withdrawn in its turn.
    """
    later = [given for given in standing if given.at > gone.at]
    for id, earlier in gone.replaced.items():
        superseded = earlier and _superseded(labelling, schema, id, earlier)
        _hand_down(labelling, schema, id, None if superseded else earlier, gone, later)
    for given in standing:
        # It came in after a newer verdict, which may be the one that has just gone.
        if not given.replaced and (category := schema.current(given.category)):
            stamp = Stamp(given.who, given.at)
            given.replaced = judge(labelling, schema, category, given.verdict, stamp)


def _hand_down(
    labelling: Labelling,
    schema: Schema,
    id: int,
    label: Label | None,
    writer: Given,
    later: Sequence[Given],
) -> None:
    """Let `label`, in place of what `writer` wrote, meet each of the later verdicts."""
    for given in later:
        overwrote = id in given.replaced
        if overwrote and not _is_from(given.replaced[id], writer):
            return  # a copy of the document came between them
        is_direct = overwrote and schema.current(given.category) in (None, schema.current(id))
        if is_direct or _would_clear(given, schema, id, label):
            given.replaced[id] = label
            if overwrote:
                return
            label = Label(None, "contradicted", given.who, given.at, 0)
        elif overwrote:
            del given.replaced[id]
            writer = given
    if _is_from(labelling.labels.get(id), writer):
        del labelling.labels[id]
        if label:
            labelling.labels[id] = label


def _is_from(label: Label | None, given: Given) -> bool:
    return label is not None and label.source != "document" and label.at == given.at


def _superseded(labelling: Labelling, schema: Schema, id: int, label: Label) -> bool:
    """Whether a later copy of the document has labelled the facet without this category."""
    completion = labelling.complete.get(schema.recorded[id].facet)
    if completion is None or label.source != "document":
        return False
    return completion.at > label.at and id not in completion.open


def _would_clear(given: Given, schema: Schema, id: int, label: Label | None) -> bool:
    if (category := schema.current(given.category)) is None:
        return False
    value = VALUES[given.verdict]
    if label and label.value is not None:
        return bool(contradicted(Labelling({id: label}), schema, category, value))
    return value is not False and id in schema.implied_yes(category)
