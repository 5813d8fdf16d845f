"""The worker from the docs, where only the client is installed. WORKER_TEST_CASES=10000 runs it at full size."""

import importlib.util
import itertools
import os
import re
import subprocess
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.support.processes import Server, kill
from tests.support.samples import ROOT, samples

# The worker prints more than a pipe holds, so it cannot have finished before the test has read on.
CASES = int(os.environ.get("WORKER_TEST_CASES", 2_000))


def build(project, folder):
    return next(WheelBuilder(str(project)).build(directory=str(folder), versions=["standard"]))


@pytest.fixture
def python(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", build(ROOT / "client", tmp_path)]
    subprocess.run([sys.executable, "-I", "-m", "pip", "--python", python, *install], check=True)
    # What it declares comes from this environment, so that the test needs no index.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    for needed in tomllib.loads((ROOT / "client/pyproject.toml").read_text())["project"]["dependencies"]:
        name = re.match(r"\w+", needed)[0]
        (packages / name).symlink_to(Path(importlib.util.find_spec(name).origin).parent)
    assert (packages / "casework_client/py.typed").exists()
    assert subprocess.run([python, "-I", "-c", "import django"], capture_output=True).returncode
    return python


@pytest.mark.timeout(900)
def test_it_finishes_every_case_once_through_a_killed_server_and_stops_on_sigterm(acme, processes, python):
    [process], [program] = samples("client.md", "yaml"), samples("client.md", "python", "concurrency=50")
    acme.apply(process.text)
    ids, server = acme.add_many(CASES), Server(processes, "serve")
    key = acme.post("/keys", {"name": "Worker", "scopes": ["work"]})["secret"]
    environment = {"CASEWORK_URL": server.url, "CASEWORK_API_KEY": key}

    worker = subprocess.Popen([python, "-I", "-c", program.text], env=environment, stdout=subprocess.PIPE, text=True)
    processes.started.append(worker)
    lines = list(itertools.islice(worker.stdout, CASES // 10))
    kill(server.process)
    assert acme.counts()["pending"]
    Server(processes, "serve", port=server.port)
    lines += itertools.islice(worker.stdout, CASES - len(lines))
    worker.terminate()
    lines += worker.stdout

    assert worker.wait() == 0
    assert sorted(line.split()[-1] for line in lines) == sorted(ids)
    assert acme.counts() == {"completed": CASES}


def test_the_servers_wheel_carries_the_client(tmp_path):
    with zipfile.ZipFile(build(ROOT, tmp_path)) as wheel:
        [metadata] = [name for name in wheel.namelist() if name.endswith("/METADATA")]
        assert "casework_client/client.py" in wheel.namelist()
        assert not re.search("Requires-Dist: casework", wheel.read(metadata).decode())
