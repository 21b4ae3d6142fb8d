"""Verdicts, their history, and edits of the schema."""

import json
import time
from datetime import UTC, datetime

from msgspec import convert

from benchmarks.everything.feature import Feature
from benchmarks.everything.inputs import PATH, RIVAL
from facetry.domain.edits import Edit
from facetry.domain.filters import Filter
from facetry.domain.people import ADMIN
from facetry.domain.verdicts import Verdict
from facetry.service import verdicts
from facetry.service.collaboration import edits, history, outline, previews, proposals
from facetry.service.search import browsing

_MANY = 100
_MERGE = {"edit": "merge", "path": RIVAL, "into": PATH}
_SPLIT = {"edit": "split", "path": PATH, "names": ["one", "other"]}


def verdict(id):
    facet, category = PATH.split("/", 1)
    return {"document": id, "facet": facet, "category": category, "verdict": "harden"}


def _judge(b, given):
    verdicts.judge(*b.at, convert(given, list[Verdict]), ADMIN)


def judge_one(b):
    _judge(b, _one(b))


def _one(b):
    return [verdict(b.unlabelled())]


def _many(b):
    return list(map(verdict, b.inputs.unlabelled[:_MANY]))


def _on_the_stream(b, given):
    """Verdicts get no answer, so this waits until they are acknowledged."""

    b.stream.judge(given)
    for _ in range(10_000):
        time.sleep(0.002)
        (group,) = b.redis.client.xinfo_groups("facetry:verdicts")
        if not (group["lag"] or group["pending"]):
            return
    raise TimeoutError("The verdicts were not acknowledged.")


def _now():
    return datetime.now(UTC)


def _in_bulk(b):
    since = _now()
    browsing.judge_matching(*b.at, Filter(metadata={"year": 2003}), RIVAL, "reject", ADMIN)
    history.withdraw_since(*b.at, ADMIN.name, since, ADMIN)


def _in_bulk_by_command(b):
    since = _now().isoformat()
    b.command(f"browse --metadata year=2003 --reject {RIVAL}")
    b.command(f"verdict withdraw {ADMIN.name} --yes --since {since}")


def _in_bulk_over_http(b):
    since, chosen = _now().isoformat(), {"metadata": {"year": 2003}}
    b.post("browse/verdicts", {"filter": chosen, "path": RIVAL, "verdict": "reject"})
    b.post("withdrawals", {"person": ADMIN.name, "since": since})


def _in_bulk_on_the_web(b):
    since, count = _now().isoformat(), len(range(3, b.inputs.n, 20))
    b.form("bulk", where="year=2003", path=RIVAL, kind="reject", all=count)
    b.form("bulk-undo", since=since, verdicts=count)


def _edit_and_undo(edit, arguments):
    def library(b):
        edits.apply_edit(*b.at, convert(edit, Edit), ADMIN)
        edits.undo(*b.at, ADMIN)

    return Feature(
        f"{edit['edit']} and undo",
        library=library,
        command=lambda b: (b.command(f"schema {arguments}"), b.command("schema undo")),
        http=lambda b: (b.post("schema/edits", edit), b.post("schema/undo")),
        web=lambda b: (b.form("edit", edit=json.dumps(edit)), b.form("reverse", direction="undo")),
    )


FEATURES = [
    Feature(
        "one verdict",
        library=judge_one,
        command=lambda b: b.command(f"verdict harden {b.unlabelled()} {PATH}"),
        http=lambda b: b.post("verdicts", _one(b)),
        stream=lambda b: _on_the_stream(b, _one(b)),
        celery=lambda b: b.task("judge", _one(b)),
        web=lambda b: b.form("verdict", id=b.unlabelled(), harden=PATH),
    ),
    Feature(
        f"{_MANY} verdicts",
        library=lambda b: _judge(b, _many(b)),
        command=lambda b: b.command("verdict apply", b.site.file(_many(b))),
        http=lambda b: b.post("verdicts", _many(b)),
        stream=lambda b: _on_the_stream(b, _many(b)),
        celery=lambda b: b.task("judge", _many(b)),
    ),
    Feature(
        "file a document",
        command=lambda b: b.command(f"verdict file {b.unlabelled()} {PATH} --approve"),
        http=lambda b: b.post("filings", {"document": b.unlabelled(), "approve": True}),
        web=lambda b: b.form("answer", id=b.unlabelled(), chosen=PATH, offered=[PATH, RIVAL]),
    ),
    Feature(
        "verdicts on n/20, and their withdrawal",
        library=_in_bulk,
        command=_in_bulk_by_command,
        http=_in_bulk_over_http,
        web=_in_bulk_on_the_web,
    ),
    Feature(
        "a document's history",
        library=lambda b: history.label_history(*b.at, "3"),
        command=lambda b: b.command("verdict history 3"),
        http=lambda b: b.get("verdicts", document="3"),
        web=lambda b: b.page("history", id="3"),
    ),
    Feature(
        "disputes",
        library=lambda b: history.disputes(*b.at),
        command=lambda b: b.command("verdict disputes"),
        http=lambda b: b.get("disputes"),
    ),
    Feature(
        "proposals",
        library=lambda b: proposals.list_proposals(*b.at),
        command=lambda b: b.command("proposals list"),
        http=lambda b: b.get("proposals"),
    ),
    Feature(
        "show the schema",
        library=lambda b: outline.outline(*b.at, details=True),
        command=lambda b: b.command("schema show --details"),
        http=lambda b: b.get("schema"),
        web=lambda b: b.page("schema"),
    ),
    Feature(
        "preview a merge",
        library=lambda b: previews.preview(*b.at, convert(_MERGE, Edit)),
        command=lambda b: b.command(f"schema merge {RIVAL} {PATH} --preview"),
        http=lambda b: b.post("schema/preview", _MERGE),
        web=lambda b: b.form("preview", **_MERGE),
    ),
    _edit_and_undo(_MERGE, f"merge {RIVAL} {PATH}"),
    _edit_and_undo(_SPLIT, f"split {PATH} one other"),
]
