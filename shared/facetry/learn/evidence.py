"""Each document's shortlist of heads, and what speaks for each of them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from facetry.learn.arrays import Flags, Floats, Indices, Ints
from facetry.learn.heads import Heads
from facetry.learn.names import EARLY, EXACT, ROUGH, Names
from facetry.learn.prefetching import ahead, prefetch
from facetry.learn.vocabulary import Rows

FLOOR = -1.0
"""The score of a text that says nothing. Lower scores count as this."""
_PROMISING = -0.88
_FEWEST, _MOST, _MOST_NAMED = 3, 24, 8
_FOUND = 0.99
_STRENGTH = 3  # follows the ways of finding a name

COLUMNS = (
    "constant",
    "score",
    "score above zero",
    "lead over the next",
    "gap to the best",
    "log rank",
    "log examples",
    "name: share found",
    "name: found",
    "name: found whole",
    "name: found early",
    "name: how often",
    "name: how rare",
    "name: how reliable",
)
SCORE, LEAD, LOG_RANK, NAME_FOUND, NAME_RELIABLE = 1, 3, 5, 8, 13
_WIDTH = len(COLUMNS)


class Shortlists(NamedTuple):
    """Document n has the entries from `starts[n]` to `starts[n + 1]`, by contest, best first."""

    starts: Ints
    heads: Ints
    evidence: Floats
    """(entries, COLUMNS)"""


def shortlists(
    scores: Floats, rows: Rows, heads: Heads, names: Names, reliability: Floats, depth: int = 0
) -> Shortlists:
    """The promising and the named heads of each contest, and at least `depth` of them.

    A contest below a head is held only where that head is on the shortlist.
    """
    contests = heads.starts, heads.scopes, heads.log_examples, reliability
    return Shortlists(*_shortlist(*(scores, *rows, *contests, *names.index, depth)))


@njit(cache=True, nogil=True)
def _shortlist(
    scores: Floats,
    starts: Ints,
    features: Indices,
    values: Floats,
    contests: Ints,
    scopes: Ints,
    log_examples: Floats,
    reliability: Floats,
    in_a_name: Flags,
    name_features: Indices,
    names: Ints,
    ways: Ints,
    shares: Floats,
    name_heads: Ints,
    rarity: Floats,
    depth: int,
) -> tuple[Ints, Ints, Floats]:
    documents, count = scores.shape
    fewest, most = max(_FEWEST, depth), max(_MOST, depth)
    room = documents * min(count, len(scopes) * (most + _MOST_NAMED))
    ends = np.zeros(documents + 1, np.int64)
    listed, evidence = np.empty(room, np.int64), np.empty((room, _WIDTH), np.float32)
    # One name more than there are stands for none, and is never found.
    nameless = len(name_heads)
    found = np.zeros((nameless + 1, 4), np.float32)
    touched, best_name = np.empty(len(names), np.int64), np.empty(count, np.int64)
    listed_for = np.zeros(count, np.int64)
    for head in range(count):
        best_name[head] = nameless

    def find_names(document: int) -> int:
        """Returns how many entries of `touched` it has filled."""
        touches = 0
        for at in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            prefetch(in_a_name, ahead(features, at))
            if in_a_name[features[at]]:
                part = _first_place(name_features, features[at])
                while part < len(names) and name_features[part] == features[at]:
                    name = touched[touches] = names[part]
                    found[name, ways[part]] += shares[part]
                    found[name, _STRENGTH] += shares[part] * values[at] * (ways[part] == ROUGH)
                    touches, part = touches + 1, part + 1
        for name in touched[:touches]:
            best = best_name[name_heads[name]]
            if found[name, ROUGH] + found[name, EXACT] > found[best, ROUGH] + found[best, EXACT]:
                best_name[name_heads[name]] = name
        return touches

    def list_promising(own: Floats, contest: int, first: int) -> int:
        """Best first. Returns the end of the list, as `list_named` does."""
        end, bar = first, -np.inf
        for head in range(contests[contest], contests[contest + 1]):
            if own[head] > bar:
                size = end - first
                if size < fewest or (
                    size < most and own[listed[end - 1]] > _PROMISING and own[head] > _PROMISING
                ):
                    end += 1
                place = end - 1
                while place > first and own[listed[place - 1]] < own[head]:
                    listed[place] = listed[place - 1]
                    place -= 1
                listed[place] = head
                if end - first >= fewest:
                    bar = own[listed[end - 1]]
                    bar = bar if end - first == most else min(bar, _PROMISING)
        return end

    def list_named(document: int, contest: int, touches: int, first: int) -> int:
        end = first
        for name in touched[:touches]:
            head = name_heads[name]
            competes = contests[contest] <= head < contests[contest + 1]
            is_new = listed_for[head] != document + 1 and end - first < _MOST_NAMED
            if competes and is_new and found[name, ROUGH] > _FOUND:
                listed[end], listed_for[head] = head, document + 1
                end += 1
        return end

    def describe(own: Floats, first: int, first_named: int, end: int) -> None:
        top = max(own[listed[first]], FLOOR)
        second = max(own[listed[first + 1]], FLOOR) if first_named > first + 1 else FLOOR
        for entry in range(first, end):
            head = listed[entry]
            score, name = max(own[head], FLOOR), best_name[head]
            rank = entry - first if score > _PROMISING else min(entry - first, _FEWEST)
            is_found = found[name, ROUGH] > _FOUND
            evidence[entry, 0] = 1
            evidence[entry, SCORE] = score
            evidence[entry, 2] = max(score, 0)
            evidence[entry, LEAD] = max(score - second, 0)
            evidence[entry, 4] = score - top
            evidence[entry, LOG_RANK] = np.log(np.float32(1 + rank))
            evidence[entry, 6] = log_examples[head]
            evidence[entry, 7] = found[name, ROUGH]
            evidence[entry, NAME_FOUND] = is_found
            evidence[entry, 9] = found[name, EXACT] > _FOUND
            evidence[entry, 10] = found[name, EARLY]
            evidence[entry, 11] = np.sqrt(found[name, _STRENGTH])
            evidence[entry, 12] = rarity[name] if is_found else 0
            evidence[entry, NAME_RELIABLE] = reliability[head] if is_found else 0

    for document in range(documents):
        ends[document + 1] = ends[document]
        own = scores[document]
        if np.isnan(own[0]):
            continue
        touches = find_names(document)
        for contest in range(len(scopes)):
            if scopes[contest] < 0 or listed_for[scopes[contest]] == document + 1:
                first = ends[document + 1]
                first_named = list_promising(own, contest, first)
                for head in listed[first:first_named]:
                    listed_for[head] = document + 1
                ends[document + 1] = list_named(document, contest, touches, first_named)
                describe(own, first, first_named, ends[document + 1])
        for name in touched[:touches]:
            best_name[name_heads[name]] = nameless
            for way in range(4):
                found[name, way] = 0
    return ends, listed[: ends[documents]], evidence[: ends[documents]]


@njit(inline="always")
def _first_place(ordered: Indices, item: np.uint32) -> int:
    place, beyond = 0, len(ordered)
    while place < beyond:
        middle = (place + beyond) // 2
        place, beyond = (middle + 1, beyond) if ordered[middle] < item else (place, middle)
    return place
