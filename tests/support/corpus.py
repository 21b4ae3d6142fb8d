"""Generated news whose right answers are known."""

import random

WORDS = {
    "sport/tennis": "racket serve wimbledon volley baseline deuce umpire backhand tiebreak court",
    "sport/football": "goal striker penalty offside midfield keeper league corner stadium header",
    "politics": "parliament minister election senate ballot coalition treaty cabinet vote party",
    "cooking": "recipe oven flour butter simmer garlic saucepan dough roast seasoning",
    "astronomy": "telescope galaxy orbit nebula comet planet eclipse quasar stellar lunar",
}
FILLER = "the a of today report said after new people week more from with about local during"
TOPICS = ("sport/tennis", "sport/football", "politics", "cooking")
"""Astronomy is kept back, for tests that need a subject which the model does not know."""


def text(topic, seed=0):
    chance = random.Random(f"{topic} {seed}")
    words = chance.choices(WORDS[topic].split(), k=12) + chance.choices(FILLER.split(), k=12)
    return " ".join(chance.sample(words, len(words)))


def news(each=15, topics=TOPICS, *, labelled=True, prefix=""):
    """Documents with ids such as `tennis-3`, labelled in the facet `topic`."""
    return [
        {"id": f"{prefix}{topic.split('/')[-1]}-{n}", "text": text(topic, f"{prefix}{n}")}
        | ({"labels": {"topic": [topic]}} if labelled else {})
        for n in range(each)
        for topic in topics
    ]
