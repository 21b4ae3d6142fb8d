"""The long-running roles: each on its own, or all together as `serve`."""

import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NoReturn

from celery import Celery

from facetry.domain.errors import BadSettings
from facetry.domain.streams import BACKGROUND_QUEUE, INTAKE_QUEUE
from facetry.learn.cores import available_cores
from facetry.service import live
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers import pulse
from facetry_workers.supervisor import STOP_SECONDS, Supervisor, end_with_supervisor
from facetry_workers.tasks import workers
from facetry_workers.tasks.app import build_celery, wake_through

log = logging.getLogger(__name__)

QUEUES = {"intake": INTAKE_QUEUE, "background": BACKGROUND_QUEUE}
WORKERS = [["worker", "--queue", name] for name in QUEUES]
MAX_STREAM_CONSUMERS = 8
"""Writers of one collection take turns, so beyond this more consumers only wait."""


def serve(settings: Settings, host: str, port: int) -> NoReturn:
    with service(settings, host, port) as running:
        running.offer_link()
        running.wait()
    leave(running.runtime)


def api(settings: Settings, host: str, port: int) -> NoReturn:
    stop, listener = _stop_signal(), _listen(host, port)
    runtime = Runtime(settings)
    if settings.broker_url:
        wake_through(build_celery(settings), runtime)
    pulse.keep_saving(runtime)
    with _http(runtime, listener, lambda: True):
        stop.wait()
    leave(runtime)


def stream(settings: Settings, *, reserve: bool) -> NoReturn:
    from facetry_workers.stream.consumer import Consumer

    if settings.redis_url is None:
        raise BadSettings("`stream` reads from Redis. Set FACETRY_REDIS_URL, or use `serve`.")
    stop = _stop_signal()
    runtime, _ = _connected(settings)
    live.warm_up(runtime)
    gc.freeze()  # or each collection of garbage walks all that the imports left behind
    Consumer(runtime, settings.redis_url, stop, reserve=reserve).run()
    leave(runtime)


def worker(settings: Settings, queue: str | None) -> NoReturn:
    _require_broker(settings, "worker")
    if queue is None:
        stop, supervisor = _stop_signal(), Supervisor(WORKERS)
        supervisor.start()
        stop.wait()
        supervisor.stop()
        leave()
    runtime, app = _connected(settings)
    leave(runtime, workers.run_worker(app, runtime, QUEUES[queue], _leave_in_time))


def beat(settings: Settings) -> None:
    _require_broker(settings, "beat")
    stop = _stop_signal()
    workers.start_scheduler(build_celery(settings))
    stop.wait()


class Running:
    """A service that `service` has started."""

    def __init__(self, runtime: Runtime, app: Celery, url: str, stop: threading.Event) -> None:
        self.runtime, self.app, self.url, self.stop = runtime, app, url, stop

    def offer_link(self, collection: str = "") -> None:
        """Print a link that signs the admin in: to a terminal alone, since logs hold no secret."""
        from facetry_workers.web.signing_in import admin_link

        if sys.stderr.isatty():
            link = admin_link(self.runtime, self.url, collection)
            print(f"Open the web app (once, within 15 minutes):\n  {link}", file=sys.stderr)

    def wait(self) -> None:
        self.stop.wait()


@contextmanager
def service(settings: Settings, host: str, port: int) -> Iterator[Running]:
    """Every role. With a broker the workers are child processes, and otherwise threads."""
    stop, listener = _stop_signal(), _listen(host, port)
    runtime, app = _connected(settings)
    address = f"[{host}]" if ":" in host else host
    running = Running(runtime, app, f"http://{address}:{listener.getsockname()[1]}", stop)
    cores = min(available_cores(), MAX_STREAM_CONSUMERS)
    consumers = [["stream"], *[["stream", "--reserve"]] * (cores - 1)] if settings.redis_url else []
    supervisor = Supervisor([*consumers, *WORKERS] if settings.broker_url else [])
    live.warm_up(runtime)  # first, so that the children find the loops compiled
    supervisor.start()
    if not settings.broker_url:
        workers.start_embedded_worker(app, runtime)
    workers.start_scheduler(app)
    is_ready = supervisor.is_ready if settings.broker_url else partial(pulse.is_at_work, "sweep")
    try:
        with _http(runtime, listener, is_ready):
            log.info("Serving on %s", running.url)
            yield running
            supervisor.ask_to_stop()
    finally:
        supervisor.stop()


def leave(runtime: Runtime | None = None, status: int = 0) -> NoReturn:
    """Exit without waiting for a learning cycle: the next start does it again."""
    if runtime:
        pulse.save(runtime)
    sys.stdout.flush()
    os._exit(status)


@contextmanager
def _http(
    runtime: Runtime, listener: socket.socket, is_ready: Callable[[], bool]
) -> Iterator[None]:
    import uvicorn

    from facetry.service.search import indexing
    from facetry_workers.api import build_api

    live.warm_up(runtime)
    indexing.warm_up()
    if runtime.admin_token != runtime.settings.admin_token:
        log.info("The admin token is in %s", runtime.settings.data_file("admin-token"))
    config = uvicorn.Config(
        build_api(runtime, is_ready),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = uvicorn.Server(config)
    gc.freeze()
    thread = threading.Thread(target=server.run, args=[[listener]], name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(STOP_SECONDS)


def _connected(settings: Settings) -> tuple[Runtime, Celery]:
    end_with_supervisor()
    runtime, app = Runtime(settings), build_celery(settings)
    wake_through(app, runtime)
    pulse.keep_saving(runtime)
    return runtime, app


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}:{port}. Try --port. ({error.strerror})") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _require_broker(settings: Settings, role: str) -> None:
    if settings.broker_url is None:
        raise BadSettings(
            f"`{role}` needs a broker. Set FACETRY_REDIS_URL, or use `serve`, which needs none."
        )


def _stop_signal() -> threading.Event:
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        stop.set()
        _leave_in_time()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    return stop


def _leave_in_time() -> None:
    """Work that is still in hand by then was not acknowledged, and so is done again."""
    timer = threading.Timer(STOP_SECONDS + 0.5, leave)
    timer.daemon = True
    timer.start()
