"""The categories' names as features to look for in a text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from facetry.domain.content import Content
from facetry.learn.arrays import Flags, Floats, Indices, Ints, owners
from facetry.learn.vocabulary import Vocabulary
from facetry.text.terms import BLOCK_MASK, Block, count_terms

ROUGH, EXACT, EARLY = range(3)
"""The ways in which a part of a name is found: by prefix, whole, and among the first words."""
_WAYS = {
    Block.PREFIX: ROUGH,
    Block.CHARACTER: ROUGH,
    Block.WORD: EXACT,
    Block.CHARACTER_PAIR: EXACT,
    Block.LEAD: EARLY,
}


class Names(Struct, frozen=True, dict=True):
    """A text with `features[n]` holds `shares[n]` of the name `names[n]`, found in `ways[n]`."""

    features: Indices
    names: Ints
    ways: Ints
    shares: Floats
    heads: Ints
    """The head of each name."""
    rarity: Floats
    """Of each name, from 0 to 1."""
    vocabulary_size: int

    @classmethod
    def of(cls, names_by_head: Sequence[Sequence[str]], vocabulary: Vocabulary) -> "Names":
        heads = np.repeat(np.arange(len(names_by_head)), [len(names) for names in names_by_head])
        counted = count_terms([Content(name) for names in names_by_head for name in names])
        ways = np.array([_WAYS.get(block, -1) for block in Block])[counted.hashes & BLOCK_MASK]
        names, features = (
            owners(counted.starts)[ways >= 0],
            vocabulary.find(counted.hashes)[ways >= 0],
        )
        ways = ways[ways >= 0]
        idf = np.append(vocabulary.idf, vocabulary.rarest)[features]
        shares = idf / np.bincount(3 * names + ways, idf)[3 * names + ways]
        rarity = np.bincount(names, idf * shares * (ways == ROUGH), len(heads)) / vocabulary.rarest
        kept = np.argsort(features, kind="stable")[np.count_nonzero(features < 0) :]
        return cls(
            features[kept].astype(np.uint32),
            names[kept],
            ways[kept],
            shares[kept].astype(np.float32),
            heads,
            rarity.astype(np.float32),
            len(vocabulary),
        )

    @cached_property
    def index(self) -> tuple[Flags, Indices, Ints, Ints, Floats, Ints, Floats]:
        """For the compiled loop, led by whether each feature is part of any name."""
        in_a_name = np.zeros(self.vocabulary_size, bool)
        in_a_name[self.features] = True
        return in_a_name, self.features, self.names, self.ways, self.shares, self.heads, self.rarity
