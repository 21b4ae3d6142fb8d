"""Sitting out an outage of the database or of Redis."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

import redis

from facetry.domain.errors import Unavailable
from facetry_workers import pulse

log = logging.getLogger(__name__)

T = TypeVar("T")

OUTAGES = (Unavailable, redis.RedisError)
LONGEST_PAUSE_SECONDS = 2.0


def persevere(work: Callable[[], T], stop: threading.Event | None = None) -> T:
    """Try again for as long as the database is away. Only `stop` lets the fault through."""
    pause, stop = 0.05, stop or threading.Event()
    while True:
        try:
            return work()
        except Unavailable as error:
            log.warning("%s", error)
            pulse.waiting()
            if stop.wait(pause):
                raise
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
