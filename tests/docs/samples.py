"""The files and the collections that the pages' examples speak of, all generated."""

import csv
import io
import json
import random

import xlsxwriter

from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN
from facetry.service.runtime import Runtime
from facetry.service.search.discovery import propose_groups
from facetry.service.settings import Settings
from support.authors import essays, prose
from support.corpus import TOPICS, news, text
from support.desk import Desk

GENRES = {"comedy": "cooking", "history": "politics", "tragedy": "astronomy"}


def install(folder):
    """Trains two collections. Returns the variables that the pages leave to the reader."""
    runtime = Runtime(Settings(folder))
    default, second = Desk(runtime), Desk(runtime, "news")
    europe = {"labels": {"place": "europe"}, "metadata": {"source": "wire"}}
    default.submit(
        *news(70),
        *news(5, labelled=False, prefix="new-"),
        *news(12, ["astronomy"], labelled=False),
        *essays(3),
        *({"text": _play(n), "format": "xml", "labels": {"genre": _genre(n)}} for n in range(9)),
        {"id": "a1", "text": f"A grand slam: {text('sport/tennis')}"} | europe,
    )
    rare = ["sport/racket", "motoring", "law/tax", "economy", "fraud"]
    default.submit(*({"text": path, "labels": {"topic": path}} for path in rare))
    second.submit(*news())
    default.train()
    second.train()
    group = propose_groups(runtime, "default", Filter(unfiled=("topic",)), ADMIN).groups[0]
    runtime.close()
    return {"KEY": group.key}


def write_files(folder):
    files = _articles() | _plays() | _papers() | _vocabularies() | _features()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def _articles():
    rows = [(f"{topic}-{n}", text(topic, n), topic) for topic in TOPICS for n in range(3)]
    return {
        "articles.jsonl": _lines(news(3)),
        "articles.csv": _csv([("id", "text", "Desk"), *rows]),
        "articles.xlsx": _workbook([("id", "text", "topic"), *rows]),
        "new.csv": _csv([("id", "text"), *(row[:2] for row in rows)]),
        "mail/billing/refunds/1.eml": "From: a@example.org\nSubject: Refund\n\nI paid twice.\n",
        **{f"essays/{n}.txt": text(topic) for n, topic in enumerate(TOPICS)},
    }


def _genre(n):
    return list(GENRES)[n % len(GENRES)]


def _play(n):
    acts = (f"<ACT><LINE>{text(GENRES[_genre(n)], f'{n} {act}')}</LINE></ACT>" for act in range(3))
    return f"<PLAY>{''.join(acts)}</PLAY>"


def _plays():
    def labels(numbers):
        label = '<label xmlns="http://marklogic.com/cts"><class name="{}"/></label>'
        return "\n".join(label.format(_genre(n)) for n in numbers)

    parts = {"training": range(10, 19), "held-out": range(19, 25), "new": range(25, 27)}
    return {
        "play.xml": _play(99),
        "labels.xml": labels(parts["training"]),
        "held-out-labels.xml": labels(parts["held-out"]),
        **{f"{part}/{n}.xml": _play(n) for part, numbers in parts.items() for n in numbers},
        **{f"plays/{_genre(n)}/{n}.xml": _play(n) for n in range(37)},
    }


def _papers():
    def chapter(id, author, seed):
        words = prose(author, seed)
        return {"id": id, "text": words, "morph": " ".join(f"L{len(w)}" for w in words.split())}

    books = {"Jeremiah": "Ames", "Ezekiel": "Brook"}
    return {
        **{f"hamilton/{n}.txt": prose("Ames", n, 1000) for n in range(4)},
        **{f"madison/{n}.txt": prose("Brook", n, 1000) for n in range(4)},
        "papers-2-5.txt": prose("Cole", length=4000),
        "disputed.txt": prose("Brook", 99, 1000),
        "train.jsonl": _lines(
            chapter(f"{book}.{n}", author, n) | {"labels": {"book": book}}
            for book, author in books.items()
            for n in range(5)
        ),
        "test.jsonl": _lines(chapter(f"Lam.{n}", "Ames", 10 + n) for n in range(1, 6)),
    }


def _vocabularies():
    def thesaurus(*names):
        concept = '<urn:concept:{}> a skos:Concept; skos:prefLabel "{}"@de .\n'
        prefix = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        return prefix + "".join(concept.format(n, name) for n, name in enumerate(names))

    return {
        "thesaurus.ttl": thesaurus("Handel", "Steuer"),
        "thesaurus-v2.ttl": thesaurus("Handel", "Steuern", "Zoll"),
    }


def _features():
    chance = random.Random(0)

    def points(count):
        return [[round(chance.gauss(0, 1), 3) for _ in range(3)] for _ in range(count)]

    def libsvm(count):
        return "".join(f"{int(x + y > z)} 1:{x} 2:{y} 3:{z}\n" for x, y, z in points(count))

    def arff(count, known=True):
        header = ["@relation 'Music: -C 2'", "@attribute calm {0,1}", "@attribute sad {0,1}"]
        header += [*(f"@attribute {name} numeric" for name in "xyz"), "@data"]
        rows = [
            (*((int(x > 0), int(x + y > 0)) if known else "??"), x, y, z)
            for x, y, z in points(count)
        ]
        return "\n".join(header) + "\n" + _csv(rows)

    return {
        "train.txt": libsvm(40),
        "test.txt": libsvm(20),
        "Music.arff": arff(500),
        "Music-train.arff": arff(60),
        "Music-test.arff": arff(20),
        "unlabelled.arff": arff(20, known=False),
    }


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def _csv(rows):
    csv.writer(written := io.StringIO()).writerows(rows)
    return written.getvalue()


def _workbook(rows):
    with xlsxwriter.Workbook(written := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for n, row in enumerate(rows):
            sheet.write_row(n, 0, row)
    return written.getvalue()
