"""Suggestions that store nothing, and what is stored."""

import io

from benchmarks.everything.feature import Feature
from benchmarks.everything.inputs import BATCH
from facetry.domain.documents import parse_document
from facetry.formats.documents import read_documents
from facetry.formats.exports import write_documents, write_results
from facetry.service import intake, reading
from facetry.service.exchange import importing
from facetry.service.status import status

_ANNIF = "/v1/projects/default.topic"


def suggest(b, documents):
    intake.suggest(*b.at, list(map(parse_document, documents)))


def _for_a_file(format):
    def library(b):
        answered = importing.suggest_records(*b.at, read_documents([b.inputs.files[format]]))
        write_results(answered, io.BytesIO(), format)

    return Feature(
        f"suggest for n/10, {format} in and out",
        each_database=False,
        library=library,
        command=lambda b: b.command(f"suggest --output answers.{format}", b.inputs.files[format]),
        http=lambda b: b.post("suggest/file", file=b.inputs.files[format], output=format),
    )


def _export(format, **how):
    return Feature(
        f"export as {format}",
        library=lambda b: write_documents(reading.export(*b.at), io.BytesIO(), format),
        command=lambda b: b.command(f"export --output all.{format}"),
        http=lambda b: b.get("export", format=format),
        **how,
    )


FEATURES = [
    Feature("help", each_database=False, command=lambda b: b.site.run("--help")),
    Feature(
        "status",
        library=lambda b: status(*b.at),
        command=lambda b: b.command("status"),
        http=lambda b: b.get("status"),
        web=lambda b: b.page("pulse"),
    ),
    Feature(
        "suggest one",
        library=lambda b: suggest(b, b.batch(1)),
        command=lambda b: b.command("suggest --text", b.text),
        http=lambda b: b.post("suggest", b.batch(1)),
        stream=lambda b: b.stream.suggest(b.batch(1)),
        web=lambda b: b.form("suggest", text=b.text),
    ),
    Feature(
        f"suggest {BATCH}",
        library=lambda b: suggest(b, b.batch()),
        http=lambda b: b.post("suggest", b.batch()),
        stream=lambda b: b.stream.suggest(b.batch()),
    ),
    Feature(
        "suggest for one text of n words",
        each_database=False,
        library=lambda b: suggest(b, [{"text": b.inputs.long_text}]),
        http=lambda b: b.post("suggest", {"text": b.inputs.long_text}),
        stream=lambda b: b.stream.suggest(b.inputs.long_text),
        web=lambda b: b.form("suggest", text=b.inputs.long_text),
    ),
    *map(_for_a_file, ("jsonl", "csv", "xlsx")),
    Feature(
        "Annif: list projects",
        command=lambda b: b.command("annif list"),
        http=lambda b: b.get("/v1/projects"),
    ),
    Feature(
        "Annif: suggest one",
        http=lambda b: b.request("POST", f"{_ANNIF}/suggest", data={"text": b.text}),
    ),
    Feature(
        "Annif: suggest 32",
        http=lambda b: b.post(
            f"{_ANNIF}/suggest-batch", {"documents": [{"text": t} for t in b.inputs.batch[:32]]}
        ),
    ),
    Feature(
        "read a document",
        library=lambda b: reading.get_document(*b.at, "7"),
        http=lambda b: b.get("documents/7"),
        web=lambda b: b.page("document", id="7"),
    ),
    _export("jsonl"),
    _export("csv", each_database=False),
]
