from hypothesis import given
from hypothesis import strategies as st

from facetry.insight.quality.worth import doubt

shares = st.floats(0, 1)


@given(st.lists(shares, max_size=6), st.booleans(), shares)
def test_doubt_lies_between_zero_and_one(confidences, exclusive, filed_share):
    assert 0 <= doubt(confidences, exclusive=exclusive, filed_share=filed_share) <= 1


def test_a_text_without_a_likely_category_is_doubtful_only_where_most_have_one():
    def prefers_the_blank(share):
        blank, torn = (doubt(c, exclusive=False, filed_share=share) for c in ([0.02], [0.7]))
        return blank > torn

    assert prefers_the_blank(1.0) and not prefers_the_blank(0.3)
