"""What the model thought of each labelled document while it had not seen it."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from facetry.learn.arrays import Flags, Floats, Ints, Truths

NEGLIGIBLE = 0.005


class HeldOut(Struct, frozen=True, dict=True):
    """Sparse out-of-fold results: one entry for each document and category worth a mention.

    Every yes has an entry. A pair without one is no yes, and its confidence is NEGLIGIBLE. Only
    categories with a head have entries. Below another head, a category is judged among that head's
    documents alone, and its confidence takes the parent as given.
    """

    documents: Ints
    """The key of every labelled document."""
    categories: Ints
    starts: Ints
    """`categories[n]` has the entries from `starts[n]` to `starts[n + 1]`."""
    negatives: Ints
    """For each category, how many documents are a no, with an entry or without."""
    places: np.ndarray[tuple[int], np.dtype[np.int32]]
    """Each entry's document, as its place in `documents`."""
    confidences: Floats
    scores: Floats
    truths: Truths
    """YES, NO or UNKNOWN, as people decided."""
    best: Flags
    """Whether no rival category was likelier for the document."""
    unlabelled: int = 0
    """How many other documents the learner read."""

    @property
    def keys(self) -> Ints:
        return self.documents[self.places]

    def entries(self, category: int) -> slice:
        """Where a category's entries are in `keys` and in the other arrays of entries."""
        number = self._numbers.get(category)
        return slice(0) if number is None else slice(*self.starts[number : number + 2].tolist())

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {category: number for number, category in enumerate(self.categories.tolist())}
