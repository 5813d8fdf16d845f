import pytest

from tests.support.browser import client_of


@pytest.fixture
def owner(acme):
    return client_of(acme)
