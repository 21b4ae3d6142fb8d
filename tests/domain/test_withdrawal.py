from hypothesis import given, settings
from hypothesis import strategies as st

from facetry.domain.claims import Claim
from facetry.domain.edits import Add, Set
from facetry.domain.judging import Given, Stamp, judge
from facetry.domain.labels import Labelling
from facetry.domain.schema import Schema
from facetry.domain.statements import Statement
from facetry.domain.withdrawal import withdraw
from support.plain_reading import plain_reading

PATHS = ["a", "a/x", "a/y", "b"]
verdicts = st.tuples(st.sampled_from(PATHS), st.sampled_from(["harden", "reject", "clear"]))


def played(schema, listed, timed):
    labelling, history = Labelling(), []
    statement = Statement("t", listed[0], tuple(listed[1]), (), ())
    Claim(statement, schema).apply(labelling, Stamp("wire", 0))
    for at, (path, kind) in timed:
        category = schema.category_at(f"t/{path}").id
        replaced = judge(labelling, schema, category, kind, Stamp("ann", at))
        history.append(Given(1, at, category, kind, "ann", False, replaced))
    return labelling, history


@settings(max_examples=300)
@given(
    st.booleans(),
    st.tuples(st.booleans(), st.lists(st.sampled_from(PATHS), max_size=1)),
    st.lists(verdicts, max_size=6),
    st.randoms(),
)
def test_withdrawing_verdicts_in_any_order_is_as_if_they_had_never_been_given(
    exclusive, listed, given, chance
):
    schema = Schema()
    for edit in (*(Add(f"t/{path}") for path in PATHS), Set("t", {"exclusive": exclusive})):
        schema = edit.apply(schema)
    timed = dict(enumerate(given, 1))
    labelling, standing = played(schema, listed, timed.items())
    while standing:
        gone = standing.pop(chance.randrange(len(standing)))
        del timed[gone.at]
        withdraw(labelling, schema, gone, standing)
        never = played(schema, listed, timed.items())[0]
        assert plain_reading(labelling, schema) == plain_reading(never, schema)
    assert labelling == played(schema, listed, [])[0]
