"""The Celery app, the same over a broker and embedded."""

import logging
import queue
import threading
import time
from contextlib import ExitStack
from typing import Any

from celery import Celery, beat
from celery.schedules import crontab

from facetry.domain.errors import Unavailable
from facetry.domain.streams import BACKGROUND_QUEUE, INTAKE_QUEUE
from facetry.service.running import brokers
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers import pulse
from facetry_workers.tasks import memory_transport

log = logging.getLogger(__name__)

SWEEP_SECONDS = 2
REDELIVERY_SECONDS = 60
"""How long Redis waits before it hands a task of a dead worker to another."""
MAX_NUDGES = 1000
"""With so many waiting no worker is reading them, and more would only fill the broker."""


def build_celery(settings: Settings) -> Celery:
    app = brokers.celery_app(settings)
    if settings.broker_url is None:
        app.conf.broker_transport = f"{memory_transport.__name__}:Transport"
    app.conf.update(
        task_default_queue=BACKGROUND_QUEUE,
        task_routes={name: {"queue": INTAKE_QUEUE} for name in ("facetry.submit", "facetry.judge")},
        result_expires=3600,
        result_backend_always_retry=True,
        result_backend_max_sleep_between_retries_ms=2000,
        redis_socket_connect_timeout=brokers.CONNECT_SECONDS,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "socket_keepalive": True,
            "visibility_timeout": REDELIVERY_SECONDS,
            "unacked_restore_throttle": 1,  # or it looks for such tasks only once in 100 s
            "unacked_mutex_expire": 10,  # or a worker that dies looking halts that for 300 s
        },
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        beat_schedule={
            "sweep": {"task": "facetry.sweep", "schedule": SWEEP_SECONDS},
            "nightly": {"task": "facetry.nightly", "schedule": crontab(hour=3, minute=0)},
        },
    )
    return app


class Nudger:
    """Sends background tasks. One may be lost, since the sweep finds its work. For one thread."""

    def __init__(self, app: Celery) -> None:
        self.app = app
        self._open = ExitStack()
        self._connection: Any = None
        self._backed_up, self._checked_at, self._warned_at = False, 0.0, 0.0

    def send(self, task: str, *arguments: str) -> None:
        try:
            if self._connection is None:
                self._connection = self._open.enter_context(brokers.reaching_broker(self.app))
            if self._backed_up or time.monotonic() > self._checked_at + 1:
                waiting = brokers.queue_length(self.app, self._connection, BACKGROUND_QUEUE)
                self._backed_up, self._checked_at = waiting >= MAX_NUDGES, time.monotonic()
            if not self._backed_up:
                self.app.send_task(task, arguments, connection=self._connection, ignore_result=True)
        except Exception as error:
            self._start_over(error)

    def _start_over(self, error: Exception) -> None:
        if self._connection is not None:
            self._connection.collect()  # drops it without a goodbye, which could hang
        self._connection = None
        self._open.close()
        if time.monotonic() > self._warned_at + 10:
            self._warned_at = time.monotonic()
            cause = error if isinstance(error, Unavailable) else type(error).__name__
            log.warning("Could not wake a worker; the sweep will find the work. %s", cause)


class Scheduler(beat.Scheduler):  # type: ignore[misc]
    """It keeps no file, since the database knows what is due, and it outlives the broker."""

    producer = None

    def setup_schedule(self) -> None:
        self.merge_inplace(self.app.conf.beat_schedule)
        self.nudger = Nudger(self.app)
        self.nudger.send("facetry.sweep")  # for what the last run left

    def apply_entry(self, entry: Any, producer: object = None) -> None:
        self.nudger.send(entry.task)
        pulse.waiting()


def wake_through(app: Celery, runtime: Runtime) -> None:
    """Have commits wake the workers, from a thread, so that a slow broker delays no request."""
    names: queue.SimpleQueue[str] = queue.SimpleQueue()
    waiting: set[str] = set()

    def wake(name: str) -> None:
        if name not in waiting:
            waiting.add(name)
            names.put(name)

    def send() -> None:
        nudger = Nudger(app)
        while True:
            waiting.discard(name := names.get())
            nudger.send("facetry.attend", name)

    threading.Thread(target=send, name="wake", daemon=True).start()
    runtime.wake = wake
