from contextlib import closing

import pytest

from tests.access.routes.world import World
from tests.support.database import empty_tables
from tests.support.web_service import WebService


@pytest.fixture(autouse=True)
def _empty_database():
    """These tests share one world, and roll back what they do to it."""


@pytest.fixture(scope="module")
def world(django_db_setup):
    empty_tables()
    with closing(WebService()) as service:
        yield World(service.url)
