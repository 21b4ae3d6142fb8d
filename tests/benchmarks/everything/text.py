"""Generated documents whose words follow Zipf's law, so the vocabulary grows with their number."""

from functools import cache
from itertools import product

import numpy as np

TOPICS = [f"field{field}/subject{subject}" for field in range(8) for subject in range(5)]
PLACES = [f"place{place}" for place in range(12)]

_SYLLABLES = [a + b for a, b in product("bdfgklmnprstvz", "aeiou")]
_WORDS_OF_A_CATEGORY = 400


@cache
def word(rank):
    """Common words are short."""
    higher, last = divmod(rank, len(_SYLLABLES))
    return (word(higher) if higher else "") + _SYLLABLES[last]


def documents(count, prefix="", labelled_share=0.0):
    """About 100 words each, with one or two topics and a place. One in fifty is a near-copy."""
    chance = np.random.default_rng(list(f"seed {prefix}".encode()))
    text, labels = "", {}
    for n in range(count):
        text, labels = (f"{text} again", labels) if n % 50 == 49 else _article(chance)
        document = {"id": f"{prefix}{n}", "text": text, "metadata": {"year": 2000 + n % 20}}
        yield document | ({"labels": labels} if chance.random() < labelled_share else {})


def _article(chance):
    topics = {_skewed(chance, len(TOPICS)) for _ in range(1 + (chance.random() < 0.2))}
    place = _skewed(chance, len(PLACES))
    length = int(chance.lognormal(4.2, 0.6)) + 10
    ranks = [chance.zipf(1.25, length) % 1_000_000]
    for category in (*topics, len(TOPICS) + place):
        # Neighbouring categories share half of their words.
        own = chance.zipf(1.2, length // 10) * 37 % _WORDS_OF_A_CATEGORY
        ranks.append(500 + category * _WORDS_OF_A_CATEGORY // 2 + own)
    text = " ".join(map(word, chance.permutation(np.concatenate(ranks)).tolist()))
    return text, {"topic": [TOPICS[topic] for topic in sorted(topics)], "place": [PLACES[place]]}


def _skewed(chance, count):
    return int(count * chance.random() ** 2)
