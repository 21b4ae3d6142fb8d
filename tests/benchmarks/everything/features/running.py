"""What an operator does."""

from contextlib import contextmanager

from benchmarks.everything.feature import Feature
from facetry.domain.people import ADMIN
from facetry.service.collaboration import people
from facetry.service.running import backups, dead_letters, operations

_BACKUP = "backup"


@contextmanager
def _with_a_backup(b):
    if not (b.folder / _BACKUP).exists():
        _back_up(b)
    yield b


def _back_up(b):
    backups.back_up(b.runtime, b.folder / _BACKUP, ADMIN, replace=True)


def _restore(b):
    with b.another() as empty:
        backups.restore(empty.runtime, b.folder / _BACKUP, ADMIN)


def _restore_by_command(b):
    with b.another() as empty:
        empty.command("restore", b.folder / _BACKUP)


FEATURES = [
    Feature(
        "overview",
        library=lambda b: operations.overview(b.runtime, ADMIN),
        command=lambda b: b.command("overview"),
        http=lambda b: b.get("/api/operations"),
        web=lambda b: (b.page("operations"), b.page("queues")),
    ),
    Feature("metrics", http=lambda b: b.get("/metrics")),
    Feature("health", http=lambda b: b.get("/healthz")),
    Feature("doctor", command=lambda b: b.site.attempt("doctor")),  # it finds no background worker
    Feature(
        "dead letters",
        library=lambda b: dead_letters.listed(b.runtime, ADMIN),
        command=lambda b: b.command("dead list"),
        http=lambda b: b.get("/api/dead-letters"),
        web=lambda b: b.page("dead-letters"),
    ),
    Feature(
        "add a person, with a token",
        library=lambda b: (
            people.set_role(*b.at, "ada", "editor", ADMIN),
            people.create_token(*b.at, "ada", ADMIN),
        ),
        command=lambda b: (
            b.command("people add ada --role editor"),
            b.command("tokens create ada"),
        ),
        http=lambda b: (
            b.post("people", {"name": "ada", "role": "editor"}),
            b.post("tokens", {"person": "ada"}),
        ),
        web=lambda b: (
            b.form("set-role", person="ada", role="editor"),
            b.form("create-token", person="ada"),
        ),
    ),
    Feature(
        "back up", library=_back_up, command=lambda b: b.command(f"backup {_BACKUP} --replace")
    ),
    Feature("restore", within=_with_a_backup, library=_restore, command=_restore_by_command),
]
