from contextlib import closing

import pytest
from django.db import connection

from casework import places, startup
from casework.localdb.cluster import Cluster
from tests.support.database import empty_tables
from tests.support.processes import Processes, Server
from tests.support.scripted_model import ScriptedModel
from tests.support.tenants import Tenant


@pytest.fixture(scope="session")
def cluster():
    cluster = Cluster(places.data_dir())
    with cluster.in_use():
        yield cluster


@pytest.fixture(scope="session", autouse=True)
def django_db_setup(cluster, django_db_blocker):
    """Tests commit for real, since locks, hints and the feed all depend on it."""
    with django_db_blocker.unblock():
        startup.migrate()
        yield
        connection.close()


@pytest.fixture(autouse=True)
def _empty_database(django_db_setup):
    empty_tables()


@pytest.fixture
def acme():
    """A workspace, as its owner."""
    return Tenant.create("acme")


@pytest.fixture
def outsider():
    """The owner of another workspace."""
    return Tenant.create("rival")


@pytest.fixture
def model():
    with closing(ScriptedModel()) as model:
        yield model


@pytest.fixture
def bank():
    # Imported here, so that only the tests that use it wait for mcp to load.
    from tests.support.bank import Bank

    with closing(Bank()) as bank:
        yield bank


@pytest.fixture(scope="module")
def server(cluster, tmp_path_factory):
    """`casework serve` on the tests' database, shared by one module's tests."""
    with Processes(cluster, tmp_path_factory.mktemp("server")) as processes:
        yield Server(processes, "serve")


@pytest.fixture
def live(acme, server):
    """`acme`, calling the running server over HTTP."""
    return acme.at(server.url)


@pytest.fixture
def processes(cluster, tmp_path):
    """Starts `casework` commands on the tests' database, and ends them afterwards."""
    with Processes(cluster, tmp_path) as processes:
        yield processes
