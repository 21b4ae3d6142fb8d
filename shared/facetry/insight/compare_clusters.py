"""Agglomerative clustering by average linkage. SciPy's would not break ties by input order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Merge(NamedTuple):
    """Members are in the order of a dendrogram's leaves, which starts with the earliest one."""

    left: list[int]
    right: list[int]
    distance: float


def average_linkage(distances: NDArray[np.float64]) -> Iterator[Merge]:
    """Every merge, the closest first; of equals, the one with the earliest documents.

    Overwrites `distances`. An average is never below both of its parts, so a row's last known
    minimum stays a lower bound and is looked up again only when it is the lowest of all.
    """
    size = len(distances)
    distances.round(12, out=distances)  # or rounding errors would decide the ties
    members = {document: [document] for document in range(size)}
    bounds = np.zeros(size - 1)
    while len(members) > 1:
        first = int(bounds.argmin())
        second = first + 1 + int(distances[first, first + 1 :].argmin())
        distance = float(distances[first, second])
        if distance > bounds[first]:
            bounds[first] = distance
            continue
        left, right = members[first], members.pop(second)
        members[first] = left + right
        total = len(left) * distances[first] + len(right) * distances[second]
        distances[first] = distances[:, first] = (total / len(members[first])).round(12)
        distances[second] = distances[:, second] = bounds[second : second + 1] = np.inf
        yield Merge(left, right, distance)


def clusters_after(merges: Sequence[Merge], size: int) -> list[list[int]]:
    members = {document: [document] for document in range(size)}
    for left, right, _ in merges:
        members[left[0]] += members.pop(right[0])
    return list(members.values())
