import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from facetry.domain.errors import BadInput, TooLarge
from facetry.insight.compare import MAX_DOCUMENTS, CompareOptions, compare, stems
from facetry.insight.compare_clusters import average_linkage


def compared(*texts, **options):
    return compare([str(n) for n in range(len(texts))], texts, CompareOptions(**options))


def cosines_by_definition(texts, length, idf):
    split = [text.split() for text in texts]
    bags = [Counter(tuple(w[i : i + length]) for i in range(len(w) - length + 1)) for w in split]
    frequency = Counter(term for bag in bags for term in bag)
    weight = {term: math.log(len(bags) / n) if idf else 1 for term, n in frequency.items()}
    vectors = np.array([[bag[term] * weight[term] for term in weight] for bag in bags])

    def cosine(a, b):
        if lengths := np.linalg.norm(vectors[a]) * np.linalg.norm(vectors[b]):
            return vectors[a] @ vectors[b] / lengths
        return a == b or (bool(bags[a]) and bags[a] == bags[b])

    return [[cosine(a, b) for b in range(len(bags))] for a in range(len(bags))]


@given(
    st.lists(st.lists(st.sampled_from("abcde"), max_size=6).map(" ".join), min_size=2, max_size=30),
    st.sampled_from([(1, "words"), (2, "pairs"), (3, "triplets")]),
    st.booleans(),
)
def test_similarity_is_the_cosine_of_the_weighted_counts(texts, terms, idf):
    result = compared(*texts, terms=terms[1], idf=idf)
    expected = cosines_by_definition(texts, terms[0], idf)
    np.testing.assert_allclose(result.similarity, expected, atol=1e-9)
    assert len(result.merges) == len(texts) - 2
    assert sorted(result.clusters[0] + result.clusters[1]) == list(range(len(texts)))


def test_a_matrix_of_several_blocks_is_right_and_symmetric():
    random = np.random.default_rng(0)
    texts = [" ".join(map(str, random.zipf(1.5, 12) % 60)) for _ in range(270)]
    similarity = compared(*texts).similarity
    np.testing.assert_allclose(similarity, cosines_by_definition(texts, 1, True), atol=1e-9)
    assert (similarity == similarity.T).all()


def test_pairs_are_formed_after_folding_and_stemming():
    texts = "Walks, talked!", "walking talks"
    assert compared(*texts, terms="pairs", idf=False).similarity[0, 1] == 0
    assert compared(*texts, terms="pairs", idf=False, stem=True).similarity[0, 1] == 1


def test_stems_are_porters_and_never_empty():
    assert stems("Walking ponies generously, it's") == ["walk", "poni", "gener", "it", "s"]


def test_the_merges_are_those_of_scipy_when_nothing_ties():
    distances = pdist(np.random.default_rng(1).random((60, 4)))
    ours = [(m.distance, len(m.left + m.right)) for m in average_linkage(squareform(distances))]
    np.testing.assert_allclose(ours, linkage(distances, "average")[:, 2:])


@given(st.lists(st.integers(0, 2), min_size=10, max_size=10))
def test_ties_go_to_the_earliest_documents(halves):
    table = squareform(halves).tolist()

    def gap(pair):
        between = [table[a][b] for a in pair[0] for b in pair[1]]
        return Fraction(sum(between), len(between))

    groups = [[n] for n in range(5)]
    for left, right, _ in average_linkage(np.array(table) / 2):
        assert (left, right) == min(combinations(groups, 2), key=gap)
        groups[groups.index(left)] = left + right
        groups.remove(right)
    assert len(groups) == 1


@pytest.mark.parametrize(
    ("stop", "clusters"),
    [
        ({}, [[0, 2, 3], [1]]),
        ({"clusters": 1}, [[0, 2, 3, 1]]),
        ({"clusters": 4}, [[0], [1], [2], [3]]),
        ({"threshold": 0}, [[0, 2], [1], [3]]),
        ({"threshold": 0.5}, [[0, 2, 3], [1]]),
        ({"threshold": 1}, [[0, 2, 3, 1]]),
        ({"threshold": 1, "clusters": 3}, [[0, 2], [1], [3]]),
    ],
)
def test_merging_stops_at_a_count_or_a_threshold(stop, clusters):
    assert compared("a b", "x y", "b a", "a c", idf=False, **stop).clusters == clusters


def test_it_warns_of_idf_between_two_documents_and_of_documents_without_terms():
    assert "idf" in compared("a b", "a c").warnings[0]
    assert compared("a b", "a c", idf=False).warnings == []
    (warning,) = compared("a b", "a", "a b", terms="pairs").warnings
    assert warning == "No pairs, so similar to nothing: 1."


def test_limits_give_a_clear_error():
    with pytest.raises(TooLarge, match="time limit"):
        compared("a " * 10_000, "b", time_limit_seconds=1e-9)
    with pytest.raises(TooLarge, match="at most 5,000"):
        compared(*["a"] * (MAX_DOCUMENTS + 1))


@pytest.mark.parametrize(
    ("ids", "options", "cause"),
    [
        ("a", {}, "at least two"),
        ("aa", {}, "the id 'a'"),
        ("ab", {"clusters": 3}, "3 clusters"),
        ("ab", {"clusters": 0}, "`clusters`"),
        ("ab", {"threshold": math.nan}, "`threshold`"),
        ("ab", {"terms": "letters"}, "`terms`"),
    ],
)
def test_an_impossible_request_is_refused(ids, options, cause):
    with pytest.raises(BadInput, match=cause):
        compare(list(ids), ["text"] * len(ids), CompareOptions(**options))
