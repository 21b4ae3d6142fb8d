"""What is timed: for each feature, one call through each interface that offers it.

`b` is the bench. The file `unseen` holds a tenth as many documents as the collection, and `few` as
many up to 2,000: comparing takes every pair, so it grows with their square.
"""

import io

from benchmarks.everything.bench import BATCH
from benchmarks.everything.text import word
from facetry import FacetClassifier, cts
from facetry.domain.documents import parse_document
from facetry.domain.edits import Merge
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN
from facetry.domain.verdicts import Verdict
from facetry.formats.documents import ReadOptions, read_documents
from facetry.formats.exports import write_documents
from facetry.insight.compare import CompareOptions, compare
from facetry.service import intake, reading, schedule, verdicts
from facetry.service.collaboration import edits, history, outline, previews
from facetry.service.exchange import importing, libsvm_export
from facetry.service.quality import curve, evaluation, explaining, mistakes, review
from facetry.service.running import backups, operations
from facetry.service.search import browsing, discovery, indexing, similarity, type_ahead
from facetry.service.status import status

PATH, RIVAL = "topic/field0/subject0", "topic/field0/subject1"
MERGE = {"edit": "merge", "path": RIVAL, "into": PATH}
WORD = word(540)


def _records(file):
    return read_documents([file], ReadOptions())


def _parsed(documents):
    return list(map(parse_document, documents))


def _train(b, full=False):
    list(schedule.train(*b.at, full=full))


def _judge(b):
    verdicts.judge(*b.at, [Verdict(**b.verdict())], ADMIN)


def _labelled(b, file):
    known = [document for document in b.read(file) if "labels" in document]
    return [d["text"] for d in known], [d["labels"]["topic"] for d in known]


def _estimator(b):
    texts, labels = _labelled(b, b.corpus)
    FacetClassifier().fit(texts, labels).predict(texts)


def _cts(b):
    texts, topics = _labelled(b, b.unseen)
    labels = [{"classes": [{"name": paths[0].partition("/")[0]}]} for paths in topics]
    cts.classify(texts, cts.train(texts, labels))


def _compare(b):
    few = b.read(b.few)
    compare([d["id"] for d in few], [d["text"] for d in few], CompareOptions())


BUILDING = {
    "import": lambda b: importing.import_records(*b.at, _records(b.corpus), ADMIN),
    "train from nothing": lambda b: _train(b, full=True),
    "index": lambda b: indexing.catch_up(*b.at),
}

READING = {
    "help": {"command": lambda b: b.command("--help")},
    "status": {
        "library": lambda b: status(*b.at),
        "command": lambda b: b.command("status"),
        "http": lambda b: b.get("/status"),
        "web": lambda b: b.page("pulse"),
    },
    "suggest one": {
        "library": lambda b: intake.suggest(*b.at, _parsed(b.batch(1))),
        "command": lambda b: b.site.run("suggest", "--text", b.text),
        "http": lambda b: b.post("/suggest", b.batch(1)),
        "stream": lambda b: b.stream.suggest(b.batch(1)),
        "web": lambda b: b.form("suggest", text=b.text),
    },
    f"suggest {BATCH}": {
        "library": lambda b: intake.suggest(*b.at, _parsed(b.batch())),
        "http": lambda b: b.post("/suggest", b.batch()),
        "stream": lambda b: b.stream.suggest(b.batch()),
    },
    "suggest as Annif": {
        "http": lambda b: b.site.http.post(
            f"{b.site.url}/v1/projects/default.topic/suggest", data={"text": b.text}
        ).raise_for_status()
    },
    "suggest for a file": {
        "library": lambda b: list(importing.suggest_records(*b.at, _records(b.unseen))),
        "command": lambda b: b.site.run("suggest", b.unseen, "--json"),
        "http": lambda b: b.post("/suggest/file", file=b.unseen),
    },
    "read a document": {
        "library": lambda b: reading.get_document(*b.at, "7"),
        "http": lambda b: b.get("/documents/7"),
        "web": lambda b: b.page("document", id="7"),
    },
    "export": {
        "library": lambda b: write_documents(reading.export(*b.at), io.BytesIO(), "jsonl"),
        "command": lambda b: b.command("export"),
        "http": lambda b: b.get("/export"),
    },
    "export a table": {
        "library": lambda b: write_documents(reading.export(*b.at), io.BytesIO(), "csv"),
        "command": lambda b: b.command("export --output all.xlsx"),
        "http": lambda b: b.get("/export", format="csv"),
    },
    "browse": {
        "library": lambda b: browsing.browse(*b.at, Filter(), ADMIN),
        "command": lambda b: b.command("browse"),
        "http": lambda b: b.get("/browse"),
        "web": lambda b: b.page("explore"),
    },
    "search": {
        "library": lambda b: browsing.browse(*b.at, Filter(query=WORD), ADMIN),
        "command": lambda b: b.command(f"browse {WORD}"),
        "http": lambda b: b.get("/browse", query=WORD),
        "web": lambda b: b.page("explore", q=WORD),
    },
    "type-ahead": {
        "library": lambda b: type_ahead.find_categories(*b.at, "sub", ADMIN),
        "command": lambda b: b.command("categories sub"),
        "http": lambda b: b.get("/browse/categories", query="sub"),
        "web": lambda b: b.page("categories", q="sub"),
    },
    "similar": {
        "library": lambda b: similarity.similar(*b.at, "7", ADMIN),
        "command": lambda b: b.command("similar 7"),
        "http": lambda b: b.post("/similar", "7"),
        "web": lambda b: b.page("similar", id="7"),
    },
    "all duplicates": {
        "library": lambda b: similarity.duplicate_groups(*b.at, ADMIN),
        "command": lambda b: b.command("duplicates"),
        "http": lambda b: b.get("/duplicates"),
    },
    "propose categories": {
        "library": lambda b: discovery.propose_groups(*b.at, Filter(), ADMIN),
        "command": lambda b: b.command("propose"),
        "http": lambda b: b.get("/groups"),
        "web": lambda b: b.page("groups"),
    },
    "explain": {
        "library": lambda b: explaining.explain(*b.at, "7", PATH),
        "command": lambda b: b.command(f"explain 7 {PATH}"),
        "http": lambda b: b.get("/explain", document="7", category=PATH),
        "web": lambda b: b.page("why", id="7", path=PATH),
    },
    "evaluate": {
        "library": lambda b: evaluation.evaluate(*b.at),
        "command": lambda b: b.command("evaluate"),
        "http": lambda b: b.get("/evaluation"),
        "web": lambda b: b.page("scores"),
    },
    "evaluate on a file": {
        "library": lambda b: evaluation.evaluate(*b.at, _records(b.unseen)),
        "command": lambda b: b.site.run("evaluate", b.unseen),
        "http": lambda b: b.post("/evaluation", file=b.unseen),
    },
    "precision and recall": {
        "library": lambda b: evaluation.precision_recall(*b.at, PATH),
        "command": lambda b: b.command(f"precision-recall {PATH}"),
        "http": lambda b: b.get("/precision-recall", path=PATH),
        "web": lambda b: b.page("tradeoff", path=PATH),
    },
    "learning curve": {
        "library": lambda b: curve.learning_curve(*b.at, ADMIN),
        "command": lambda b: b.command("curve"),
        "http": lambda b: b.post("/learning-curve"),
        "web": lambda b: b.form("curve"),
    },
    "review": {
        "library": lambda b: review.next_to_label(*b.at, review.Request(), ADMIN),
        "command": lambda b: b.command("review"),
        "http": lambda b: b.post("/review", {}),
        "web": lambda b: b.form("questions", path="topic"),
    },
    "mistakes": {
        "library": lambda b: mistakes.probable_mistakes(*b.at),
        "command": lambda b: b.command("mistakes"),
        "http": lambda b: b.get("/mistakes"),
    },
    "disputes": {
        "library": lambda b: history.disputes(*b.at),
        "command": lambda b: b.command("verdict disputes"),
        "http": lambda b: b.get("/disputes"),
    },
    "show the schema": {
        "library": lambda b: outline.outline(*b.at, details=True),
        "command": lambda b: b.command("schema show --details"),
        "http": lambda b: b.get("/schema"),
        "web": lambda b: b.page("schema"),
    },
    "preview a merge": {
        "library": lambda b: previews.preview(*b.at, Merge(RIVAL, PATH)),
        "command": lambda b: b.command(f"schema merge {RIVAL} {PATH} --preview"),
        "http": lambda b: b.post("/schema/preview", MERGE),
    },
    "overview": {
        "library": lambda b: operations.overview(b.runtime, ADMIN),
        "command": lambda b: b.command("overview"),
        "http": lambda b: b.get(f"{b.site.url}/metrics"),
        "web": lambda b: b.page("operations"),
    },
    "backup": {
        "library": lambda b: backups.back_up(b.runtime, b.site.folder / b.new_name(), ADMIN),
        "command": lambda b: b.command(f"backup {b.new_name()}"),
    },
    "compare": {
        "library": _compare,
        "command": lambda b: b.site.run("compare", b.few),
        "http": lambda b: b.post("/compare", b.read(b.few)),
    },
    "FacetClassifier": {"library": _estimator},
    "cts": {"library": _cts},
    "export for LIBSVM": {
        "library": lambda b: libsvm_export.export_category(*b.at, PATH),
        "command": lambda b: b.command(f"libsvm export {PATH} -o rows"),
    },
}

WRITING = {
    "submit one": {
        "library": lambda b: intake.submit(*b.at, _parsed(b.batch(1)), ADMIN),
        "http": lambda b: b.post("/documents", b.batch(1)),
        "stream": lambda b: b.stream.submit(b.batch(1)),
        "celery": lambda b: b.task("submit", b.batch(1)),
        "web": lambda b: b.form("contribute", title=b.new_name(), text=b.text),
    },
    "verdict": {
        "library": _judge,
        "command": lambda b: b.command(f"verdict harden {b.verdict()['document']} {PATH}"),
        "http": lambda b: b.post("/verdicts", b.verdict()),
        "celery": lambda b: b.task("judge", [b.verdict()]),
        "web": lambda b: b.form("verdict", id=b.verdict()["document"], harden=PATH),
    },
    "verdict, learned and refiled": {
        "library": lambda b: (_judge(b), _train(b)),
        "command": lambda b: (_judge(b), b.command("train")),
        "http": lambda b: (b.post("/verdicts", b.verdict()), b.site.settle()),
    },
    "merge and undo": {
        "library": lambda b: (
            edits.apply_edit(*b.at, Merge(RIVAL, PATH), ADMIN),
            edits.undo(*b.at, ADMIN),
        ),
        "command": lambda b: (b.command(f"schema merge {RIVAL} {PATH}"), b.command("schema undo")),
        "http": lambda b: (b.post("/schema/edits", MERGE), b.post("/schema/undo")),
    },
    f"submit {BATCH}": {
        "library": lambda b: intake.submit(*b.at, _parsed(b.batch()), ADMIN),
        "http": lambda b: b.post("/documents", b.batch()),
        "stream": lambda b: b.stream.submit(b.batch()),
        "celery": lambda b: b.task("submit", b.batch()),
    },
    "import again": {
        "library": BUILDING["import"],
        "command": lambda b: b.site.run("import", b.corpus),
        "http": lambda b: b.post("/import", file=b.corpus),
        "web": lambda b: b.form("upload", file=b.corpus),
    },
}
