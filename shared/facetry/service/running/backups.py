"""Backups. One is a SQLite database, so the migrations bring an old one up to date."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from facetry.domain.errors import BadInput, Conflict, Unavailable
from facetry.domain.people import Actor
from facetry.formats.sources import named_sources, readable
from facetry.service.runtime import Runtime
from facetry.store import collections, copying
from facetry.store.backends import SQLite
from facetry.store.database import Connection, Database
from facetry.store.upgrade import stored_format, upgrade


class Copied(Struct):
    collections: int
    documents: int
    rows: dict[str, int]
    """By table."""


def back_up(runtime: Runtime, path: Path, actor: Actor, *, replace: bool = False) -> Copied:
    """One moment of the installation, while it goes on working. The file appears only if whole."""
    actor.require_installation()
    if path.exists() and not replace:
        raise Conflict(f"{path} exists. Choose another name, or add --replace.")
    if path.is_dir() or not path.parent.is_dir() or str(path) == "-":
        raise BadInput(f"{path} must name a file in a folder that exists.")
    if _is_part_of(runtime.database, path):
        raise Conflict(f"{path} belongs to the live database. Choose another name.")
    with TemporaryDirectory(prefix=".facetry-backup-", dir=path.parent) as folder:
        draft = Path(folder) / "draft"
        with closing(SQLite(draft, logs_ahead=False)) as backup:
            upgrade(backup)
            with runtime.database.read() as source, backup.write() as target:
                copied = _copy(source, target)
        draft.replace(path)
    return copied


def restore(runtime: Runtime, path: Path, actor: Actor) -> Copied:
    """Fill an empty installation: with all of the backup, or not at all."""
    actor.require_installation()
    with runtime.database.read() as conn:
        _require_empty(conn)
    database = runtime.database
    with _opened(runtime, path) as backup, backup.read() as source, database.write() as target:
        copying.close_to_writers(target)
        _require_empty(target)
        return _copy(source, target)


def _is_part_of(database: Database, path: Path) -> bool:
    if not isinstance(database, SQLite):
        return False
    return str(path.resolve()) in {
        f"{database.file.resolve()}{end}" for end in ("", "-wal", "-shm")
    }


def _copy(source: Connection, target: Connection) -> Copied:
    rows, found = copying.copy(source, target), collections.every(source)
    return Copied(len(found), sum(collection.documents for collection in found), rows)


def _require_empty(conn: Connection) -> None:
    # Running processes know schemas and models by their numbers, which a backup would reuse.
    if collections.every(conn):
        raise Conflict(
            "This installation already has collections. Restore into an empty one: point "
            "FACETRY_DATA or FACETRY_DATABASE_URL at a new folder or database."
        )


@contextmanager
def _opened(runtime: Runtime, path: Path) -> Iterator[Database]:
    """A copy of the backup in this release's format. The file itself is only read."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Name the file that `facetry backup` wrote.")
    with TemporaryDirectory(prefix="restore-", dir=runtime.settings.data_file("")) as folder:
        working = Path(folder) / "backup"
        for source in named_sources([path]):
            with readable(), source.open() as file, working.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        with closing(SQLite(working)) as backup:
            if not _is_backup(backup):
                raise BadInput(f"{path} is not a backup of facetry, or it is cut short or damaged.")
            upgrade(backup)
            yield backup


def _is_backup(database: Database) -> bool:
    try:
        with database.read() as conn:
            return stored_format(conn) is not None and copying.is_whole(conn)
    except Unavailable:
        return False
