import os
import socket
import subprocess
import sys
from contextlib import suppress

import httpx2
import psutil

from tests.support.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def family(process):
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        return [root, *root.children(recursive=True)]
    return []


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(process):
    """SIGKILL a command and all that it started."""
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


class Processes:
    """Real `casework` commands. Their output is printed at the end, for pytest to show if a test failed."""

    def __init__(self, cluster, folder):
        self.environment = os.environ | {"DATABASE_URL": cluster.url}
        del self.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]
        self.log = folder / "processes.log"
        self.log.touch()
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.started:
            if process.poll() is None:
                kill(process)
        print(self.output())

    def output(self):
        return self.log.read_text()

    def start(self, *arguments, **environment):
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "casework", *map(str, arguments)]
            process = subprocess.Popen(command, env=self.environment | environment, stdout=log, stderr=log)
        self.started.append(process)
        return process

    def run(self, *arguments, **environment):
        command = [sys.executable, "-m", "casework", *arguments]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True)


class Server:
    """A command that listens: `serve`, `demo` or `web`."""

    def __init__(self, processes, *arguments, port=None, **environment):
        self.processes = processes
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = processes.start(*arguments, "--port", self.port, **environment)
        eventually(self.is_healthy, 90)

    def is_healthy(self):
        assert self.process.poll() is None, self.processes.output()
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        return False

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
