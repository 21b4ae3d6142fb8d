"""An installation driven from outside, through the `facetry` command."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count

import httpx

from support.servers import eventually, free_port

TOKEN = "a-token-for-tests"
COMMAND = [sys.executable, "-m", "facetry_workers"]


class Site:
    def __init__(self, folder):
        self.folder, self.port, self.processes, self._files = folder, free_port(), [], count()
        self.env = {key: value for key, value in os.environ.items() if "FACETRY_" not in key}
        self.env |= {"FACETRY_DATA": str(folder / "data"), "FACETRY_ADMIN_TOKEN": TOKEN}
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(
            base_url=f"{self.url}/api/collections/default",
            headers={"Authorization": f"Bearer {TOKEN}"},
            trust_env=False,
            timeout=60,
        )

    def attempt(self, *arguments, input=""):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.folder, input=input, capture_output=True, text=True
        )

    def run(self, *arguments, input=""):
        done = self.attempt(*arguments, input=input)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def lines(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments).splitlines()]

    def file(self, records):
        path = self.folder / f"records-{next(self._files)}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def start(self, *arguments):
        """Start a role in a process group of its own. Its output goes to `log`."""
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                [*COMMAND, *map(str, arguments)],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, role="serve"):
        server = self.start(role, "--port", self.port)

        def is_ready():
            assert server.poll() is None, self.log
            with suppress(httpx.TransportError):
                return self.http.get(f"{self.url}/healthz").is_success

        eventually(is_ready, 240)
        return server

    def settle(self):
        """Wait until the running service has a model and nothing left to do."""

        def settled():
            status = self.http.get("/status").json()
            busy = status["pending"] or status["stale"] or status["unlearned_verdicts"]
            return status if status["model"] and not busy else None

        return eventually(settled, 120)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def close(self):
        self.http.close()
        for process in self.processes:
            self.kill(process)
