"""Times every feature through every interface, at several sizes. Linux only.

    make bench
    make bench OPTIONS="--sizes 1000 5000 --databases sqlite --interfaces library http"
    make bench OPTIONS="--features toolkits export"

Progress goes to standard error, and the tables to standard output. If a call fails, the others
still run and the exit status is 1. PostgreSQL is the tests' own, which does not wait for the disk.
"""

import argparse
import sys
import traceback
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.everything.bench import Bench
from benchmarks.everything.feature import LOCAL, SERVED, Skipped
from benchmarks.everything.features import SUBJECTS, building
from benchmarks.everything.inputs import Inputs
from benchmarks.everything.report import Report, milliseconds
from benchmarks.timing import best, with_servers
from support.servers import Postgres

DATABASES = ["sqlite", "postgresql"]
_SMALLEST = 1000
_RUNS, _ENOUGH_SECONDS = 3, 1.5


class Round:
    """One size on one database."""

    def __init__(self, options, report, database, size):
        self.options, self.report, self.database, self.size = options, report, database, size

    def run(self, bench):
        for step in building.FEATURES:
            self._time(step, "library", bench, runs=1)
        chosen = list(self._chosen())
        if any(interface in SERVED for _, interfaces in chosen for interface in interfaces):
            bench.serve()
        for feature, interfaces in chosen:
            with self._going_on(feature), feature.within(bench) as prepared:
                for interface in interfaces:
                    with self._going_on(feature, interface):
                        # A command starts cold every time, so a second run would add nothing.
                        runs = 1 if interface == "command" else _RUNS
                        self._time(feature, interface, prepared, runs)

    def _chosen(self):
        is_first = self.database == self.options.databases[0]
        for subject, features in SUBJECTS.items():
            for feature in features:
                name = f"{subject} {feature.name}".lower()
                is_named = any(part.lower() in name for part in self.options.features)
                interfaces = [each for each in feature.calls if each in self.options.interfaces]
                if is_named and interfaces and (is_first or feature.each_database):
                    yield feature, interfaces

    def _time(self, feature, interface, bench, runs):
        """The best of a few runs, or the only one of slow work."""
        work, timings = partial(feature.calls[interface], bench), []
        # The first call ever may compile an inner loop, so it does not count as slow work.
        counted = slice(self.size == self.options.sizes[0], None)
        while len(timings) < runs and sum(t.processor for t in timings[counted]) < _ENOUGH_SECONDS:
            if feature.before:
                feature.before(bench)
            timings.append(with_servers(work, bench.servers(interface in SERVED)))
        timing = best(timings)
        self.report.add(feature, interface, self.database, self.size, timing)
        took = f"{milliseconds(timing.processor)} ms, {milliseconds(timing.elapsed)} elapsed"
        print(f"{self._step(feature, interface)}: {took}", file=sys.stderr)

    @contextmanager
    def _going_on(self, feature, interface="set-up"):
        try:
            yield
        except Skipped as reason:
            self.report.skipped[feature.name] = reason
        except Exception as error:
            if _follows_ctrl_c(error):
                raise KeyboardInterrupt from None
            traceback.print_exc()
            self.report.failed.append(self._step(feature, interface))

    def _step(self, feature, interface):
        return f"{self.database} {self.size:,}: {feature.name}, {interface}"


def _follows_ctrl_c(error):
    """It stops the servers too, so what comes out may be the failure of a rollback."""
    return bool(error) and (type(error) is KeyboardInterrupt or _follows_ctrl_c(error.__context__))


def warm_up():
    """So that the first size does not pay for imports and for compiling the inner loops."""
    with _inputs(_SMALLEST) as inputs, Bench(inputs.folder / "bench", inputs, None) as bench:
        for step in building.FEATURES:
            step.calls["library"](bench)


@contextmanager
def _inputs(size):
    with TemporaryDirectory() as folder:
        yield Inputs(Path(folder), size)


def run(options, report):
    with ExitStack() as stack:
        servers = dict.fromkeys(options.databases)
        if "postgresql" in servers:
            servers["postgresql"] = Postgres()
            stack.callback(servers["postgresql"].remove)
        warm_up()
        for size in options.sizes:
            with _inputs(size) as inputs:
                for database, server in servers.items():
                    with Bench(inputs.folder / database, inputs, server) as bench:
                        Round(options, report, database, size).run(bench)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    several = partial(parser.add_argument, nargs="+")
    several("--sizes", type=int, default=[1000, 10_000, 100_000], help="numbers of documents")
    several("--databases", choices=DATABASES, default=DATABASES)
    several("--interfaces", choices=LOCAL + SERVED, default=LOCAL + SERVED)
    several("--features", default=[""], help="only those with one of these in name or subject")
    options = parser.parse_args()
    options.sizes = sorted(set(options.sizes))
    if options.sizes[0] < _SMALLEST:
        parser.error(f"sizes begin at {_SMALLEST:,}")

    report = Report(options.sizes, options.databases)
    try:
        run(options, report)
    finally:
        report.show({"Building the collection": building.FEATURES} | SUBJECTS)
    sys.exit(bool(report.failed))


main()
