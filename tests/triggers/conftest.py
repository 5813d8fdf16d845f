from contextlib import closing

import pytest

from tests.support.imap_server import ImapServer
from tests.triggers.helpers import PROCESS


@pytest.fixture(autouse=True)
def _process(acme):
    acme.apply(PROCESS)


@pytest.fixture
def imap(acme):
    with closing(ImapServer()) as server:
        server.connect(acme)
        yield server
