import pytest

from agents.models import Revision
from tests.support.browser import Window, chromium, client_of, expect_live
from tests.support.processes import Processes, Server


@pytest.fixture
def desk(acme):
    """`acme`, with the helpdesk process."""
    acme.apply()
    return acme


@pytest.fixture
def model_run(desk):
    """A run under way that pages take for a model's, with no model to call. Tests write its steps."""
    desk.add()
    run = desk.start()
    Revision.objects.update(kind="model")
    return run


@pytest.fixture
def owner(acme):
    return client_of(acme)


@pytest.fixture
def viewer(acme):
    return client_of(acme.teammate("viewer"))


@pytest.fixture(scope="module")
def web(cluster, tmp_path_factory):
    """The web process alone, so that cases move only when a test moves them."""
    with Processes(cluster, tmp_path_factory.mktemp("web")) as processes:
        yield Server(processes, "web")
        assert "Traceback" not in processes.output()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def window(browser):
    window = Window(browser, timezone_id="Asia/Tokyo")
    yield window
    window.page.context.close()
    assert window.faults == []


@pytest.fixture
def watch(window, desk, web):
    """Opens a live page as the owner, and waits for its socket."""

    def open_page(path, server=web):
        window.sign_in(desk, server)
        window.page.goto(f"{server.url}/w/acme/{path}")
        expect_live(window.page)
        return window.page

    return open_page
