"""The Celery app, the same over a broker and embedded."""

import logging
import queue
import threading

from celery import Celery
from celery.schedules import crontab

from facetry.domain.streams import BACKGROUND_QUEUE, INTAKE_QUEUE
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings

log = logging.getLogger(__name__)

REDELIVERY_SECONDS = 60
"""How long Redis waits before it hands a task of a dead worker to another."""


def build_celery(settings: Settings) -> Celery:
    embedded = settings.broker_url is None
    # Other processes cannot wake an embedded worker, so it has to look for their work often.
    sweep_seconds = 0.25 if embedded else 2.0
    app = Celery(
        "facetry",
        broker=settings.broker_url or "memory://",
        backend=settings.redis_url or ("cache+memory://" if embedded else "rpc://"),
        set_as_current=False,
    )
    app.conf.update(
        accept_content=["json"],
        task_default_queue=BACKGROUND_QUEUE,
        task_routes={name: {"queue": INTAKE_QUEUE} for name in ("facetry.submit", "facetry.judge")},
        task_publish_retry=False,
        result_expires=3600,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options=(
            {"polling_interval": 0.01} if embedded else {"visibility_timeout": REDELIVERY_SECONDS}
        ),
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        beat_scheduler="celery.beat:Scheduler",  # keeps no file: the database knows what is due
        beat_max_loop_interval=1,
        beat_schedule={
            "sweep": {
                "task": "facetry.sweep",
                "schedule": sweep_seconds,
                "options": {"ignore_result": True},
            },
            "nightly": {
                "task": "facetry.nightly",
                "schedule": crontab(hour=3, minute=0),
                "options": {"ignore_result": True},
            },
        },
    )
    return app


def wake_through(app: Celery, runtime: Runtime) -> None:
    """Have commits wake the workers, from a thread, so that a slow broker delays no request."""
    names: queue.SimpleQueue[str] = queue.SimpleQueue()
    waiting: set[str] = set()

    def wake(name: str) -> None:
        if name not in waiting:
            waiting.add(name)
            names.put(name)

    def send() -> None:
        while True:
            waiting.discard(name := names.get())
            try:
                app.send_task("facetry.attend", args=[name], ignore_result=True)
            except Exception as error:
                log.warning("Could not wake a worker; the sweep will find the work: %s", error)

    threading.Thread(target=send, name="wake", daemon=True).start()
    runtime.wake = wake
