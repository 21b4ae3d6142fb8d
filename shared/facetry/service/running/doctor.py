"""Finding the settings that put work at risk, each with its remedy."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from difflib import get_close_matches
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from facetry.domain.errors import FacetryError
from facetry.domain.people import ADMIN
from facetry.service.running import brokers, operations
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry.store import vitals
from facetry.store.backends import SQLite

LEAST_FREE_BYTES = 2**30
LEAST_TOKEN_LENGTH = 16
LONGEST_WAIT_SECONDS = 300
MAX_SKEW_SECONDS = 1

_LOOPBACK = ("localhost", "127.0.0.1", "::1", None)
_ENCRYPTED = ("rediss://", "amqps://", "sslmode=verify", "sslmode=require")


class Finding(Struct):
    level: Literal["fine", "warning", "failure"]
    subject: str
    message: str


Trouble = tuple[Literal["warning", "failure"], str]


def examine(environment: Mapping[str, str]) -> list[Finding]:
    """At least one finding on each subject, as far as the settings let it get."""
    try:
        settings = Settings.from_environment(environment)
    except FacetryError as error:
        return [Finding("failure", "settings", str(error))]
    findings = _findings("settings", lambda: _settings(settings, environment))
    try:
        runtime = Runtime(settings)
    except (FacetryError, OSError) as error:
        remedy = "Check FACETRY_DATABASE_URL" if settings.database_url else "Check FACETRY_DATA"
        return [*findings, Finding("failure", "database", f"{str(error).rstrip('.')}. {remedy}.")]
    with closing(runtime):
        findings += _findings("database", lambda: _database(runtime))
        if settings.redis_url:
            findings += _findings("Redis", lambda: _redis(runtime), " Check FACETRY_REDIS_URL.")
        if settings.broker_url != settings.redis_url:
            findings += _findings("broker", lambda: _broker(settings), " Check FACETRY_BROKER_URL.")
        return findings + _findings("work", lambda: _work(runtime))


def _findings(
    subject: str, check: Callable[[], Iterator[Trouble]], remedy: str = ""
) -> list[Finding]:
    try:
        found = [Finding(level, subject, message) for level, message in check()]
    except FacetryError as error:
        found = [Finding("failure", subject, f"{str(error).rstrip('.')}.{remedy}")]
    return found or [Finding("fine", subject, "Nothing is wrong.")]


def _settings(settings: Settings, environment: Mapping[str, str]) -> Iterator[Trouble]:
    known = [field.upper() for field in Settings.__struct_fields__]
    for name in (key.removeprefix("FACETRY_") for key in environment if key.startswith("FACETRY_")):
        if name not in known and (meant := get_close_matches(name, known, 1, 0.7)):
            yield "warning", f"FACETRY_{name} is not a setting. Did you mean FACETRY_{meant[0]}?"
    for name in ("admin_token", "metrics_token"):
        if 0 < len(getattr(settings, name) or "") < LEAST_TOKEN_LENGTH:
            remedy = "Make one with `openssl rand -hex 32`."
            yield "warning", f"FACETRY_{name.upper()} is short enough to guess. {remedy}"
    urls = {"BROKER": settings.broker_url, "REDIS": settings.redis_url}
    urls |= {"DATABASE": settings.database_url}
    for url, name in {url: name for name, url in urls.items() if url}.items():
        if urlsplit(url).hostname not in _LOOPBACK and not any(s in url for s in _ENCRYPTED):
            remedy = "Off a private network, use rediss://, amqps:// or ?sslmode=verify-full."
            yield "warning", f"FACETRY_{name}_URL does not ask for TLS. {remedy}"


def _database(runtime: Runtime) -> Iterator[Trouble]:
    database = runtime.database
    return _sqlite(runtime, database.file) if isinstance(database, SQLite) else _postgres(runtime)


def _sqlite(runtime: Runtime, file: Path) -> Iterator[Trouble]:
    for path in (file, runtime.settings.data / "admin-token"):
        if path.exists() and path.stat().st_mode & 0o077:
            yield "warning", f"Other users can read {path}. Run `chmod 600` on it."
    if (free := shutil.disk_usage(file).free) < LEAST_FREE_BYTES:
        yield "warning", f"Only {free // 2**20} MB are free beside {file}. Make room."


def _postgres(runtime: Runtime) -> Iterator[Trouble]:
    with runtime.database.read() as conn:
        for name in ("fsync", "synchronous_commit"):
            if vitals.postgres_setting(conn, name) == "off":
                yield "failure", f"PostgreSQL can lose what it has committed. Set `{name} = on`."
        if (encoding := vitals.postgres_setting(conn, "server_encoding")) != "UTF8":
            yield "failure", f"The database's encoding is {encoding}. Create it as UTF8."
        if vitals.postgres_setting(conn, "transaction_read_only") == "on":
            yield "failure", "The database is read-only. Point FACETRY_DATABASE_URL at the primary."
        yield from _clock("PostgreSQL", lambda: vitals.postgres_seconds(conn))
    if runtime.settings.admin_token is None:
        yield "warning", "Each machine will make its own admin token. Set FACETRY_ADMIN_TOKEN."


def _redis(runtime: Runtime) -> Iterator[Trouble]:
    with brokers.reaching_redis(runtime) as redis:
        info = redis.info()
        yield from _clock("Redis", lambda: float(redis.time()[0]) + 0.5)
    version = str(info["redis_version"])
    if tuple(map(int, version.split(".")[:2])) < (6, 2):
        yield "failure", f"Redis {version} is too old. Upgrade to 6.2 or later."
    if info.get("cluster_enabled"):
        yield "failure", "Redis Cluster is not supported. Use a single primary."
    if (policy := info.get("maxmemory_policy", "noeviction")).startswith("allkeys"):
        cause = f"Under `{policy}`, a full Redis deletes queued documents."
        yield "failure", f"{cause} Set `maxmemory-policy noeviction`."
    elif policy != "noeviction":
        cause = f"Under `{policy}`, a full Redis deletes the results of tasks."
        yield "warning", f"{cause} Set `maxmemory-policy noeviction`."
    if not info.get("aof_enabled"):
        yield "warning", "A crash of Redis loses queued entries. Set `appendonly yes`."
    if info["used_memory"] > 0.8 * (info.get("maxmemory") or float("inf")):
        yield "warning", "Redis is over 80% full. Raise `maxmemory`, or add consumers."


def _broker(settings: Settings) -> Iterator[Trouble]:
    with brokers.reaching_broker(brokers.celery_app(settings)):
        yield from ()


def _clock(server: str, read_seconds: Callable[[], float]) -> Iterator[Trouble]:
    before, theirs, after = time.time(), read_seconds(), time.time()
    if (skew := max(before - theirs, theirs - after)) > MAX_SKEW_SECONDS:
        cause = f"The clock of {server} is {skew:.0f} s off ours, so older copies may win."
        yield "warning", f"{cause} Run NTP on both machines."


def _work(runtime: Runtime) -> Iterator[Trouble]:
    overview = operations.overview(runtime, ADMIN)
    commands = {"stream": "`stream`", "intake": "`worker`", "sweep": "`worker` and `beat`"}
    for state in overview.roles:
        if not state.at_work:
            alone = f", or {commands[state.role]}" if runtime.settings.broker_url else ""
            cause = f"No {state.role} has run in the last minute."
            yield "warning", f"{cause} Start `facetry serve`{alone}."
    for backlog in overview.backlogs:
        if (backlog.oldest_seconds or 0) > LONGEST_WAIT_SECONDS:
            cause = f"Entries of {backlog.queue} have waited {backlog.oldest_seconds:.0f} s."
            yield "warning", f"{cause} Add stream consumers."
    if overview.dead_letters:
        yield "warning", f"Dead letters: {overview.dead_letters:,}. See `facetry dead list`."
    for status in (activity.status for activity in overview.collections):
        if status.failure:
            yield "warning", f"{status.collection}: {status.failure} Run `facetry train`."
