"""The LIBSVM guide's table, and `easy` against LIBSVM's own grid search on the same cores.

Usage: python tests/benchmarks/libsvm_guide.py DATA [--no-race]
DATA/svmguide holds the guide's files. The race needs Debian's libsvm-tools.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import timed

from facetry.classic import libsvm
from facetry.learn.cores import available_cores

GUIDE = {"svmguide1": (2, 2), "svmguide2": (2, 0.5), "svmguide3": (128, 0.125)}
# The number of workers is a constant within svm-grid, so it is loaded as a module to set it.
THEIR_GRID = """
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
grid = ModuleType("grid")
grid.__file__ = sys.argv[1]
SourceFileLoader("grid", sys.argv[1]).exec_module(grid)
grid.nr_local_worker = int(sys.argv[2])
grid.find_parameters(sys.argv[3], f"-svmtrain {sys.argv[4]} -gnuplot null -out null")
"""


def read(path):
    return libsvm.parse_data(path.read_text(), path.name)


def accuracy(training, test, settings):
    if test is None:
        return libsvm.accuracy(libsvm.cross_validate(training, settings), training.labels)
    return libsvm.accuracy(libsvm.train(training, settings).predict(test.rows), test.labels)


def table(folder):
    print("data: raw, scaled, scaled at the guide's C and gamma")
    for name, (cost, gamma) in GUIDE.items():
        test = folder / f"{name}.t"
        raw = read(folder / name), read(test) if test.exists() else None
        ranges = libsvm.find_ranges(raw[0])
        scaled = [part and libsvm.scale(part, ranges, warn=False) for part in raw]
        runs = (raw, None), (scaled, None), (scaled, libsvm.Settings(cost=cost, gamma=gamma))
        print(f"{name}:", ", ".join(f"{accuracy(*data, settings):.3%}" for data, settings in runs))


def run(command, folder):
    """The timing, and the last line of output."""
    options = {"cwd": folder, "capture_output": True, "text": True, "check": True}
    done, timing = timed(subprocess.run, command, **options)
    return timing, done.stdout.splitlines()[-1]


def race(folder, name):
    files = folder / name, folder / f"{name}.t"
    with TemporaryDirectory() as scratch:
        easy = [sys.executable, "-m", "facetry_workers", "libsvm", "easy", *files, "--json"]
        taken, output = run(easy, scratch)
        print(f"{name}, facetry libsvm easy: {taken}; {json.loads(output)}")
        tools = shutil.which("svm-grid"), shutil.which("svm-train")
        arguments = tools[0], str(available_cores()), f"{name}.scale", tools[1]
        taken, output = run([sys.executable, "-c", THEIR_GRID, *arguments], scratch)
        print(f"{name}, svm-grid alone on {available_cores()} cores: {taken}; {output}")


if __name__ == "__main__":
    data = Path(sys.argv[1]).resolve() / "svmguide"
    table(data)
    if "--no-race" not in sys.argv:
        race(data, "svmguide1")
