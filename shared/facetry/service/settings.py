"""The settings of an installation, from the environment."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

from msgspec import Struct

from facetry.domain.errors import BadSettings


class Settings(Struct, frozen=True):
    data: Path = Path("facetry-data")
    database_url: str | None = None
    redis_url: str | None = None
    broker_url: str | None = None
    admin_token: str | None = None
    stream_length: int = 100_000
    metrics_token: str | None = None
    loaded_models: int = 16

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        def read(name: str) -> str | None:
            return environment.get(f"FACETRY_{name}", "").strip() or None

        def number(name: str, default: int, least: int) -> int:
            text = read(name) or str(default)
            if not text.isdecimal() or int(text) < least:
                raise BadSettings(
                    f"FACETRY_{name} must be a whole number from {least} up, not {text!r}."
                )
            return int(text)

        usual, redis_url, broker_url = cls(), read("REDIS_URL"), read("BROKER_URL")
        if redis_url and not redis_url.startswith(("redis://", "rediss://")):
            raise BadSettings("FACETRY_REDIS_URL must begin with redis:// or rediss://.")
        for name, url in {"REDIS_URL": redis_url, "BROKER_URL": broker_url}.items():
            if url and not _is_url(url):
                raise BadSettings(
                    f"FACETRY_{name} is not a URL like scheme://user:password@host:port/. "
                    "In a password, write / as %2F, # as %23 and ? as %3F."
                )
        return cls(
            data=Path(read("DATA") or "facetry-data").expanduser().absolute(),
            database_url=read("DATABASE_URL"),
            redis_url=redis_url,
            broker_url=broker_url or redis_url,
            admin_token=read("ADMIN_TOKEN"),
            stream_length=number("STREAM_LENGTH", usual.stream_length, 0),
            metrics_token=read("METRICS_TOKEN"),
            loaded_models=number("LOADED_MODELS", usual.loaded_models, 1),
        )

    def data_file(self, name: str) -> Path:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data / name


def _is_url(text: str) -> bool:
    try:
        return "://" in text and urlsplit(text).port != 0
    except ValueError:
        return False


def admin_token(settings: Settings) -> str:
    """The token from the settings, or else the one made on the first start."""
    if settings.admin_token:
        return settings.admin_token
    path = settings.data_file("admin-token")
    if not path.exists():
        with NamedTemporaryFile("w", dir=settings.data) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            # Of several processes that start at once, the first to link its draft wins.
            path.hardlink_to(draft.name)
    if token := path.read_text().strip():
        return token
    raise BadSettings(f"{path} is empty. Delete it, and a new token is made.")
