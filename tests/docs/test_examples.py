"""The `sh` and `python` blocks of each page run as written, in order, in a folder of their own.

The folder holds the sample files and a trained installation. Only ports are replaced.
A line of Python whose comment is a list has to give that list.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

import pytest

from docs import samples
from docs.pages import PAGES
from support.servers import program
from support.site import TOKEN

RUNNABLE = ("sh", "python")
STARTS_EMPTY = {"tutorial"}

_STARTS_A_SERVER = re.compile(r"facetry (?:serve|api)\b(.*)")
_SHOWN_VALUE = re.compile(r"^(\S.*?)  # (\[.*\])$", re.MULTILINE)
_ADDRESS = re.compile(r"(?:://(?:[^/@\s]*@)?|(?=localhost|127\.0\.0\.1))([\w.:-]+)")


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    samples.write_files(folder)
    return folder, samples.install(folder / "facetry-data")


class Reader:
    """Someone who types a page's blocks into one terminal and one Python session."""

    def __init__(self, site, code, get_fixture):
        self.site, self.names, self.ports = site, {}, {"8000": str(site.port)}
        self.tools = site.folder / ".bin"
        self.tools.mkdir()
        folders = self.tools, Path(sys.executable).parent, site.env["PATH"]
        site.env |= {"PATH": os.pathsep.join(map(str, folders)), "no_proxy": "*"}
        if "curl " in code:
            self._alias("curl", "--fail")
        if "redis" in code:
            self.redis = get_fixture("redis_server")
            self.ports["6379"] = str(self.redis.port)
            self._alias("redis-cli", f"-e -h 127.0.0.1 -p {self.redis.port}")
        if not _STARTS_A_SERVER.search(code):
            self._start_roles(code)

    def run(self, block):
        code = self._with_own_ports(block.content)
        if block.info == "python":
            exec(_SHOWN_VALUE.sub(r"assert \1 == \2", code), self.names)
        else:
            self._shell(code)
        if "XREAD" in code:  # redis-cli succeeds even if no answer comes
            assert self.redis.client.xlen("facetry:suggestions")
            assert not self.redis.client.xlen("facetry:dead")

    def _alias(self, name, options):
        (self.tools / name).write_text(f'#!/bin/sh\nexec {program(name)} {options} "$@"\n')
        (self.tools / name).chmod(0o755)

    def _start_roles(self, code):
        if "redis" in code:
            self.site.env["FACETRY_REDIS_URL"] = self.redis.url
            self.site.start(*(("worker", "--queue", "intake") if "Celery" in code else ("stream",)))
        if ":8000" in code:
            self.site.serve("api")

    def _with_own_ports(self, code):
        code = re.sub(r"(?:(?<=:)|(?<=--port ))(8000|6379)\b", lambda m: self.ports[m[0]], code)
        code = code.replace("localhost:", "127.0.0.1:")
        own = {f"127.0.0.1:{port}" for port in self.ports.values()}
        named = set(_ADDRESS.findall(re.sub(r"--origin \S+", "", code)))
        assert named <= own, "a block that needs another server must be a `console` block"
        assert all(f"--port {self.site.port}" in rest for rest in _STARTS_A_SERVER.findall(code))
        return code

    def _shell(self, code):
        with TemporaryFile("w+") as output:
            shell = subprocess.Popen(
                ["bash", "-euxo", "pipefail", "-c", code],
                env=self.site.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            self.site.processes.append(shell)  # so that closing the site ends what it left
            status = shell.wait(timeout=120)
            output.seek(0)
            assert status == 0, output.read()[-3000:]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.blocks(*RUNNABLE)], ids=lambda page: page.name
)
def test_the_examples_run_as_written(page, furnished, site, request, monkeypatch):
    del site.env["FACETRY_DATA"]
    if page.name in STARTS_EMPTY:
        del site.env["FACETRY_ADMIN_TOKEN"]
    else:
        folder, variables = furnished
        shutil.copytree(folder, site.folder, dirs_exist_ok=True)
        site.env |= variables | {"TOKEN": TOKEN}
    blocks = page.blocks(*RUNNABLE)
    reader = Reader(site, "".join(block.content for block in blocks), request.getfixturevalue)

    monkeypatch.chdir(site.folder)
    for name in os.environ.keys() - site.env.keys():
        monkeypatch.delenv(name)
    for name, value in site.env.items():
        monkeypatch.setenv(name, value)
    for block in blocks:
        reader.run(block)
