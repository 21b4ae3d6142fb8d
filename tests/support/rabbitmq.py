"""A real RabbitMQ for tests: loopback only, with its own ports, folder and port mapper."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

from amqp import Connection
from amqp.exceptions import AMQPError

from support.servers import eventually, free_port, program


class RabbitMQ:
    """`stop` is a crash, after which `start` finds the durable queues. `remove` ends it all."""

    def __init__(self, folder):
        # Debian's wrapper in /usr/sbin would switch to the system's user and folders.
        self.command = [program("rabbitmq-server", "/usr/lib/rabbitmq/bin")]
        self.folder = folder / "rabbitmq"
        self.folder.mkdir()
        self.port, mapper_port = free_port(), free_port()
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}//"
        self.env = self._environment(mapper_port)
        mapper = [program("epmd"), "-address", "127.0.0.1", "-port", str(mapper_port)]
        self.mapper = self.process = self._run(mapper)
        try:
            eventually(lambda: _listens(mapper_port))
            self.start()
        except BaseException:
            self.remove()
            raise

    def start(self):
        self.process = self._run(self.command)
        eventually(self._answers, 180)

    def stop(self):
        _kill(self.process)

    def remove(self):
        self.stop()
        _kill(self.mapper)

    def connect(self):
        return Connection(f"127.0.0.1:{self.port}", confirm_publish=True)

    def _environment(self, mapper_port):
        files = {
            "CONFIG_FILE": ("rabbitmq.conf", f"listeners.tcp.only = 127.0.0.1:{self.port}\n"),
            "ADVANCED_CONFIG_FILE": ("advanced.config", "[].\n"),
            "ENABLED_PLUGINS_FILE": ("plugins", "[].\n"),
            "CONF_ENV_FILE": ("env.conf", ""),
        }
        for name, content in files.values():
            (self.folder / name).write_text(content)
        settings = {key: self.folder / name for key, (name, _) in files.items()} | {
            "NODENAME": f"test{self.port}@localhost",
            "DIST_PORT": free_port(),
            "MNESIA_BASE": self.folder / "data",
            "LOG_BASE": self.folder / "logs",
            "SERVER_ADDITIONAL_ERL_ARGS": "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none"
            " -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
        }
        return {f"RABBITMQ_{key}": str(value) for key, value in settings.items()} | {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(mapper_port),
        }

    def _run(self, command):
        with (self.folder / "log").open("ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen(
                command, env=self.env, cwd=self.folder, start_new_session=True, **options
            )

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError, AMQPError), self.connect():
            return True


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _kill(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
