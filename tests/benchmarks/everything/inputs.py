"""The generated inputs of one size, which the databases share."""

import json
from itertools import count

import numpy as np

from benchmarks.everything.text import documents, word
from facetry.formats.exports import write_documents

BATCH = 500
PATH, RIVAL = "topic/field0/subject0", "topic/field0/subject1"


class Inputs:
    """For a collection of n documents, of which a tenth are labelled."""

    def __init__(self, folder, n):
        self.folder, self.n = folder, n
        stored = list(documents(n, labelled_share=0.1))
        self.corpus = self._lines("corpus.jsonl", stored)
        self.unlabelled = [document["id"] for document in stored if "labels" not in document]
        self.batch = [document["text"] for document in documents(BATCH, "batch-")]
        self.long_text = "\n\n".join(document["text"] for document in stored[: n // 100])

        self.unseen = list(documents(n // 10, "unseen-", labelled_share=1))
        self.files = {format: self._documents(format) for format in ("jsonl", "csv", "xlsx")}
        self.few = self.unseen[: n // 50]
        self.few_file = self._lines("few.jsonl", self.few)
        self.classes = self._lines("classes.jsonl", [{"classes": self._field(d)} for d in self.few])
        self.rivals = {"first": [], "other": []}
        for document in self.few:
            self.rivals["first" if "place0" in document["labels"]["place"] else "other"] += [
                document
            ]
        self.rival_files = [self._lines(f"{name}.jsonl", own) for name, own in self.rivals.items()]
        self.thesaurus = self._write("thesaurus.ttl", _thesaurus(n // 10))
        self.rows = self._write("rows", _libsvm_rows(n // 20))
        self.few_rows = self._write("few-rows", _libsvm_rows(n // 100))
        self.arff = self._write("rows.arff", _arff(n // 50))

    @staticmethod
    def _field(document):
        return [{"name": document["labels"]["topic"][0].partition("/")[0]}]

    def _documents(self, format):
        path = self.folder / f"unseen.{format}"
        with path.open("wb") as file:
            write_documents(self.unseen, file, format)
        return path

    def _lines(self, name, records):
        return self._write(name, map(json.dumps, records))

    def _write(self, name, lines):
        path = self.folder / name
        path.write_text("".join(f"{line}\n" for line in lines))
        return path


def _thesaurus(concepts):
    """SKOS, with ten narrower concepts below each."""
    yield "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
    yield "@prefix : <https://example.org/> ."
    for n in range(concepts):
        names = f'skos:prefLabel "{word(n)} subject"@en; skos:altLabel "{word(n)} studies"@en'
        broader = f"; skos:broader :c{n // 10 - 1}" if n >= 10 else ""
        yield f":c{n} a skos:Concept; {names}{broader} ."


def _points(rows, labels):
    """Twenty numbers a row, and labels that each follow a few of them, with noise."""
    chance = np.random.default_rng(0)
    features = chance.normal(size=(rows, 20)).round(3)
    signal = features[:, :labels] + features[:, 1 : labels + 1] * features[:, 2 : labels + 2]
    return zip((signal + chance.normal(0, 0.5, signal.shape) > 0) * 1, features, strict=True)


def _libsvm_rows(rows):
    for (label,), features in _points(rows, 1):
        yield " ".join([str(label), *map("{}:{}".format, count(1), features)])


def _arff(rows):
    yield "@relation 'rows: -C 6'"
    yield from (f"@attribute label{n} {{0,1}}" for n in range(6))
    yield from (f"@attribute feature{n} numeric" for n in range(20))
    yield "@data"
    yield from (",".join(map(str, [*labels, *features])) for labels, features in _points(rows, 6))
