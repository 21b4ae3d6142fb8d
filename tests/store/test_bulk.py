from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from facetry.store import documents
from facetry.store.documents import Stored

AWKWARD = st.sampled_from(["", "NULL", "\\N", "\\.", "{a,b}", '"', "%s ?", "\t\r\n", "ü😀"])
TEXTS = AWKWARD | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)
VALUES = st.fixed_dictionaries(
    {"title": TEXTS, "text": TEXTS, "pending": st.booleans()},
    optional={
        "revision": st.integers(-(2**63), 2**63 - 2),
        "extras_json": TEXTS,
        "vector": st.binary(max_size=4),
    },
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=5), st.sampled_from([1, 12, 35]))
def test_rows_come_back_as_they_were_inserted_and_updated(runtime, versions, copies):
    blanks = [Stored(n, 1, str(n), 0) for n in range(len(versions) * copies)]
    first, second = (
        [replace(blank, **values) for blank, values in zip(blanks, each * copies, strict=True)]
        for each in zip(*versions, strict=True)
    )
    with runtime.database.write() as conn:
        conn.execute(documents.table.delete())
        documents.insert(conn, first)
        assert list(documents.scan(conn)) == first
        documents.update(conn, second)
        assert list(documents.scan(conn)) == second
