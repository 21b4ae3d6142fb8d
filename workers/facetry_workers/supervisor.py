"""Running roles as child processes, and starting again any that dies or is stuck."""

import logging
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

log = logging.getLogger(__name__)

STOP_SECONDS = 8
QUIET_SECONDS = 60
"""A child that has shown no progress for so long is not ready."""
STUCK_SECONDS = 600
"""One that has shown no sign of life for so long is killed."""

_COMMAND = (sys.executable, "-P", "-m", "facetry_workers")
_LONGEST_PAUSE_SECONDS = 16
_SUPERVISED = "FACETRY_SUPERVISED"
_WORKING, _WAITING = b"+", b"-"


class Supervisor:
    """The children stay in this process group. Each gives signs of life on its output."""

    def __init__(self, roles: Sequence[Sequence[str]], command: Sequence[str] = _COMMAND) -> None:
        self.roles, self.command = roles, command
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._ready_until = [0.0] * len(roles)
        self._stopping = threading.Event()
        self._starting = threading.Lock()

    def start(self) -> None:
        for number in range(len(self.roles)):
            threading.Thread(target=self._keep_running, args=[number], daemon=True).start()

    def is_ready(self) -> bool:
        return all(time.monotonic() < until for until in self._ready_until)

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
        role, pause = " ".join(self.roles[number]), 0.5
        while True:
            try:
                worked, ending = self._run(number)
            except OSError as error:
                worked, ending = False, f"could not start ({error.strerror})"
            pause = 1 if worked else min(2 * pause, _LONGEST_PAUSE_SECONDS)
            if self._stopping.wait(pause):
                return
            log.error("`%s` %s; starting it again.", role, ending)

    def _run(self, number: int) -> tuple[bool, str]:
        """Returns whether the child ever got to work, and how it ended."""
        with self._starting:
            if self._stopping.is_set():
                return False, "was not started"
            child = self._children[number] = subprocess.Popen(
                [*self.command, *self.roles[number]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {_SUPERVISED: "1"},
            )
        assert child.stdout
        worked, output = False, child.stdout.fileno()
        with child:
            while alive := select.select([output], [], [], STUCK_SECONDS)[0]:
                if not (signs := os.read(output, 4096)):
                    break
                working = signs.endswith(_WORKING)
                self._ready_until[number] = time.monotonic() + QUIET_SECONDS if working else 0
                worked |= working
            self._ready_until[number] = 0
            if not alive:
                child.kill()
        return worked, f"ended with status {child.returncode}" if alive else "was stuck"


def report(working: bool) -> None:
    if _SUPERVISED in os.environ:
        with suppress(OSError):
            os.write(1, _WORKING if working else _WAITING)


def end_with_supervisor() -> None:
    """In a child: stop when the supervisor is gone, which closes our input."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if _SUPERVISED in os.environ:
        threading.Thread(target=watch, daemon=True).start()
