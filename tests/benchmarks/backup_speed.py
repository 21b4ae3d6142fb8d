"""Time a backup and a restore on each database: python backup_speed.py [DOCUMENTS]"""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import timed

sys.path.insert(0, str(Path(__file__).parents[1]))

from facetry.domain.people import ADMIN
from facetry.service.running.backups import back_up, restore
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.corpus import text
from support.desk import Desk
from support.servers import Postgres


def report(name, work, *arguments):
    print(f"{name}: {timed(work, *arguments, ADMIN)[1]}")


with ExitStack() as stack:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    stack.callback((postgres := Postgres()).remove)
    source, sqlite, server = (
        stack.enter_context(closing(Runtime(Settings(folder / str(n), url))))
        for n, url in enumerate([None, None, postgres.new_database()])
    )
    body = (text("cooking") * 8)[:1000]
    for start in range(0, int(sys.argv[1]) if sys.argv[1:] else 100_000, 1000):
        Desk(source).submit(*({"id": start + n, "text": body} for n in range(1000)))
    report("backup from SQLite", back_up, source, folder / "first")
    report("restore to SQLite", restore, sqlite, folder / "first")
    report("restore to PostgreSQL", restore, server, folder / "first")
    report("backup from PostgreSQL", back_up, server, folder / "second")
