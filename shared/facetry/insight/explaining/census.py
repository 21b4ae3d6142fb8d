"""The exemplars in one model's features: means and counts over any of them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from facetry.insight.explaining.evidence import Space, Values, is_piece
from facetry.insight.explaining.exemplars import Exemplars, Shelf
from facetry.learn.arrays import Flags
from facetry.learn.counts import count_matrix


class _Table:
    """A matrix of (a shelf's rows, features), with its column sums."""

    def __init__(self, rows: range, matrix: csr_array) -> None:
        self.rows, self.matrix, self._totals = rows, matrix, _column_sums(matrix)

    def sums(self, among: Flags) -> Values:
        """`among` has a flag for each row of every shelf."""
        own = among[self.rows.start : self.rows.stop]
        if 2 * own.sum() <= len(own):
            return _column_sums(self.matrix[np.flatnonzero(own)])
        sums = self._totals - _column_sums(self.matrix[np.flatnonzero(~own)])
        # Rounding must not leave a trace of a feature that these rows lack.
        sums[np.abs(sums) < 1e-9] = 0
        return sums


class _Tables(NamedTuple):
    shelf: Shelf
    vectors: _Table
    counts: _Table
    """Of whole terms, and not of their pieces."""


class Census:
    """`earlier` is that of the exemplars which these grew from, and spares most of the work."""

    def __init__(self, exemplars: Exemplars, space: Space, earlier: "Census | None" = None) -> None:
        self.exemplars, self.space, self.is_whole = exemplars, space, ~is_piece(space.hashes)
        self._tables: list[_Tables] = [
            (earlier and earlier._reusable(shelf, space)) or self._tabulated(shelf)
            for shelf in exemplars.shelves
        ]
        self._credit = self._shares_of_pieces()

    def means(self, among: Flags) -> Values:
        """Each feature's mean value in these exemplars."""
        return self._sums((each.vectors for each in self._tables), among) / max(among.sum(), 1)

    def counts(self, among: Flags) -> Values:
        return self._sums((each.counts for each in self._tables), among)

    def credited(self, amounts: Values) -> Values:
        """With the amount of each piece shared among its words, by how often they are used."""
        credited: Values = amounts * self.is_whole + self._credit @ amounts
        return credited

    def first_holders(self, terms: list[int]) -> dict[int, list[int]]:
        """By row, those of these features that it is the first to have."""
        wanted, holders = np.zeros(len(self.space) + 1, bool), defaultdict(list)
        wanted[self.space.find(np.array(terms, np.uint64))] = True
        for table in (each.counts for each in self._tables):
            places = np.flatnonzero(wanted[table.matrix.indices])
            rows = table.rows.start + table.matrix.indptr.searchsorted(places, "right") - 1
            current = self.exemplars.is_current[rows]
            features, first = np.unique(table.matrix.indices[places[current]], return_index=True)
            held, wanted[features] = self.space.hashes[features].tolist(), False
            for row, term in zip(rows[current][first].tolist(), held, strict=True):
                holders[row].append(term)
        return holders

    def _tabulated(self, shelf: Shelf) -> _Tables:
        rows, counted, encoded = shelf
        found = self.space.find(counted.hashes)
        found[np.append(~self.is_whole, False)[found]] = -1
        counts = count_matrix(counted, found, len(self.space))
        vectors = self.space.vectors(counted, encoded)
        return _Tables(shelf, _Table(rows, vectors), _Table(rows, counts))

    def _reusable(self, shelf: Shelf, later: Space) -> _Tables | None:
        """A later model changes a shelf's vectors only by a full fit, or by learning its terms."""
        tables, size = next((t for t in self._tables if t.shelf is shelf), None), len(self.space)
        if tables is None or not later.extends(self.space):
            return None
        has_new_terms = len(later) > size and (later.find(shelf.counted.hashes) >= size).any()
        return None if has_new_terms else tables

    def _sums(self, tables: Iterable[_Table], among: Flags) -> Values:
        """A table that is older than the space lacks its last features."""
        sums = np.zeros(len(self.space))
        for table in tables:
            sums[: table.matrix.shape[1]] += table.sums(among)
        return sums

    def _shares_of_pieces(self) -> coo_array:
        """(words, pieces)."""
        lexicon, size = self.exemplars.lexicon, len(self.space)
        pieces, wholes = self.space.find(lexicon.pieces), self.space.find(lexicon.wholes)
        uses = np.append(self.counts(self.exemplars.is_current), 0)[wholes] * (pieces >= 0)
        pieces, wholes, uses = pieces[uses > 0], wholes[uses > 0], uses[uses > 0]
        shares = uses / np.bincount(pieces, uses, size)[pieces]
        return coo_array((shares, (wholes, pieces)), (size, size))


def _column_sums(matrix: csr_array) -> Values:
    sums: Values = matrix.T @ np.ones(matrix.shape[0])
    return sums
