"""The style profile: who wrote a text shows in how often it uses the commonest words."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from facetry.learn.arrays import Ints, owners
from facetry.text.terms import BLOCK_MASK, Block, Hashes, TermCounts

Table = NDArray[np.float64]

_WORDS, _LAYERS = (Block.WORD, Block.CHARACTER), (Block.LAYER,)


class Markers(Struct, frozen=True):
    """Feature n is the term `hashes[n]`: its rate per word of a text, as a z-score."""

    hashes: Hashes
    means: Table
    deviations: Table

    @classmethod
    def of(cls, counted: TermCounts, most: int) -> "Markers":
        """The `most` commonest words of these texts, and as many of their layers' tokens."""
        hashes = np.sort(np.concatenate([_commonest(counted, b, most) for b in (_WORDS, _LAYERS)]))
        rates = np.ma.masked_invalid(_rates(hashes, counted))
        deviations = np.ma.masked_less(rates.std(axis=0), 1e-12)
        return cls(hashes, rates.mean(axis=0).filled(0), deviations.filled(1))

    def __len__(self) -> int:
        return len(self.hashes)

    def find(self, hashes: Hashes) -> Ints:
        """The feature of each term, or -1."""
        return _find(self.hashes, hashes)

    def vectors(self, counted: TermCounts) -> Table:
        """(texts, features). A text that brings no layers is taken to be average in them."""
        return np.nan_to_num((_rates(self.hashes, counted) - self.means) / self.deviations)


def lengths(counted: TermCounts) -> Table:
    """Of each text, in words."""
    words = counted.counts * _within(counted.hashes, _WORDS)
    return np.bincount(owners(counted.starts), words, len(counted.starts) - 1).astype(np.float64)


def reliance(counted: TermCounts, usual_length: float) -> Table:
    """From 0 to 1, for each text. Chance sways a short one's rates by the root of its shortness."""
    return np.sqrt(np.minimum((lengths(counted) + 1) / (usual_length + 1), 1))


def _within(hashes: Hashes, blocks: Sequence[Block]) -> NDArray[np.bool_]:
    return np.isin(np.arange(BLOCK_MASK + 1), blocks).take(hashes & BLOCK_MASK)


def _commonest(counted: TermCounts, blocks: Sequence[Block], most: int) -> Hashes:
    kept = _within(counted.hashes, blocks)
    distinct, places = np.unique(counted.hashes[kept], return_inverse=True)
    totals = np.bincount(places, counted.counts[kept], len(distinct))
    return distinct[np.argsort(-totals, kind="stable")[:most]]


def _find(known: Hashes, hashes: Hashes) -> Ints:
    places = known.searchsorted(hashes)
    return np.where(np.append(known, np.uint64(0))[places] == hashes, places, -1)


def _rates(hashes: Hashes, counted: TermCounts) -> Table:
    """NaN where a text has no words, or no layers, to count."""
    size, texts = len(counted.starts) - 1, owners(counted.starts)
    counts = np.zeros((size, len(hashes)))
    totals = []
    for blocks in _WORDS, _LAYERS:
        kept = _within(counted.hashes, blocks)
        own, times, found = texts[kept], counted.counts[kept], _find(hashes, counted.hashes[kept])
        counts[own[found >= 0], found[found >= 0]] = times[found >= 0]
        totals.append(np.bincount(own, times, size)[:, None])
    words, tokens = totals
    brought = np.where(_within(hashes, _LAYERS), tokens, words) > 0
    rates = np.full(counts.shape, np.nan)
    np.divide(counts, np.where(words > 0, words, tokens), out=rates, where=brought)
    return rates
