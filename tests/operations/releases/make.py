"""Write this release's small database beside this file: python make.py

Run it once for each release, and keep the files of the earlier ones. Every later release must open
them all.
"""

import gzip
import json
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[2]))

from facetry.domain.people import ADMIN
from facetry.service.running.backups import back_up
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.furnished import furnish, portrait

stem = Path(__file__).with_name(version("facetry"))
with TemporaryDirectory() as folder, closing(Runtime(Settings(Path(folder)))) as runtime:
    token = furnish(runtime)
    back_up(runtime, backup := Path(folder) / "backup", ADMIN)
    Path(f"{stem}.db.gz").write_bytes(gzip.compress(backup.read_bytes(), mtime=0))
    expected = {"token": token, "portrait": portrait(runtime)}
    Path(f"{stem}.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
