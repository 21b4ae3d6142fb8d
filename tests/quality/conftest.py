import json
import random

import pytest
from typer.testing import CliRunner

from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.corpus import FILLER, WORDS
from support.desk import Desk

FLAT = ("politics", "cooking", "astronomy")


@pytest.fixture
def local(tmp_path):
    """A desk on the embedded database alone, for tests in which the store plays no part."""
    runtime = Runtime(Settings(tmp_path / "data", None))
    yield Desk(runtime)
    runtime.close()


@pytest.fixture
def command(local, tmp_path, monkeypatch):
    """Runs commands within this process, on the data of `local`."""
    from facetry_workers.cli import evaluation, models, review

    monkeypatch.setenv("FACETRY_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("FACETRY_DATABASE_URL", raising=False)
    modules = {"models": models, "review": review, "mistakes": review}

    def run(*arguments, status=0):
        app = modules.get(arguments[0], evaluation).app
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    return run


@pytest.fixture(scope="session")
def blurred():
    """Labelled documents of which about a quarter give no sign of their topic."""

    def build(count, prefix="d"):
        chance, documents = random.Random(prefix), []
        for n in range(count):
            topic = chance.choice(FLAT)
            words = chance.choices(WORDS[topic].split(), k=chance.choice((0, 2, 4, 6)))
            words += chance.choices(FILLER.split(), k=6)
            words.append(chance.choice(WORDS[chance.choice(FLAT)].split()))
            document = {"id": f"{prefix}{n}", "text": " ".join(words)}
            documents.append(document | {"labels": {"topic": [topic]}})
        return documents

    return build
