"""Documents that come and go."""

from benchmarks.everything.feature import Feature
from benchmarks.everything.inputs import BATCH
from facetry.domain.documents import parse_document
from facetry.domain.people import ADMIN
from facetry.formats.documents import read_documents
from facetry.service import intake
from facetry.service.exchange import importing


def submit(b, documents):
    intake.submit(*b.at, list(map(parse_document, documents)), ADMIN)


def import_file(b, file):
    importing.import_records(*b.at, read_documents([file]), ADMIN)


def _import(format):
    return Feature(
        f"import n/10 from {format}",
        each_database=format == "jsonl",
        library=lambda b: import_file(b.on(), b.inputs.files[format]),
        command=lambda b: b.on().command("import", b.inputs.files[format]),
        http=lambda b: b.on().post("import", file=b.inputs.files[format]),
        web=lambda b: b.on().form("upload", file=b.inputs.files[format]),
    )


FEATURES = [
    Feature("import again", library=lambda b: import_file(b, b.inputs.corpus)),
    *map(_import, ("jsonl", "csv", "xlsx")),
    Feature(
        "delete one",
        library=lambda b: intake.delete(*b.at, [b.unlabelled()], ADMIN),
        command=lambda b: b.command("delete", b.unlabelled()),
        http=lambda b: b.request("DELETE", f"documents/{b.unlabelled()}"),
        stream=lambda b: b.stream.delete(b.unlabelled()),
        web=lambda b: b.form("delete-document", id=b.unlabelled()),
    ),
    Feature(
        "submit one",
        library=lambda b: submit(b, b.batch(1)),
        http=lambda b: b.post("documents", b.batch(1)),
        stream=lambda b: b.stream.submit(b.batch(1)),
        celery=lambda b: b.task("submit", b.batch(1)),
        web=lambda b: b.form("contribute", title=b.new_name(), text=b.text),
    ),
    Feature(
        f"submit {BATCH}",
        library=lambda b: submit(b, b.batch()),
        http=lambda b: b.post("documents", b.batch()),
        stream=lambda b: b.stream.submit(b.batch()),
        celery=lambda b: b.task("submit", b.batch()),
    ),
    Feature(
        f"submit {BATCH}, not waiting", http=lambda b: b.post("documents", b.batch(), wait=False)
    ),
    Feature(
        "Annif: learn one",
        http=lambda b: b.post(
            "/v1/projects/default.topic/learn", [{"text": b.text, "subjects": []}]
        ),
    ),
]
