"""What each head should learn from each row."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facetry.domain.schema import Category, Facet, Schema
from facetry.learn.arrays import NO, UNKNOWN, YES, Flags, Truths, starts_of
from facetry.learn.fitting.corpus import Corpus
from facetry.learn.heads import Heads

_EXCLUSIVE_DOCUMENTS, _EXCLUSIVE_SHARE = 10, 0.98
_FEWEST_NEGATIVES, _ENOUGH_NEGATIVES = 20, 300


class Target(NamedTuple):
    """Per labelling, except where said."""

    truth: Truths
    """What people decided, within the head's scope."""
    lesson: Truths
    """The same, and a no for what they filed under a rival that excludes this head."""
    open: Flags
    """Within the scope, and without a lesson."""
    representative: Flags
    """Lessons that were not picked for being a yes or a mistake, and so can calibrate."""
    borrows: bool
    """Whether the head has too few negatives, and so presumes some among the open rows."""


class Targets:
    """One cycle's reading of the corpus under the schema."""

    def __init__(self, corpus: Corpus, schema: Schema) -> None:
        self.corpus, self.schema = corpus, schema
        self.labellings = corpus.labellings
        self.sizes = np.bincount(corpus.labelling[corpus.documents], minlength=len(self.labellings))
        """How many documents have each labelling."""
        self.exclusive = {id: self._is_exclusive(facet) for id, facet in schema.facets.items()}
        self.heads = self._heads()

    def of_contest(self, contest: int) -> Iterator[tuple[int, Target]]:
        heads, labellings = self.heads, self.labellings
        scope, exclusive = heads.scopes[contest], heads.exclusive[contest]
        within = np.ones(len(labellings), bool)
        if scope >= 0:
            within = labellings.truth(self.category(scope)) == YES
        taken = np.zeros(len(labellings), bool)
        if exclusive or scope >= 0:
            for head in heads.members(contest):
                taken[labellings.stating(heads.categories[head], YES)] = True
        horizons = labellings.complete(heads.facets[contest])[0]
        for head in heads.members(contest):
            category = self.category(head)
            truth = labellings.truth(category) * within
            lesson = truth - ((truth == UNKNOWN) & taken & within)
            is_open = within & (lesson == UNKNOWN)
            unpicked = taken | (horizons >= category.id)
            negatives = self.sizes[unpicked & (lesson == NO)].sum()
            has_rivals = self.sizes[taken & (lesson == NO)].any()
            # A head that saw far fewer negatives than its neighbours would outscore them.
            unseen = self.sizes[is_open & (horizons > 0)].sum() // 2
            fewest = min(_FEWEST_NEGATIVES, self.sizes[is_open].sum() // 4)
            enough = min(_ENOUGH_NEGATIVES, max(unseen, fewest))
            borrows = bool(not has_rivals and negatives <= enough)
            representative = (lesson != UNKNOWN) & (unpicked | (not borrows)) & (negatives > 0)
            yield head, Target(truth, lesson, is_open, representative, borrows)

    def category(self, head: int) -> Category:
        return self.schema.categories[int(self.heads.categories[head])]

    def _is_exclusive(self, facet: Facet) -> bool:
        if facet.exclusive is not None:
            return facet.exclusive
        horizons, categories = self.labellings.complete(facet.id)
        complete, single = self.sizes[horizons > 0].sum(), self.sizes[categories == 1].sum()
        return bool(complete >= _EXCLUSIVE_DOCUMENTS and single >= _EXCLUSIVE_SHARE * complete)

    def _excludes_rivals(self, category: int) -> bool:
        """In a facet that only looks exclusive, people may start a category that cuts across it."""
        facet, categories = self.schema.facet_of(category), self.schema.categories
        if facet.exclusive or not self.exclusive[facet.id]:
            return self.exclusive[facet.id]
        alone = together = 0
        for number in self.labellings.filed_in.get(category, []):
            filed = (categories.get(id) for id in self.labellings.filed[number] if id != category)
            if any(other and other.facet == facet.id for other in filed):
                together += self.sizes[number]
            else:
                alone += self.sizes[number]
        return alone >= together

    def _heads(self) -> Heads:
        schema, labellings = self.schema, self.labellings
        filed = {c: self.sizes[labellings.filed_in.get(c, [])].sum() for c in schema.categories}
        headed = {
            c for c in filed if filed[c] or (c in schema.suggestible and not schema.implied_no(c))
        }
        contests = defaultdict(list)
        for category in sorted(headed):
            above = schema.implied_yes(category) & headed
            scope = max(above, key=lambda c: (len(schema.ancestors(c)), -c), default=0)
            depth = len(schema.ancestors(scope)) + 1 if scope else 0
            facet = schema.categories[category].facet
            contests[facet, depth, scope, self._excludes_rivals(category)].append(category)
        order = sorted(contests)
        categories = [category for contest in order for category in contests[contest]]
        head_of = {category: head for head, category in enumerate(categories)}
        return Heads(
            np.array(categories, np.int64),
            np.array([self.sizes[labellings.stating(c, YES)].sum() for c in categories], np.int64),
            np.array([filed[category] for category in categories], np.int64),
            starts_of([len(contests[contest]) for contest in order]),
            np.array([facet for facet, *_ in order], np.int64),
            np.array([head_of.get(scope, -1) for _, _, scope, _ in order], np.int64),
            np.array([exclusive for *_, exclusive in order], bool),
        )
