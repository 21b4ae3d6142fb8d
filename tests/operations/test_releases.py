"""Databases that releases have made. `releases/make.py` writes them."""

import gzip
import json
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from facetry.domain.people import ADMIN
from facetry.service.running.backups import restore
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.corpus import text
from support.desk import Desk, suggested
from support.furnished import assert_goes_on_working, portrait

FOLDER = Path(__file__).with_name("releases")


@pytest.fixture(params=sorted({version("facetry"), *(p.stem for p in FOLDER.glob("*.json"))}))
def release(request, tmp_path):
    file = tmp_path / "facetry.db"
    file.write_bytes(gzip.decompress((FOLDER / f"{request.param}.db.gz").read_bytes()))
    return file, json.loads((FOLDER / f"{request.param}.json").read_text())


def holds(found, expected):
    """A later release may add keys."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def check(runtime, expected):
    assert holds(portrait(runtime), expected["portrait"])
    assert suggested(Desk(runtime).suggest(text("cooking", 99))) == ["topic/food"]
    assert_goes_on_working(runtime, expected["token"])


def test_the_database_of_each_release_opens_with_everything_in_it(release):
    file, expected = release
    with closing(Runtime(Settings(file.parent))) as runtime:
        check(runtime, expected)


def test_the_backup_of_each_release_restores(release, runtime):
    file, expected = release
    restore(runtime, file, ADMIN)
    check(runtime, expected)
