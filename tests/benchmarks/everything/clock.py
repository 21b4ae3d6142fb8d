"""Time taken by this process and all below it: commands, roles, Redis and PostgreSQL."""

import os
import resource
import time
from contextlib import suppress
from typing import NamedTuple

from support.processes import children

_ENOUGH_SECONDS = 1.5


class Timing(NamedTuple):
    processor: float
    elapsed: float


def measure(work, times=3):
    """The best of a few runs, or the only one of slow work."""
    runs = []
    while len(runs) < times and sum(run.processor for run in runs) < _ENOUGH_SECONDS:
        runs.append(_once(work))
    return Timing(*map(min, zip(*runs, strict=True)))


def _once(work):
    servers = list(_descendants(os.getpid()))
    before, started = _processor_seconds(servers), time.perf_counter()
    work()
    elapsed, after = time.perf_counter() - started, _processor_seconds(servers)
    return Timing(sum(after[key] - before[key] for key in after), elapsed)


def _descendants(pid):
    for child in children(pid):
        yield child
        yield from _descendants(child)


def _processor_seconds(pids):
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = {"own": time.process_time(), "ended": ended.ru_utime + ended.ru_stime}
    for pid in pids:
        with suppress(OSError):
            seconds[pid] = time.clock_gettime(~pid << 3 | 2)  # Linux's id for that process's clock
    return seconds
