"""Time taken by this process and all below it: commands, roles, Redis and PostgreSQL.

Linux only.
"""

import os
import resource
import statistics
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    """In seconds."""

    processor: float
    elapsed: float

    def __str__(self):
        return f"{self.elapsed:.1f} s, {self.processor:.1f} s of CPU"


def timed(work, *arguments, **options):
    """The result of the call, and its timing. Other processes count once they have ended."""
    before, started = _own_seconds(), time.perf_counter()
    result = work(*arguments, **options)
    elapsed = time.perf_counter() - started
    return result, Timing(_own_seconds() - before, elapsed)


def seconds(work, *arguments, **options):
    """The processor time of the call."""
    return timed(work, *arguments, **options)[1].processor


def best(timings):
    return Timing(*map(min, zip(*timings, strict=True)))


def median(timings):
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def with_servers(work, pids):
    """The timing of the call, with what these processes and those below them did meanwhile."""
    before = _server_seconds(pids)
    _, own = timed(work)
    return own._replace(processor=own.processor + _server_seconds(pids) - before)


def peak_megabytes(who=resource.RUSAGE_SELF):
    return resource.getrusage(who).ru_maxrss / 1024


def _own_seconds():
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime


def _server_seconds(pids):
    children, ended = defaultdict(list), {}
    for file in Path("/proc").glob("[0-9]*/stat") if pids else ():
        with suppress(OSError):
            pid, fields = int(file.parent.name), file.read_text().rpartition(")")[2].split()
            children[int(fields[1])].append(pid)
            ended[pid] = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def total(pid):
        with suppress(OSError):
            own = time.clock_gettime(~pid << 3 | 2)  # Linux's id for that process's clock
            return own + ended[pid] + sum(map(total, children[pid]))
        return 0

    return sum(map(total, pids))
