from types import SimpleNamespace

import pytest

from casework.operating.actions.operators import add_operator
from tests.pages.conftest import browser, desk, web, window  # noqa: F401
from tests.support.browser import client_of


@pytest.fixture
def operator():
    """A member of no workspace."""
    return SimpleNamespace(user=add_operator(email="root@host.example"))


@pytest.fixture
def admin(operator):
    return client_of(operator)
