"""Learning and reclassification as Celery tasks.

The database says what is left to do and a message only wakes a worker, so any of these may be
lost or repeated.
"""

import ctypes
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery

from facetry.domain.errors import Unavailable
from facetry.learn.cores import available_cores
from facetry.service import queued_verdicts, reclassifying, schedule
from facetry.service.runtime import Runtime
from facetry.service.search import index_upkeep
from facetry_workers import pulse

LEARNERS = max(2, available_cores())


def register(app: Celery, runtime: Runtime) -> None:
    learners = threading.Semaphore(LEARNERS)
    # A second thread on one collection would only fight the first for the interpreter.
    classifying: defaultdict[str, threading.Semaphore] = defaultdict(threading.Semaphore)

    def attend(name: str) -> None:
        learn, classify = schedule.work_to_do(runtime, name)
        if learn:
            with _if_free(learners) as free:
                if free and schedule.attempt_learning(runtime, name):
                    _give_memory_back()
                    return
        if classify:
            with _if_free(classifying[name]) as free:
                more = free and reclassifying.take_turn(runtime, name)
            if more:
                runtime.wake(name)

    def sweep() -> None:
        queued_verdicts.settle_waiting(runtime)
        schedule.wake_where_needed(runtime)
        index_upkeep.keep_up(runtime)
        pulse.at_work("sweep")

    def nightly() -> None:
        if runtime.settings.redis_url is None:  # or else a stream consumer sees to it
            queued_verdicts.expire_waiting(runtime)
        schedule.nightly(runtime)

    for task in (attend, sweep, nightly):
        name = f"facetry.{task.__name__}"
        app.task(task, name=name, ignore_result=True, shared=False, throws=(Unavailable,))


def _give_memory_back() -> None:
    """glibc keeps what each thread has freed, so every thread would come to hold a fit's worth."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def _if_free(semaphore: threading.Semaphore) -> Iterator[bool]:
    free = semaphore.acquire(blocking=False)
    try:
        yield free
    finally:
        if free:
            semaphore.release()
