"""Sends JSON Lines of documents as one Celery task, and prints a result a line.

    FACETRY_REDIS_URL=redis://localhost:6379/0 python celery_producer.py < documents.jsonl

It needs Celery and its Redis extra, and nothing of facetry.
"""

import json
import os
import sys

from celery import Celery

url = os.environ["FACETRY_REDIS_URL"]
app = Celery(broker=url, backend=url)

documents = [json.loads(line) for line in sys.stdin.buffer if line.strip()]
task = app.send_task(
    "facetry.submit",
    args=[documents],
    kwargs={"collection": os.environ.get("FACETRY_COLLECTION", "default")},
    queue="facetry.intake",
)
for result in task.get(timeout=60):
    print(json.dumps(result))
