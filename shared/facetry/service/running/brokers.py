"""Reaching Redis and the Celery broker. Under TLS, the certificate is checked by default."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, urlsplit

import redis

from facetry.domain.errors import BadSettings, Unavailable
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings

CONNECT_SECONDS = 5
SILENCE_SECONDS = 30


def connect_redis(url: str) -> Any:
    """Bytes that are not UTF-8 are read as surrogates."""
    return redis.Redis.from_url(
        url,
        protocol=2,
        decode_responses=True,
        encoding_errors="surrogateescape",
        socket_connect_timeout=CONNECT_SECONDS,
        socket_timeout=SILENCE_SECONDS,
        socket_keepalive=True,
    )


def as_bytes(fields: Mapping[str, str]) -> dict[bytes, bytes]:
    """For writing back what was read: the client cannot encode surrogates."""
    return {
        key.encode(errors="surrogateescape"): value.encode(errors="surrogateescape")
        for key, value in fields.items()
    }


class _Clients(dict[str, Any]):
    """By URL."""


@contextmanager
def reaching_redis(runtime: Runtime) -> Iterator[Any]:
    clients, url = runtime.cache(_Clients), runtime.settings.redis_url or ""
    if url not in clients:
        clients[url] = connect_redis(url)
    try:
        yield clients[url]
    except redis.RedisError as error:
        raise Unavailable(f"Redis is not available: {error}") from error


def celery_app(settings: Settings) -> Any:
    """An app without tasks. With no broker set, its messages stay within the process."""
    from celery import Celery
    from kombu.connection import Connection

    broker = settings.broker_url or "memory://localhost/"
    try:
        Connection(broker).get_transport_cls()
    except (KeyError, ValueError, ImportError):
        raise BadSettings(
            "FACETRY_BROKER_URL names no broker that is installed. Use amqp://… or redis://…"
        ) from None
    backend = settings.redis_url or ("rpc://" if settings.broker_url else "cache+memory://")
    app = Celery(
        "facetry", broker=_verified(broker), backend=_verified(backend), set_as_current=False
    )
    app.conf.update(accept_content=["json"], task_publish_retry=False)
    if broker.startswith("amqps://") and not urlsplit(broker).query:
        host = urlsplit(broker).hostname
        app.conf.broker_use_ssl = {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": host}
    return app


@contextmanager
def reaching_broker(app: Any) -> Iterator[Any]:
    options = {"socket_connect_timeout": CONNECT_SECONDS, "socket_timeout": CONNECT_SECONDS}
    options |= {"max_retries": 0, "confirm_publish": True}
    with app.connection_for_write(transport_options=options) as connection:
        from kombu.exceptions import OperationalError

        faults = (OSError, OperationalError, *connection.connection_errors)
        try:
            yield connection.ensure_connection(max_retries=0)
        except (*faults, *connection.channel_errors) as error:
            raise Unavailable(f"The broker is not available: {error}") from error


def queue_length(app: Any, connection: Any, queue: str) -> int:
    declared = app.amqp.queues[queue](connection.default_channel).queue_declare()
    return int(declared.message_count)


def _verified(url: str) -> str:
    """Left to itself, Celery's broker trusts any certificate, and its backend refuses the URL."""
    query = urlsplit(url).query
    if not url.startswith("rediss://") or "ssl_cert_reqs" in parse_qs(query):
        return url
    return f"{url}{'&' if query else '?'}ssl_cert_reqs=required"
