"""Running roles as child processes, and starting again any that dies."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

log = logging.getLogger(__name__)

STOP_SECONDS = 8
_SUPERVISED = "FACETRY_SUPERVISED"
_READY = b"ready\n"


class Supervisor:
    """The children stay in this process group. Each says on its output when it is ready."""

    def __init__(self, roles: Sequence[Sequence[str]]) -> None:
        self.roles = roles
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._ready: set[int] = set()
        self._stopping = threading.Event()
        self._starting = threading.Lock()

    def start(self) -> None:
        for number in range(len(self.roles)):
            threading.Thread(target=self._keep_running, args=[number], daemon=True).start()

    def is_ready(self) -> bool:
        return len(self._ready) == len(self.roles)

    def ask_to_stop(self) -> None:
        with self._starting:
            if not self._stopping.is_set():
                self._stopping.set()
                self._deadline = time.monotonic() + STOP_SECONDS
                for child in self._children.values():
                    child.terminate()

    def stop(self) -> None:
        self.ask_to_stop()
        for child in self._children.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0, self._deadline - time.monotonic()))
            child.kill()

    def _keep_running(self, number: int) -> None:
        command = [sys.executable, "-P", "-m", "facetry_workers", *self.roles[number]]
        environment = os.environ | {_SUPERVISED: "1"}
        while True:
            with self._starting:
                if self._stopping.is_set():
                    return
                child = self._children[number] = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
                )
            with child:
                for line in child.stdout or ():
                    if line == _READY:
                        self._ready.add(number)
                self._ready.discard(number)
            if not self._stopping.wait(1):
                role = " ".join(self.roles[number])
                log.error("`%s` ended with status %s; starting it again.", role, child.returncode)


def report_ready() -> None:
    if _SUPERVISED in os.environ:
        with suppress(OSError):
            os.write(1, _READY)


def end_with_supervisor() -> None:
    """In a child: stop when the supervisor is gone, which closes our input."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if _SUPERVISED in os.environ:
        threading.Thread(target=watch, daemon=True).start()
