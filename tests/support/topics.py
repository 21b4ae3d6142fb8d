"""Generated texts on made-up topics, and a learner that is driven by paths, without a store."""

import random
import string

from msgspec.structs import replace

from facetry.domain.content import Content
from facetry.domain.decisions import UNDECIDED, Decisions
from facetry.domain.drafts import Draft
from facetry.domain.schema import Facet, Schema
from facetry.learn.learner import Example, Learner


def vocabulary(topic, size):
    chance = random.Random(topic)
    return ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(size)]


def texts(topics, count, seed=0, size=30):
    """Half of each text is common words, and the rest is shared among its topics' own."""
    chance = random.Random(f"{topics} {seed}")
    own = [word for topic in topics.split() for word in vocabulary(topic, size)]
    common = vocabulary("common", 60)
    mixed = (chance.choices(common, k=16) + chance.choices(own, k=16) for _ in range(count))
    return [" ".join(chance.sample(words, len(words))) for words in mixed]


class Pupil:
    """One facet, its documents, and the model learned from them."""

    def __init__(self, **settings):
        self.schema = Schema([Facet(1, "topic", **settings)])
        self.examples, self.learner, self.model = {}, Learner(), None

    def id(self, path):
        draft = Draft(self.schema)
        category = draft.category(self.schema.facets[1], path)
        self.schema = draft.schema()
        return category

    def edit(self, path, **changes):
        node = self.id(path) if path else 1
        self.schema = self.schema.changed([replace(self.schema.nodes[node], **changes)])

    def decisions(self, paths, *, complete=True, rejected=()):
        if paths is None:
            return UNDECIDED
        filed, no = frozenset(map(self.id, paths)), frozenset(map(self.id, rejected))
        yes = filed.union(*map(self.schema.ancestors, filed))
        below = frozenset().union(*map(self.schema.descendants, filed)) - yes
        return Decisions(filed, yes, no, below, ((1, self.schema.last_id),) if complete else ())

    def add(self, documents, paths=None, **how):
        keys = range(len(self.examples), len(self.examples) + len(documents))
        for key, text in zip(keys, documents, strict=True):
            content = Content(text) if isinstance(text, str) else text
            self.examples[key] = Example(key, content, self.decisions(paths, **how))
        return list(keys)

    def add_topics(self, counts):
        """Completely labelled texts, each on the topic that is the last name in its path."""
        for path in counts:
            self.id(path)
        return {p: self.add(texts(p.split("/")[-1], n), [p]) for p, n in counts.items()}

    def relabel(self, keys, paths, **how):
        for key in keys:
            self.examples[key].decisions = self.decisions(paths, **how)
        return self.update([Example(key, None, self.examples[key].decisions) for key in keys])

    def fit(self):
        self.model = self.learner.fit(self.schema, self.examples.values())
        return self

    def update(self, changed=(), removed=()):
        self.model = self.learner.update(self.schema, changed, removed)
        return self

    def answers(self, documents, decisions=None, top=0):
        contents = [Content(text) if isinstance(text, str) else text for text in documents]
        each = decisions and [decisions] * len(contents)
        return self.model.choose(self.model.score(contents), self.schema, each, top)

    def suggest(self, documents, decisions=None):
        answers = self.answers(documents, decisions)
        return [[self.schema.paths[id] for id, _ in answer.suggestions] for answer in answers]

    def share(self, topics, path, decisions=None, **how):
        """The share of unseen texts on these topics that get this suggestion."""
        found = self.suggest(texts(topics, 40, seed=1, **how), decisions)
        return sum(path in paths for paths in found) / len(found)
