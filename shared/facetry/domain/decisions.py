"""What people have decided about one document, with everything that it implies worked out."""

from msgspec import Struct

from facetry.domain.schema import Category


class Decisions(Struct, frozen=True, cache_hash=True):
    """Ids are those of present categories. The three sets do not overlap.

    A category in none of them is a no if its facet is complete and it is no newer than that
    facet's horizon, and otherwise unknown. That keeps this small in a facet of thousands.
    """

    filed: frozenset[int] = frozenset()
    """The categories that people named: `yes` without the implied ancestors."""
    yes: frozenset[int] = frozenset()
    no: frozenset[int] = frozenset()
    unknown: frozenset[int] = frozenset()
    horizons: tuple[tuple[int, int], ...] = ()
    """For each completely labelled facet: (its id, the last id that existed at the time)."""

    def of(self, category: Category) -> bool | None:
        """Yes, no, or None for unknown."""
        if category.id in self.yes:
            return True
        if category.id in self.no:
            return False
        covered = category.id <= dict(self.horizons).get(category.facet, 0)
        return False if covered and category.id not in self.unknown else None

    def __bool__(self) -> bool:
        return bool(self.yes or self.no or self.horizons)


UNDECIDED = Decisions()
