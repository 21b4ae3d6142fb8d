"""Times every feature through every interface, at several sizes. Linux only.

    make bench
    make bench OPTIONS="--sizes 500 5000 --databases sqlite --interfaces library http"

Processor time is that of all processes, the servers' too. Elapsed time is at the largest size.
PostgreSQL is the tests' own, which does not wait for the disk.
"""

import argparse
import sys
from collections import defaultdict
from contextlib import ExitStack, closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.everything.bench import Bench
from benchmarks.everything.clock import measure
from benchmarks.everything.features import BUILDING, READING, WRITING
from facetry.service import schedule
from facetry_workers.cli._common import print_table
from support.servers import Postgres

LOCAL, SERVED = ["library", "command"], ["http", "stream", "celery", "web"]
DATABASES = ["sqlite", "postgresql"]
_LARGEST = 150_000  # about what one upload may hold
_LEEWAY, _NOISE_SECONDS = 1.5, 0.05


def timings(bench, options):
    """The library and the commands go first, while no server works in the background."""

    def timed(features, interfaces):
        for feature, calls in features.items():
            for interface, call in calls.items():
                wanted = any(part in feature for part in options.features)
                if wanted and interface in interfaces and interface in options.interfaces:
                    yield feature, interface, measure(partial(call, bench))
                    if features is WRITING:
                        list(schedule.train(*bench.at))

    for feature, call in BUILDING.items():
        yield feature, "library", measure(partial(call, bench), times=1)
    yield from timed(READING, LOCAL)
    yield from timed(WRITING, LOCAL)
    if set(options.interfaces) & set(SERVED):
        bench.serve()
        yield from timed(READING, SERVED)
        yield from timed(WRITING, SERVED)


def run(options):
    table = defaultdict(list)
    with ExitStack() as stack:
        if "postgresql" in options.databases:
            postgres = Postgres()
            stack.callback(postgres.remove)
        warm_up()
        for database in options.databases:
            for size in options.sizes:
                url = postgres.new_database() if database == "postgresql" else None
                with TemporaryDirectory() as folder, closing(Bench(Path(folder), size, url)) as b:
                    for feature, interface, timing in timings(b, options):
                        table[feature, interface, database].append(timing)
                        step = f"{database} {size} {feature}, {interface}"
                        print(f"{step}: {_milliseconds(timing.processor)} ms", file=sys.stderr)
    return table


def warm_up():
    """So that the first size does not pay for imports and for compiling the inner loops."""
    with TemporaryDirectory() as folder, closing(Bench(Path(folder), 200, None)) as bench:
        for call in BUILDING.values():
            call(bench)


def row(sizes, measured):
    seconds = [timing.processor for timing in measured]
    steps = list(zip(pairwise(sizes), pairwise(seconds), strict=True))
    is_steep = any(
        after > max(_NOISE_SECONDS, _LEEWAY * before * large / small)
        for (small, large), (before, after) in steps
    )
    growth = " ".join(f"×{after / before:.1f}" for _, (before, after) in steps)
    times = map(_milliseconds, [*seconds, measured[-1].elapsed])
    return *times, growth, "faster than linear" if is_steep else ""


def _milliseconds(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    several = partial(parser.add_argument, nargs="+")
    several("--sizes", type=int, default=[1000, 10_000, 100_000], help="numbers of documents")
    several("--databases", choices=DATABASES, default=DATABASES)
    several("--interfaces", choices=LOCAL + SERVED, default=LOCAL + SERVED)
    several("--features", default=[""], help="only those whose names hold one of these")
    options = parser.parse_args()
    options.sizes = sorted(set(options.sizes))
    if options.sizes[0] < 200 or options.sizes[-1] > _LARGEST:
        parser.error(f"sizes go from 200 to {_LARGEST:,}")

    table, order = run(options), [*BUILDING, *READING, *WRITING]
    keys = sorted(table, key=lambda key: order.index(key[0]))
    sizes = [f"{size:,}" for size in options.sizes]
    print_table(
        ["feature", "interface", "database", *sizes, "elapsed", "growth", ""],
        [(*key, *row(options.sizes, table[key])) for key in keys],
        "Milliseconds of processor time, by the number of documents",
    )


main()
