"""Running the Celery workers and the scheduler."""

import gc
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import Celery, signals
from celery.beat import EmbeddedService

from facetry.domain.errors import Unavailable
from facetry.domain.streams import BACKGROUND_QUEUE, INTAKE_QUEUE
from facetry.service import live, schedule
from facetry.service.runtime import Runtime
from facetry_workers.tasks import guard, intake, redis_transport
from facetry_workers.tasks.app import Scheduler

WATCH_SECONDS = 0.25

_ALONE = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}


def run_worker(app: Celery, runtime: Runtime, queue: str, on_stop: Callable[[], None]) -> int:
    """Work on one queue of the broker, until SIGTERM or Ctrl-C. Returns the exit status."""
    if str(app.conf.broker_url).startswith("redis"):
        app.conf.broker_transport = f"{redis_transport.__name__}:Transport"
    if runtime.settings.redis_url:
        app.backend_cls = f"{redis_transport.__name__}:Backend+{app.conf.result_backend}"
    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery sets up its own
    signals.worker_shutting_down.connect(lambda **_: on_stop(), weak=False)
    worker = app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        consumer_cls=guard.consumer_class(runtime, queue),
        quiet=True,
        **_prepare(app, runtime, [queue]),
    )
    gc.freeze()  # or each collection of garbage walks all that the imports left behind
    worker.start()
    return int(worker.exitcode or 0)


def start_embedded_worker(app: Celery, runtime: Runtime) -> None:
    """Work on both queues, in threads of this process."""

    def work() -> None:
        app.WorkController(**_prepare(app, runtime, [INTAKE_QUEUE, BACKGROUND_QUEUE])).start()

    def watch() -> None:
        """Other processes cannot reach this worker's broker, so it has to look for their work."""
        while True:
            time.sleep(WATCH_SECONDS)
            with suppress(Unavailable):
                schedule.wake_where_needed(runtime)

    for loop in (work, watch):
        threading.Thread(target=loop, name=loop.__name__, daemon=True).start()


def start_scheduler(app: Celery) -> threading.Thread:
    scheduler: threading.Thread = EmbeddedService(app, thread=True, scheduler_cls=Scheduler)
    scheduler.start()
    return scheduler


def _prepare(app: Celery, runtime: Runtime, queues: list[str]) -> dict[str, Any]:
    """Register the queues' tasks, and return the worker's options. Neither pool forks."""
    app.set_default()  # the threads of a pool look their tasks up there
    live.warm_up(runtime)
    if INTAKE_QUEUE in queues:
        intake.register(app, runtime)
    if BACKGROUND_QUEUE not in queues:
        # One task at a time, so that tasks take effect in the order in which they were sent.
        return {"queues": queues, "pool": "solo", "concurrency": 1, **_ALONE}
    from facetry.learn import learner
    from facetry_workers.tasks import background

    learner.warm_up()
    background.register(app, runtime)
    # Threads share the warm learners, and the compiled loops release the interpreter's lock.
    threads = background.LEARNERS + 4
    return {
        "queues": queues,
        "pool": "threads",
        "concurrency": threads,
        "prefetch_multiplier": 0,
        **_ALONE,
    }
