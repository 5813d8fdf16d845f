"""The commands as a newcomer runs them, with no DATABASE_URL."""

import json
import os
import re
import shutil
import socket
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from casework.localdb.cluster import Cluster
from tests.support.processes import Server, family, is_alive
from tests.support.tenants import Tenant
from tests.support.waiting import eventually, in_background

ROOT = Path(__file__).parents[2]


@pytest.fixture
def fresh(processes, tmp_path):
    """Commands with a new data folder, inside one that only we may enter, and with a space in its name."""
    folder = tmp_path / "my data"
    tmp_path.chmod(0o700)
    processes.environment |= {"CASEWORK_DATA_DIR": str(folder), "DATABASE_URL": "", "CASEWORK_PRIVATE_HOSTS": ""}
    processes.folder = folder
    yield processes
    cluster = Cluster(folder)
    for process in processes.started:
        process.terminate()
        process.wait(60)
    cluster.stop()
    shutil.rmtree(cluster.socket_dir, ignore_errors=True)


def create_workspace(processes, slug="acme"):
    done = processes.run("workspace", "create", slug, "--owner", "owner@acme.example", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_serve_keeps_its_data_stops_cleanly_and_loosens_no_folder(fresh, tmp_path):
    early = create_workspace(fresh, "early")
    server = Server(fresh, "serve")
    created = create_workspace(fresh)
    assert set(created) == {"workspace", "api_key", "sign_in_url"}
    assert created["sign_in_url"].startswith(f"{server.url}/sign-in/")
    assert Tenant(None, early["api_key"], server.url).get("/workspace")["slug"] == "early"
    tenant = Tenant(None, created["api_key"], server.url)
    tenant.apply()
    case = tenant.add()
    waiting = in_background(lambda: tenant.claim("expert", wait="5m"))
    assert tenant.claim("expert", wait="1s") == []
    tree = family(server.process)
    assert [c.laddr.ip for c in tree[0].net_connections() if c.status == "LISTEN"] == ["127.0.0.1"]

    assert server.stop() == 0
    assert waiting.result() == []
    assert not any(map(is_alive, tree))
    assert not Cluster(fresh.folder).is_running()
    assert "Traceback" not in fresh.output()
    for path in (tmp_path, fresh.folder, fresh.folder / "secret-key", fresh.folder / "encryption-keys"):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    assert tenant.at(Server(fresh, "serve").url).case(case)["status"] == "pending"


def test_serve_starts_again_whatever_dies_and_takes_its_children_with_it(fresh):
    server = Server(fresh, "serve")
    tenant = Tenant(None, create_workspace(fresh)["api_key"], server.url)
    tenant.apply("{queues: {tickets: }, agents: {auto: {kind: rules, consumes: [tickets], rules: [complete: ]}}}")

    for child in psutil.Process(server.process.pid).children():
        child.kill()
    Cluster(fresh.folder).stop("immediate")

    eventually(server.is_healthy, 60)
    assert tenant.wait_for(tenant.add())["status"] == "completed"
    tree = family(server.process)
    server.process.kill()
    eventually(lambda: not any(map(is_alive, tree)))


def demo_tenant(server):
    key = eventually(lambda: re.findall(r"cw_\S+", server.processes.output()))[-1]
    return Tenant(None, key, server.url)


def test_the_demo_runs_from_a_wheel_outside_the_checkout_and_credits_a_complaint(fresh, tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    where = [sys.executable, "-P", "-c", "from casework import places; print(places.shipped('templates'))"]
    assert subprocess.check_output(where, env=os.environ | {"PYTHONPATH": str(site)}, text=True).startswith(str(site))

    server = Server(fresh, "demo", PYTHONPATH=str(site))
    demo = demo_tenant(server)

    first = eventually(lambda: demo.get("/queues/complaints/cases", search="twice", status="completed")["results"])[0]
    assert first["data"]["credit"] == first["data"]["amount"]
    assert {agent["kind"] for agent in demo.get("/agents")["results"]} == {"rules"}
    [request, *_] = eventually(lambda: demo.get("/requests?status=open")["results"], 90)
    demo.post(f"/requests/{request['id']}/answer", {"decision": "approve"})
    assert demo.wait_for(request["case"])["data"]["credit"] == request["arguments"]["amount"] >= 200
    assert "rules agents" in demo.get("/workspace")["description"]
    page = demo.http.get(re.search(r"http\S+/sign-in/\S+", fresh.output())[0])
    assert demo.http.get(server.url + re.search(r'/static/[^"]+\.css', page.text)[0]).status_code == 200


def test_with_a_model_the_demo_follows_its_written_procedures(fresh, model):
    demo = demo_tenant(Server(fresh, "demo", "--model", "scripted", "--model-url", model.url))

    eventually(lambda: demo.counts("complaints").get("completed"), 60)
    assert {agent["kind"] for agent in demo.get("/agents")["results"]} == {"model"}
    assert "hand over to billing-specialist" in model.heard[0].instructions


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["workspace", "create", "acme", "--owner", "a@acme.example"], 'already a workspace "acme"'),
        (["workspace", "create", "My Company", "--owner", "a@acme.example"], "lower-case"),
        (["workspace", "create", "new", "--owner", "nobody"], "name@example.com"),
        (["sign-in-link", "stranger@acme.example"], "Nobody has"),
        (["demo", "--port", "0", "--model", "some-model"], "--model-url"),
    ],
)
def test_a_mistake_gets_a_sentence_and_no_traceback(acme, processes, arguments, told):
    done = processes.run(*arguments)

    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert told in done.stderr


def test_a_port_in_use_is_named(processes):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = processes.run("serve", "--port", str(taken.getsockname()[1]))

    assert "Try another --port" in done.stderr
