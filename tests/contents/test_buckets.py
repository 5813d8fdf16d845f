"""Attachments in a real S3-compatible server, on loopback."""

import io
import os
from contextlib import suppress

import pytest
from django.core.files import File
from django.db import transaction
from moto.server import ThreadedMotoServer

from agents.engine.attaching import attach_files
from casework.storages import storages
from queues.attachments.storing import storage
from queues.attachments.tidying import tidy
from tests.contents.samples import add_with, stored_files
from tests.support.database import let_pass
from tests.support.processes import Server


@pytest.fixture
def bucket(settings, monkeypatch):
    """The environment that names it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "CASEWORK_S3_BUCKET": "cases",
        "CASEWORK_S3_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "CASEWORK_S3_REGION": "us-east-1",
        "CASEWORK_S3_PREFIX": "casework/",
        "CASEWORK_S3_KEY_ID": "test",
        "CASEWORK_S3_SECRET": "test",
        # So that boto3 talks to this server and nothing else, and reads none of the machine's settings.
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = storages()
    storage().bucket.create()
    yield environment
    server.stop()


def test_files_go_to_the_bucket_come_back_and_are_tidied(desk, bucket, processes):
    live = desk.at(Server(processes, "web", **bucket).url)
    # Large enough to go in several parts.
    content = os.urandom(9 * 1024 * 1024)

    case = add_with(live, {"scan.bin": content})

    [attachment] = live.get(f"/cases/{case}/attachments")["results"]
    assert live.http.get(f"/attachments/{attachment['id']}").content == content
    [stored] = storage().bucket.objects.all()
    assert stored.key.startswith("casework/files/")

    with suppress(RuntimeError), transaction.atomic():
        attach_files(actor=desk.actor, case_id=case, files=[File(io.BytesIO(b"2"), "lost.txt")])
        raise RuntimeError
    live.call("DELETE", f"/attachments/{attachment['id']}")
    assert len(stored_files()) == 3
    let_pass("25h")
    while not tidy():
        pass
    assert stored_files() == set()
    assert add_with(live, {"a.txt": b"1"})
    storage().bucket.objects.delete()
    storage().bucket.delete()
    assert add_with(live, {"a.txt": b"1"}, status=503)["code"] == "storage_unavailable"
