"""A folder that stands in for a clone, where the docs' shell samples run against a test's own server."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

from tests.support.samples import ROOT

# These never end, or would run the tests inside the tests. They only note their arguments.
NOTE = 'echo "$(basename "$0") $*" >> "$NOTED"'
PROGRAMS = {
    "bin/start": NOTE,
    "bin/test": NOTE,
    ".venv/bin/docker": NOTE,
    ".venv/bin/casework": f'if [[ $1 == serve ]]; then {NOTE}; else exec "$PYTHON" -P -m casework "$@"; fi',
    ".venv/bin/python": 'exec "$PYTHON" "$@"',
}


class Terminal:
    def __init__(self, folder, tenant, server):
        self.folder, self.url, self.shells = folder, server.url, []
        for name, script in PROGRAMS.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
            (folder / name).chmod(0o755)
        (folder / "examples").symlink_to(ROOT / "examples")
        self.environment = server.processes.environment | {
            "PATH": f"{folder}/.venv/bin:{os.environ['PATH']}",
            "PYTHON": sys.executable,
            "NOTED": str(folder / "noted"),
            "CASEWORK_URL": server.url,
            "CASEWORK_API_KEY": tenant.key,
            "no_proxy": "127.0.0.1",
        }

    def run(self, script):
        """Its output. Any command that fails ends it, and so does any refusal that curl gets."""
        script = 'curl() { command curl --fail-with-body "$@"; }\n' + script.replace("http://127.0.0.1:8000", self.url)
        output = self.folder / "output"
        with output.open("w") as file:
            options = {"cwd": self.folder, "env": self.environment, "stdout": file, "stderr": file}
            shell = subprocess.Popen(["bash", "-eo", "pipefail", "-c", script], start_new_session=True, **options)
        self.shells.append(shell)
        assert shell.wait() == 0, output.read_text()
        return output.read_text()

    def python(self, program):
        return self.run(f"python -c {shlex.quote(program)}")

    def noted(self):
        return [line.split() for line in (self.folder / "noted").read_text().splitlines()]

    def close(self):
        """Ends what the samples left in the background."""
        for shell in self.shells:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(shell.pid, signal.SIGKILL)
