"""How good the model is, why it answers as it does, and what to label next.

Some answers are kept until a label changes, so a verdict comes before each of those calls.
"""

from benchmarks.everything.feature import Feature
from benchmarks.everything.features.collaboration import judge_one
from benchmarks.everything.inputs import PATH
from benchmarks.everything.text import word
from facetry.domain.people import ADMIN
from facetry.formats.documents import read_documents
from facetry.insight.explanation import Division
from facetry.service.quality import aims, curve, evaluation, explaining, mistakes, review

_CASE, _PAGE, _WORD = {"document": "7", "category": PATH}, {"id": "7", "path": PATH}, word(540)

FEATURES = [
    Feature(
        "explain",
        library=lambda b: explaining.explain(*b.at, "7", PATH),
        command=lambda b: b.command(f"explain 7 {PATH}"),
        http=lambda b: b.get("explain", **_CASE),
        web=lambda b: b.page("why", **_PAGE),
    ),
    Feature(
        "highlights",
        library=lambda b: explaining.highlights(*b.at, "7", PATH),
        http=lambda b: b.get("explain/highlights", **_CASE),
    ),
    Feature(
        "examples of a feature",
        library=lambda b: explaining.examples(*b.at, "7", PATH, _WORD),
        http=lambda b: b.get("explain/examples", feature=_WORD, **_CASE),
        web=lambda b: b.page("examples", feature=_WORD, **_PAGE),
    ),
    Feature(
        "explain by chapter",
        library=lambda b: explaining.chapters(*b.at, "7", PATH, Division(words=20)),
        http=lambda b: b.get("explain/chapters", words=20, **_CASE),
        web=lambda b: b.page("chapters", words=20, **_PAGE),
    ),
    Feature(
        "explanation report, with all of these",
        command=lambda b: b.command(f"explain 7 {PATH} --words 20 --report why.html"),
        http=lambda b: b.get("explain/report", words=20, **_CASE),
    ),
    Feature(
        "evaluate",
        before=judge_one,
        library=lambda b: evaluation.evaluate(*b.at),
        command=lambda b: b.command("evaluate"),
        http=lambda b: b.get("evaluation"),
        web=lambda b: b.page("scores"),
    ),
    Feature(
        "evaluate on a file of n/10",
        each_database=False,
        library=lambda b: evaluation.evaluate(*b.at, read_documents([b.inputs.files["jsonl"]])),
        command=lambda b: b.command("evaluate", b.inputs.files["jsonl"]),
        http=lambda b: b.post("evaluation", file=b.inputs.files["jsonl"]),
    ),
    Feature(
        "precision and recall",
        before=judge_one,
        library=lambda b: evaluation.precision_recall(*b.at, PATH),
        command=lambda b: b.command(f"precision-recall {PATH}"),
        http=lambda b: b.get("precision-recall", path=PATH),
        web=lambda b: b.page("tradeoff", path=PATH),
    ),
    Feature(
        "learning curve",
        each_database=False,
        library=lambda b: curve.learning_curve(*b.at, ADMIN),
        command=lambda b: b.command("curve"),
        http=lambda b: b.post("learning-curve"),
        web=lambda b: b.form("curve"),
    ),
    Feature(
        "aims",
        library=lambda b: aims.standing(*b.at),
        command=lambda b: b.command("aims"),
        http=lambda b: b.get("aims"),
    ),
    Feature(
        "review",
        before=judge_one,
        library=lambda b: review.next_to_label(*b.at, review.Request("topic"), ADMIN),
        command=lambda b: b.command("review topic"),
        http=lambda b: b.post("review", {"path": "topic"}),
        web=lambda b: b.form("questions", path="topic"),
    ),
    Feature("progress of labelling", web=lambda b: b.page("start")),
    Feature(
        "mistakes",
        before=judge_one,
        library=lambda b: mistakes.probable_mistakes(*b.at),
        command=lambda b: b.command("mistakes"),
        http=lambda b: b.get("mistakes"),
        web=lambda b: b.form("questions", queue="mistakes"),
    ),
]
