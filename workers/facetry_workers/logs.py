"""Logs that hold no document text and no secret: JSON lines, or plain text on a terminal.

Our own messages are written to be safe. Libraries quote what they were given, and so may any
error. Of those only the fixed wording, the numbers, the error's type and its stack are kept.
"""

import logging
import re
import sys
import threading
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

from amqp.exceptions import ConnectionError as AmqpError
from kombu.exceptions import OperationalError
from msgspec import json
from redis import RedisError

from facetry.domain.errors import BadSettings, Unavailable

log = logging.getLogger(__name__)

_OURS = ("facetry", "facetry_workers")
_QUOTE_NO_INPUT = (
    Unavailable,
    BadSettings,
    ImportError,
    ConnectionError,
    OperationalError,
    AmqpError,
)
_SAFE_KEYS = ("name", "id", "description")
"""In Celery's reports on a task: the task's name, its id, and a phrase such as "raised"."""
_HIDDEN = "…"
_PASSWORD = re.compile(r"(?<=://)([^\s:/@]*):[^\s/]*@")


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_json=not sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in _OURS:
        logging.getLogger(package).setLevel(logging.INFO)
    sys.excepthook = _uncaught
    threading.excepthook = lambda fault: _uncaught(*fault[:3])


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _cleaned(_message(record)),
        }
        if record.exc_info and (error := record.exc_info[1]):
            error = getattr(error, "exc", error)  # Celery wraps a task's error
            entry |= {"error": _cleaned(_described(error)), "stack": _stack(error)}
        if self.as_json:
            return json.encode(entry).decode()
        line = "{time} {level} {logger}: {message}".format_map(entry)
        return "\n  ".join(filter(None, [line, *entry.get("stack", ()), entry.get("error")]))


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] in _OURS:
        return record.getMessage()
    template, given = record.msg, record.args
    if not isinstance(template, str):
        return str(_safe(template))
    if record.name == "py.warnings":
        return ": ".join(record.getMessage().split(": ", 2)[:2])  # the place and the kind
    if not given:
        return template.partition("\n")[0]  # further lines quote objects, as in asyncio's reports
    try:
        if isinstance(given, Mapping):
            return template % {k: v if k in _SAFE_KEYS else _safe(v) for k, v in given.items()}
        constants = getattr(sys.modules.get(record.name), "__dict__", {}).values()
        fixed = {text for text in constants if isinstance(text, str)}
        return template % tuple(v if type(v) is str and v in fixed else _safe(v) for v in given)
    except (TypeError, ValueError, KeyError):
        return template


def _safe(value: object) -> object:
    if isinstance(value, BaseException):
        return _described(value)
    return value if isinstance(value, int | float | None) else _HIDDEN


def _described(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, _QUOTE_NO_INPUT):
        return f"{name}: {error}"
    if isinstance(error, RedisError):
        return f"{name}: {redis_fault(error)}"
    return f"{name}: {error.strerror}" if isinstance(error, OSError) and error.strerror else name


def redis_fault(error: Exception) -> str:
    """The cause without the command, which a pipeline's error quotes first."""
    return str(error).rpartition("of pipeline caused error: ")[2]


def _stack(error: BaseException) -> list[str]:
    frames = traceback.walk_tb(error.__traceback__)
    return [f"{f.f_code.co_filename}:{line} in {f.f_code.co_name}" for f, line in frames]


def _cleaned(text: str) -> str:
    return _PASSWORD.sub(rf"\1:{_HIDDEN}@", text).encode(errors="replace").decode()


def _uncaught(_: object, error: BaseException | None, __: TracebackType | None) -> None:
    log.critical("An error was not handled.", exc_info=error)
