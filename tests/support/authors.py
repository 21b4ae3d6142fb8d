"""Generated authors, who differ only in how often they use some small words."""

import random

COMMON = "the of and to in a that it is for with as on by at from this or be not"
HABITS = {
    "Ames": "upon there while kind every",
    "Brook": "whilst also hence both few",
    "Cole": "though very nor yet much",
}
SUBJECTS = "river bank trade law army court money ship land peace tax state"


def prose(author, seed=0, length=300):
    chance = random.Random(f"{author} {seed}")
    words = [*COMMON.split(), *HABITS[author].split(), *chance.sample(SUBJECTS.split(), 4)]
    return " ".join(chance.choices(words, k=length))


def essays(each=8, authors=tuple(HABITS)):
    """Documents with ids such as `Ames-3`, labelled in the facet `author`."""
    return [
        {"id": f"{author}-{n}", "text": prose(author, n), "labels": {"author": [author]}}
        for n in range(each)
        for author in authors
    ]
