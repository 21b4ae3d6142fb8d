"""What stored labels come to, worked out for every category with no short cut."""


def plain_reading(labelling, schema):
    """Yes, no or None, by the id of each present category."""
    labels = labelling.labels
    filed = {}
    for id in sorted(labels, key=lambda id: labels[id].at):
        if labels[id].value and schema.current(id):
            filed[schema.current(id)] = labels[id]

    def above(id):
        return {p for parent in schema.parents(id) for p in (parent, *above(parent))}

    def implied(id, facet):
        return above(id) if facet.inherits else set()

    yes = set(filed) | {id for c in filed for id in implied(c, schema.facet_of(c))}

    def has_a_no(id, today):
        facet, label = schema.facet_of(today), labels.get(id)
        if label and label.value is not None:
            return label.value is False
        chosen_above = [filed[c] for c in above(today) if c in filed]
        rivals = [filed[c] for c in filed if schema.facet_of(c) == facet and today not in above(c)]
        if facet.exclusive and not chosen_above:
            for rival in rivals:
                if id <= rival.horizon and not (label and label.reopens(rival)):
                    return True
        completion = labelling.complete.get(facet.id)
        if label or not completion or id > completion.horizon or id in completion.open:
            return False
        return all(chosen.at <= completion.at for chosen in chosen_above)

    def is_ruled_out(category):
        facet = schema.facet_of(category)
        merged = [id for id in schema.recorded if id != category == schema.current(id)]
        return (
            category not in yes
            and has_a_no(category, category)
            and all(
                any(has_a_no(id, category) for id in {member} | (implied(member, facet) - yes))
                for member in merged
            )
        )

    def value(category):
        if category in yes:
            return True
        line = {category} | implied(category, schema.facet_of(category))
        return False if any(map(is_ruled_out, line)) else None

    return {category: value(category) for category in schema.categories}
