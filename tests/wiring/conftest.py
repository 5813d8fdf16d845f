import pytest

from tests.access.conftest import firm  # noqa: F401


@pytest.fixture
def builder(firm):  # noqa: F811
    builder = firm.teammate("builder")
    builder.apply("{queues: {mine: {}}, agents: {sorter: {kind: worker, consumes: [mine]}}}")
    return builder
