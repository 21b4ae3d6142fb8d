"""`facetry compare` from start to finish, beside scikit-learn with SciPy.

    python tests/benchmarks/compare_speed.py FOLDER

FOLDER holds 20news/train.jsonl.gz.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import documents
from timing import seconds

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PEER = """
import json, sys
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances
texts = [json.loads(line)["text"] for line in open(sys.argv[1], "rb")]
distances = cosine_distances(TfidfVectorizer().fit_transform(texts))
linkage(squareform(distances, checks=False), "average")
"""


def python(*arguments):
    """Processor time, the best of three."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = partial(subprocess.run, [sys.executable, *arguments], check=True, env=ONE_THREAD, **quiet)
    return min(seconds(run) for _ in range(3))


lines = [json.dumps(article) + "\n" for article in documents(Path(sys.argv[1], "20news"))]
with TemporaryDirectory() as scratch:
    file, page = Path(scratch, "articles.jsonl"), Path(scratch, "report.html")
    variants = [[], ["--json"], ["--terms", "triplets", "--stem"], ["--report", page]]
    for size, runs in ((20, variants[:1]), (2000, variants), (5000, variants[:1])):
        file.write_text("".join(lines[:: len(lines) // size][:size]))
        print(f"{size} articles, scikit-learn and SciPy: {python('-c', PEER, file):.2f} s")
        for options in runs:
            took = python("-m", "facetry_workers", "compare", file, *options)
            print(f"{size} articles, facetry {options[:1]}: {took:.2f} s")
