"""Work is counted in function calls, which a busy machine does not change."""

from cProfile import Profile

import pytest
from msgspec.structs import replace

from facetry.domain.claims import Claim
from facetry.domain.documents import Document
from facetry.domain.drafts import Draft
from facetry.domain.judging import Stamp, judge
from facetry.domain.labels import Labelling
from facetry.domain.records import record_of
from facetry.domain.results import Result
from facetry.domain.schema import Schema
from facetry.domain.statements import Statement


def grown(schema, facet, paths):
    draft = Draft(schema)
    for path in paths:
        draft.category(draft.facet(facet), path)
    return draft.schema()


def labelled(schema, paths):
    labelling, statement = Labelling(), Statement("t", True, tuple(paths), (), ())
    Claim(statement, schema).apply(labelling, Stamp("ann", 1))
    return labelling


def calls(job):
    job()  # the schema keeps what it has worked out
    with Profile() as profile:
        job()
    return sum(entry.callcount for entry in profile.getstats())


def nested(size):
    return [f"g{n % 5}/c{n}" for n in range(size)]


def many_labels_on_one_document(size):
    schema = grown(Schema(), "t", nested(size))
    return lambda: labelled(schema, nested(size)).decide(schema)


def many_verdicts_on_one_document(size):
    schema = grown(Schema(), "t", nested(size))

    def job():
        labelling = labelled(schema, [])
        for at, path in enumerate(nested(size), 2):
            judge(labelling, schema, schema.category_at(f"t/{path}").id, "harden", Stamp("ann", at))

    return job


def a_no_on_a_parent_that_took_in_many(size):
    schema = grown(Schema(), "t", [f"{name}{n}" for n in range(size) for name in ("top/", "old")])
    top = schema.category_at("t/top").id
    old = [category for category in schema.categories.values() if category.name.startswith("old")]
    schema, labelling = schema.changed(replace(c, merged_into=top) for c in old), Labelling()
    judge(labelling, schema, top, "reject", Stamp("ann", 1))
    return lambda: labelling.decide(schema)


@pytest.mark.parametrize(
    "make_job",
    [
        many_labels_on_one_document,
        many_verdicts_on_one_document,
        a_no_on_a_parent_that_took_in_many,
    ],
)
def test_ten_times_the_input_is_about_ten_times_the_work(make_job):
    assert calls(make_job(300)) < 12 * calls(make_job(30))


def test_later_categories_below_a_no_add_no_work_to_a_reading():
    schema = grown(Schema(), "t", ["a", *nested(5)])
    labelling = labelled(schema, ["a"])

    def reading_after(size):
        later = grown(schema, "t", nested(size))
        labelled(schema, []).decide(later)
        with Profile() as profile:
            decisions = labelling.decide(later)
        assert decisions.of(later.category_at(f"t/{nested(size)[-1]}")) is False
        return sum(entry.callcount for entry in profile.getstats())

    assert reading_after(300) < 2 * reading_after(30)


def test_a_later_vocabulary_in_another_facet_costs_a_document_nothing():
    schema = grown(Schema(), "t", ["a", "b"])
    labelling, result = labelled(schema, ["a"]), Result("d", None, [], {})

    def reading_beside(size):
        later = grown(schema, "vocabulary", nested(size))
        return calls(lambda: record_of(Document("words"), labelling, later, result))

    assert reading_beside(300) == reading_beside(30)
