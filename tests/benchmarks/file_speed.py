"""file_speed.py DATA: how fast files are read and written, in CPU time on one core.

DATA is a folder whose `skos` subfolder holds vocabularies. The documents are generated.
"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import seconds, timed

from facetry.domain.people import ADMIN
from facetry.domain.vocabulary import Edition
from facetry.formats.documents import read_documents
from facetry.formats.exports import write_documents
from facetry.formats.vocabularies import read_vocabulary
from facetry.service.exchange.vocabularies import import_vocabulary
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings

DOCUMENTS = 100_000


def generated(labelled):
    choose = random.Random(0)
    words = [f"w{n}" for n in range(10_000)]
    for number in range(DOCUMENTS):
        document = {"id": str(number), "text": " ".join(choose.choices(words, k=100))}
        yield document | {"labels": {"topic": [f"a/b{number % 50}"]}} if labelled else document


def time_documents(folder, format, labelled):
    documents, path = list(generated(labelled)), folder / f"documents.{format}"
    with path.open("wb") as file:
        writing = seconds(write_documents, documents, file, format)
    read, (reading, _) = timed(lambda: sum(1 for r in read_documents([path]) if r.document))
    assert read == DOCUMENTS
    rates = DOCUMENTS / reading, DOCUMENTS / writing
    print(f"{format}, {labelled=}: read {rates[0]:,.0f}/s, written {rates[1]:,.0f}/s")


def import_file(runtime, path):
    return import_vocabulary(runtime, path.name, Edition("subject", read_vocabulary(path)), ADMIN)


with TemporaryDirectory() as scratch:
    time_documents(Path(scratch), "jsonl", labelled=False)
    for format in ("jsonl", "csv", "xlsx"):
        time_documents(Path(scratch), format, labelled=True)
    runtime = Runtime(Settings(Path(scratch)))
    for path in sorted(Path(sys.argv[1], "skos").iterdir()):
        changes, (taken, _) = timed(import_file, runtime, path)
        print(f"{path.name}: {changes.categories:,} categories, {taken:.2f} s")
