from contextlib import closing

import pytest

from tests.support.receiver import Receiver, wait_for_stragglers


@pytest.fixture(autouse=True)
def _helpdesk(_empty_database, acme):
    acme.apply()
    yield
    wait_for_stragglers()


@pytest.fixture
def erp():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def crm():
    with closing(Receiver()) as receiver:
        yield receiver
