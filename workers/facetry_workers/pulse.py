"""Signs of life. A role gives them from its own loop, so they stop when that is stuck."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from facetry.domain.errors import Unavailable
from facetry.service.running import tallies
from facetry.service.runtime import Runtime
from facetry_workers import supervisor

SAVE_SECONDS = 5

_worked_at: dict[str, float] = {}
_told = (0.0, False)


def at_work(role: str) -> None:
    _worked_at[role] = time.monotonic()
    _tell(working=True)


def waiting() -> None:
    """Held up by an outage, which a restart would not end."""
    _tell(working=False)


def is_at_work(role: str, seconds: float = supervisor.QUIET_SECONDS) -> bool:
    return role in _worked_at and time.monotonic() - _worked_at[role] < seconds


def keep_saving(runtime: Runtime) -> None:
    def save_regularly() -> None:
        while True:
            time.sleep(SAVE_SECONDS)
            save(runtime)

    threading.Thread(target=save_regularly, name="tallies", daemon=True).start()


def save(runtime: Runtime) -> None:
    """Tell the installation what this process has counted, and which of its roles are at work."""
    with suppress(Unavailable):
        tallies.save(runtime, [role for role in list(_worked_at) if is_at_work(role, SAVE_SECONDS)])


def _tell(*, working: bool) -> None:
    global _told
    if time.monotonic() < _told[0] + 1 and working == _told[1]:
        return
    _told = time.monotonic(), working
    supervisor.report(working)
    if path := os.environ.get("FACETRY_PULSE_FILE"):
        with suppress(OSError):
            Path(path).touch()
