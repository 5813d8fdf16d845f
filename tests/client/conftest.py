from contextlib import closing

import pytest

from casework_client import Client
from tests.support.relay import Relay


@pytest.fixture
def relay():
    with closing(Relay()) as relay:
        yield relay


@pytest.fixture
def client(acme, relay):
    acme.apply()
    with Client(relay.url, acme.key) as client:
        yield client


@pytest.fixture
def work(acme, relay, client):
    """Works until there is nothing to claim, with a key that can do nothing else."""
    key = acme.post("/keys", {"name": "Worker", "scopes": ["work"]})["secret"]
    with Client(relay.url, key) as worker:
        yield lambda handler, agent="helpdesk", **options: worker.work(agent, handler, **{"until_idle": True} | options)
