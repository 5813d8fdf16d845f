import pytest


@pytest.fixture
def acme(acme):
    acme.apply()
    return acme
