"""Which categories get a classifier of their own, a head, and which heads compete.

A category has a head if documents are filed directly under it, or if nothing is below it. Other
parents take their confidence from their children. Heads below another head form a contest of
their own, learned only from that head's documents.
"""

from functools import cached_property

import numpy as np
from msgspec import Struct

from facetry.learn.arrays import Flags, Ints, owners


class Heads(Struct, frozen=True, dict=True):
    """Contest n holds the heads from `starts[n]` to `starts[n + 1]`, and follows its scope's."""

    categories: Ints
    examples: Ints
    """How many documents belong to each head's category."""
    filed: Ints
    """How many of them are filed directly under it."""
    starts: Ints
    facets: Ints
    scopes: Ints
    """For each contest, the head that it divides, or -1 at the top of a facet."""
    exclusive: Flags

    def __len__(self) -> int:
        return len(self.categories)

    @cached_property
    def contests(self) -> Ints:
        """The contest of each head."""
        return owners(self.starts)

    @cached_property
    def of_category(self) -> dict[int, int]:
        return {category: head for head, category in enumerate(self.categories.tolist())}

    @cached_property
    def log_examples(self) -> np.ndarray[tuple[int], np.dtype[np.float32]]:
        return np.log1p(self.examples, dtype=np.float32)

    def members(self, contest: int) -> range:
        return range(self.starts[contest], self.starts[contest + 1])
