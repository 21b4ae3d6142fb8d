"""How long the web app's pages and panels take, on generated collections.

Usage: web_pages.py FOLDER [documents|categories]. The collections are built in FOLDER, once.
"""

import random
import sys
from itertools import accumulate
from pathlib import Path

from timing import median, timed

sys.path.insert(0, str(Path(__file__).parents[1]))

from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.api import build_api
from support.desk import Desk
from support.web import Visitor

SIZES = {"documents": (100_000, 3000, 40), "categories": (10_000, 9000, 6000)}
"""Documents, labelled documents and categories."""
VOCABULARY, REPEATS, BATCH = 30_000, 5, 5000
PATH = "topic/group 0/subject 0"
PAGES = [
    ("explore", {}),
    ("explore", {"q": "w1 w7"}),
    ("explore", {"category": "topic/group 0", "filed": "soft", "order": "surest"}),
    ("document", {"id": "0"}),
    ("schema", {"path": PATH}),
    *((page, {}) for page in ("start", "review", "contribute", "quality", "compare", "operations")),
]
PANELS = [
    ("categories", {"q": "subj 1", "create": 1}),
    ("suggest", {"text": "w1 w2 s0x1 s0x2"}),
    ("questions", {"path": "topic"}),
    ("similar", {"id": "0"}),
    ("why", {"id": "0", "path": PATH}),
    ("scores", {}),
    ("preview", {"edit": "merge", "path": PATH, "into": "topic/group 1/subject 1"}),
]


def build(desk, documents, labelled, categories):
    chance = random.Random(0)
    common = [f"w{rank}" for rank in range(VOCABULARY)]
    weights = list(accumulate(1 / (rank + 1) for rank in range(VOCABULARY)))

    def document(number):
        subject = number % categories
        words = chance.choices(common, cum_weights=weights, k=40)
        words += [f"s{subject}x{chance.randrange(8)}" for _ in range(8)]
        path = f"group {subject % int(categories**0.5)}/subject {subject}"
        labels = {"labels": {"topic": [path]}} if number < labelled else {}
        return {"id": str(number), "title": " ".join(words[:5]), "text": " ".join(words)} | labels

    for start in range(0, documents, BATCH):
        desk.submit(*map(document, range(start, start + BATCH)), classify=False)
    desk.train()


def measure(visitor, collection, page, values):
    send = visitor.post if page in ("suggest", "questions", "preview") else visitor.get
    visitor.client.params = {"collection": collection}
    runs = []
    for _ in range(1 + REPEATS):
        response, timing = timed(send, page, **values)
        runs.append(timing)
        assert response.status_code == 200, response.text
    processor, wall = (1000 * seconds for seconds in median(runs[1:]))
    first = 1000 * runs[0].processor
    print(
        f"{collection:10} {page:10} {processor:6.0f} ms CPU {wall:6.0f} ms wall; first "
        f"{first:6.0f} ms CPU; {len(response.content) // 1000:3} kB {values or ''}",
        flush=True,
    )


if __name__ == "__main__":
    runtime = Runtime(Settings(Path(sys.argv[1])))
    visitor = Visitor(build_api(runtime), runtime.admin_token)
    for name in sys.argv[2:] or SIZES:
        if name not in [collection.name for collection in runtime.all_collections()]:
            build(Desk(runtime, name), *SIZES[name])
        for page, values in PAGES + PANELS:
            measure(visitor, name, page, values)
