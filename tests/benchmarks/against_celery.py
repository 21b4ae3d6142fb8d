"""The stream beside a home-made worker: Celery, scikit-learn, batches of 500, nothing stored.

python against_celery.py CORPUS, a folder with train.jsonl.gz and test.jsonl.gz, labelled in one
facet. Both sides use every core, and each is paused while its backlog is queued.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

import numpy as np
from celery import Celery
from corpora import documents
from redis import Redis as RedisClient

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.servers import Redis
from support.site import Site

ANSWERS, BACKLOG, SINGLES, BATCH = "facetry:suggestions", 40_000, 500, 500


def run_peer(corpus, url):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    examples, tfidf = documents(corpus), TfidfVectorizer(sublinear_tf=True)
    features = tfidf.fit_transform([example["text"] for example in examples])
    labels = [set().union(*example["labels"].values()) for example in examples]
    names = sorted(set().union(*labels))
    fits = [LinearSVC().fit(features, [name in given for given in labels]) for name in names]
    matrix = np.column_stack([fit.coef_[0] for fit in fits])
    biases = np.array([fit.intercept_[0] for fit in fits])
    app, out = Celery(broker=url), RedisClient.from_url(url)

    @app.task(name="peer", ignore_result=True)
    def answer(batch):
        pipe = out.pipeline(transaction=False)
        for text, row in zip(batch, tfidf.transform(batch) @ matrix + biases, strict=True):
            chosen = [(names[n], row[n]) for n in np.nonzero(row > 0)[0]]
            pipe.xadd(ANSWERS, {"id": text[-20:], "result": json.dumps(chosen)})
        pipe.execute()

    app.worker_main(["--quiet", "worker"])


def report(name, redis, workers, send, texts):
    def wait_for(count):
        deadline = time.monotonic() + 300
        while redis.xlen(ANSWERS) < count and time.monotonic() < deadline:
            time.sleep(0.01)

    send([next(texts)])
    wait_for(1)
    waits, rates = [], []
    for _ in range(SINGLES):
        redis.delete(ANSWERS)
        began = time.perf_counter()
        send([next(texts)])
        redis.xread({ANSWERS: 0}, block=60_000)
        waits.append(1000 * (time.perf_counter() - began))
    for _ in range(3):
        redis.delete(ANSWERS)
        os.killpg(workers.pid, signal.SIGSTOP)
        for _ in range(BACKLOG // BATCH):
            send([next(texts) for _ in range(BATCH)])
        os.killpg(workers.pid, signal.SIGCONT)
        began = time.perf_counter()
        wait_for(BACKLOG)
        rates.append(BACKLOG / (time.perf_counter() - began))
    median, slow = np.percentile(waits, [50, 99])
    print(
        f"{name}: {np.median(rates):,.0f} a second; round trip {median:.1f} ms, p99 {slow:.1f} ms"
    )
    redis.delete(ANSWERS)


def compare(corpus, site, server):
    texts = (f"{d['text']} n{n}" for n, d in enumerate(cycle(documents(corpus, "test"))))
    redis, producer = server.client, Celery(broker=server.url)
    command, env = [sys.executable, __file__, corpus, server.url], {"OMP_NUM_THREADS": "1"}
    quiet = {"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    peer = subprocess.Popen(command, env=os.environ | env, start_new_session=True, **quiet)
    site.processes.append(peer)
    report("home-made", redis, peer, lambda batch: producer.send_task("peer", [batch]), texts)
    site.kill(peer)

    def add(batch):
        pipe = redis.pipeline(transaction=False)
        for text in batch:
            pipe.xadd("facetry:documents", {"id": text.rpartition(" ")[2], "text": text})
        pipe.execute()

    site.env["FACETRY_REDIS_URL"] = server.url
    site.run("import", corpus / "train.jsonl.gz")
    site.run("train")
    report("facetry", redis, site.serve(), add, texts)


if __name__ == "__main__":
    corpus = Path(sys.argv[1]).resolve()
    if len(sys.argv) > 2:
        run_peer(corpus, sys.argv[2])
    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder))) as site:
        server = Redis(folder)
        try:
            compare(corpus, site, server)
        finally:
            server.stop()
