"""Time a backup and a restore on each database: python backup_speed.py [DOCUMENTS]"""

import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

from facetry.domain.people import ADMIN
from facetry.service.running.backups import back_up, restore
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.corpus import text
from support.desk import Desk
from support.servers import Postgres


def timed(name, work, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments, ADMIN)
    print(f"{name}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")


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
    timed("backup from SQLite", back_up, source, folder / "first")
    timed("restore to SQLite", restore, sqlite, folder / "first")
    timed("restore to PostgreSQL", restore, server, folder / "first")
    timed("backup from PostgreSQL", back_up, server, folder / "second")
