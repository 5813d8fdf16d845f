from contextlib import closing

import pytest

from tests.support.web_service import WebService


@pytest.fixture
def service():
    with closing(WebService()) as service:
        yield service
