"""CPU time of edits, previews and withdrawals. Usage: collaboration_speed.py [DOCUMENTS]"""

import sys
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import seconds

sys.path.insert(0, str(Path(__file__).parents[1]))

from facetry.domain.edits import Merge
from facetry.domain.people import ADMIN, Actor, Role
from facetry.domain.verdicts import Verdict
from facetry.service import verdicts
from facetry.service.collaboration import edits, history, previews, proposals
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.corpus import news
from support.desk import Desk


def report(label, function, *arguments):
    print(f"{label:28}{1000 * seconds(function, *arguments):8.0f} ms", flush=True)


with TemporaryDirectory() as folder:
    desk = Desk(runtime := Runtime(Settings(Path(folder))))
    desk.submit(*news())
    desk.train()
    documents = news(int(sys.argv[1]) // 4 if sys.argv[1:] else 25_000, prefix="more-")
    for start in range(0, len(documents), 5000):
        desk.submit(*documents[start : start + 5000], classify=False)
    for name, kind in (("a", "harden"), ("b", "reject")):
        given = [Verdict(d["id"], "topic", "cooking", kind) for d in documents[:5000]]
        verdicts.judge(runtime, desk.name, given, Actor(name, Role.EDITOR))
    merge, here = Merge("topic/sport/tennis", "topic/politics"), (runtime, desk.name)
    report("preview a merge", previews.preview, *here, merge)
    report("merge", edits.apply_edit, *here, merge, ADMIN)
    report("undo", edits.undo, *here, ADMIN)
    report("a page of disputes", history.disputes, *here)
    report(
        "withdraw 5,000 verdicts", history.withdraw_since, *here, "b", datetime(2000, 1, 1), ADMIN
    )
    waiting = [Verdict(d["id"], "topic", "new", "harden") for d in documents[:5000]]
    (number,) = verdicts.judge(*here, waiting, Actor("c", Role.CONTRIBUTOR)).proposals
    report("accept 5,000 waiting labels", proposals.accept, *here, number, ADMIN)
