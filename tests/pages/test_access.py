import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from agents.models import Call, Step
from casework.console.pages.home import HomePage
from casework.console.urls import in_workspace
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words


@pytest.fixture
def paths(desk, owner):
    """One address for every route within a workspace."""
    case, run = desk.add(), desk.start()
    Step.objects.create(
        workspace=desk.workspace, run_id=run, case_id=case, attempt=1, number=1, kind="reply", content={"text": "Hello"}
    )
    tool = {"connection": "bank", "tool": "pay", "read_only": False, "asked": {}, "arguments": {}, "status": "started"}
    call = Call.objects.create(workspace=desk.workspace, run_id=run, case_id=case, step=1, idempotency_key=run, **tool)
    desk.call("PUT", "/documents/terms", {"text": "Be kind."})
    desk.call("PUT", "/connections/erp", {"kind": "http", "url": "https://erp.example"})
    upload = {"action": "import", "file": SimpleUploadedFile("a.csv", b"title,n\nA,1\n")}
    paths = {
        "home": "",
        "inbox": "inbox/",
        "request": f"requests/{ask(open_desk(desk))['id']}/",
        "work": "agents/clerks/work/",
        "queue": "queues/tickets/",
        "case": f"cases/{case}/",
        "case-data": f"cases/{case}/data/",
        "event-detail": f"cases/{case}/events/1/",
        "run": f"runs/{run}/",
        "step-detail": f"runs/{run}/steps/1/",
        "agent": "agents/helpdesk/",
        "agent-editor": "agents/helpdesk/edit/",
        "agent-changes": "agents/helpdesk/changes/",
        "new-agent": "new-agent/",
        "call-detail": f"runs/{run}/calls/{call.id}/",
        "documents": "documents/",
        "document": "documents/terms/",
        "new-document": "new-document/",
        "connections": "connections/",
        "connection": "connections/erp/",
        "connection-editor": "connections/erp/edit/",
        "operation": "connections/erp/operation/",
        "openapi": "connections/erp/openapi/",
        "new-connection": "new-connection/",
        "budget": "budget/",
        "import": owner.post("/w/acme/queues/tickets/", upload).url.removeprefix("/w/acme/"),
        "process": "process/",
    }
    assert paths.keys() == {route.name for route in in_workspace}
    return paths


def statuses(client, paths, workspace="acme", method="get"):
    return {name: getattr(client, method)(f"/w/{workspace}/{path}").status_code for name, path in paths.items()}


def test_an_owner_sees_every_page(owner, paths):
    assert set(statuses(owner, paths).values()) == {200}


def test_a_viewer_sees_every_page_but_those_for_making_changes(viewer, paths):
    assert statuses(viewer, paths) == dict.fromkeys(paths, 200) | {
        "process": 403,
        "agent-editor": 403,
        "new-agent": 403,
        "new-document": 403,
        "connection-editor": 403,
        "operation": 403,
        "openapi": 403,
        "new-connection": 403,
    }


@pytest.mark.parametrize("method", ["get", "post"])
def test_an_outsider_finds_nothing(outsider, paths, method):
    assert set(statuses(client_of(outsider), paths, method=method).values()) == {404}


def test_another_tenants_ids_are_not_found_in_ones_own_workspace(outsider, paths):
    assert statuses(client_of(outsider), paths, "rival") == dict.fromkeys(paths, 404) | {
        "home": 200,
        "inbox": 200,
        "process": 200,
        "new-agent": 200,
        "documents": 200,
        "new-document": 200,
        "connections": 200,
        "new-connection": 200,
        "budget": 200,
    }


def test_nobody_is_sent_to_sign_in(paths):
    for path in paths.values():
        assert client_of().get(f"/w/acme/{path}").url == f"/sign-in/?next=/w/acme/{path}"


@pytest.mark.parametrize(
    ("page", "action"), [("queue", "add"), ("queue", "import"), ("case", "cancel"), ("process", "apply")]
)
def test_a_viewer_changes_nothing(desk, viewer, paths, page, action):
    assert f'value="{action}"' not in viewer.get(f"/w/acme/{paths[page]}").text
    assert viewer.post(f"/w/acme/{paths[page]}", {"action": action, "title": "New"}).status_code == 403
    assert desk.counts() == {"in_progress": 1}


@pytest.mark.parametrize("value", ["\0", "-1", "9" * 30, "é" * 2000])
def test_a_bad_parameter_breaks_no_page(owner, paths, value):
    for name in ("status", "search", "key", "before", "until", "revision", "start", "at"):
        assert max(statuses(owner, {page: f"{path}?{name}={value}" for page, path in paths.items()}).values()) < 500


def test_pages_take_no_more_queries_when_there_is_more_to_show(desk, owner, paths):
    def queries(path):
        owner.get(f"/w/acme/{path}")
        with CaptureQueriesContext(connection) as captured:
            owner.get(f"/w/acme/{path}")
        return len(captured)

    def work(times):
        for number in range(times):
            desk.post(f"/{paths['run']}cases", {"cases": [{"title": "Child"}]})
            desk.post(f"/{paths['run']}update", {"data": {"n": number}})
            desk.apply(f"{{queues: {{q{number}: }}, agents: {{a{number}: {{kind: worker, consumes: [q{number}]}}}}}}")

    work(1)
    before = {name: queries(path) for name, path in paths.items()}
    work(8)
    desk.add_many(70)
    assert {name: queries(path) for name, path in paths.items()} == before


@pytest.mark.parametrize("path", ["/sign-in/", "/w/acme/", "/nowhere/"])
def test_every_response_forbids_inline_script_and_style(owner, path):
    policy = owner.get(path)["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("error", "status", "heading"), [(OperationalError, 503, "Back shortly"), (KeyError, 500, "Something broke")]
)
def test_a_failure_gets_a_page_that_needs_no_database(acme, monkeypatch, error, status, heading):
    def fail(page):
        raise error("a secret")

    monkeypatch.setattr(HomePage, "load", fail)
    reply = client_of(acme, raise_request_exception=False).get("/w/acme/")
    assert reply.status_code == status
    assert heading in words(reply)
    assert "a secret" not in reply.text
