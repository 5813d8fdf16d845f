"""Every route, from the URL table itself, as nobody, as a viewer and as another tenant."""

import re

import pytest
from django.apps import apps

from casework.api.urls import ROUTES
from casework.intake.models import Import
from queues.models import Queue
from workspaces.models import ApiKey, User

CALLS = [
    (method.upper(), route)
    for route, endpoint in ROUTES.items()
    for method in ("get", "post", "put", "patch", "delete")
    if hasattr(endpoint, method)
]
BODIES = {
    "workspace": {"json": {"postpone_minimum": "1s"}},
    "process": {"json": {"queues": {"new": {}}}},
    "connections/<slug:slug>": {"json": {"kind": "model", "provider": "openai", "model": "m", "secret": "s"}},
    "queues/<slug:slug>/cases": {"json": {"title": "t"}},
    "queues/<slug:slug>/imports": {"files": {"file": ("a.csv", b"title\nt\n")}},
    "me/absence": {"json": {"deputy": "owner@acme.example", "until": "2090-01-01T00:00:00Z"}},
    "documents/<slug:slug>": {"json": {"text": "t"}},
    "agents/<slug:slug>/draft": {"json": {"kind": "worker"}},
    "agents/<slug:slug>/roll-back": {"json": {"number": 1}},
    "runs/<uuid:id>/requests": {"json": {"title": "t"}},
    "runs/settle": {"json": {"runs": []}},
    "runs/<uuid:id>/cases": {"json": {"title": "t"}},
    "runs/<uuid:id>/settle": {"json": {"ending": "complete"}},
}


@pytest.fixture
def call(acme, model):
    """Makes a call about acme's things, as someone."""
    acme.apply()
    model.connect(acme)
    things = {
        "queues": "tickets",
        "agents": "helpdesk",
        "connections": "main",
        "cases": acme.add(),
        "runs": acme.start(),
    }
    acme.add()
    things["requests"] = acme.post(f"/runs/{acme.start()}/requests", {"title": "About tickets"})["id"]
    things["documents"] = acme.call("PUT", "/documents/policy", {"text": "About tickets"})["slug"]
    things["imports"] = Import.objects.create(workspace=acme.workspace, queue=Queue.objects.first()).id

    def call(caller, method, route, **options):
        path = re.sub("<.*?>", lambda _: str(things[route.partition("/")[0]]), route)
        return caller.http.request(method, f"/{path}", **(BODIES.get(route, {}) if method != "GET" else {}), **options)

    return call


def test_every_call_needs_a_valid_key(acme, call):
    for header in ("", "Bearer", "Bearer cw_wrong", f"Basic {acme.key}"):
        for method, route in CALLS:
            reply = call(acme, method, route, headers={"Authorization": header})
            assert (reply.status_code, reply.json()["code"]) == (401, "unauthenticated"), (method, route)


def test_a_viewer_reads_everything_and_changes_nothing(acme, call):
    viewer = acme.teammate("viewer")

    for method, route in CALLS:
        assert call(viewer, method, route).status_code == (200 if method == "GET" else 403), (method, route)


def test_another_tenants_things_are_not_found(outsider, call):
    for method, route in CALLS:
        reply = call(outsider, method, route) if method != "PUT" else None
        if reply and "<" in route:
            assert (reply.status_code, reply.json()["code"]) == (404, "not_found"), (method, route)
        elif reply and method == "GET":
            assert not re.search("acme|tickets|helpdesk|scripted", reply.text), route


def test_another_tenants_run_in_a_body_is_not_found(acme, outsider):
    acme.apply()
    case = acme.add()

    [result] = outsider.post("/runs/settle", {"runs": [{"id": acme.start(), "ending": "complete"}]})["results"]

    assert (result["status"], acme.case(case)["status"]) == (404, "in_progress")


def test_tenants_with_the_same_slugs_and_keys_share_nothing(acme, outsider):
    for tenant in (acme, outsider):
        tenant.apply()
    ours, theirs = acme.add(key="K"), outsider.add(key="K")

    assert ours != theirs
    assert [run["case"]["id"] for run in acme.claim(limit=10)] == [ours]


def test_every_row_belongs_to_a_workspace():
    ours = [
        model
        for model in apps.get_models()
        if model.__module__.split(".")[0] in ("core", "workspaces", "queues", "agents", "casework")
    ]

    assert {model.__name__ for model in ours if not hasattr(model, "workspace_id")} == {
        *("Workspace", "User", "SignInLink"),
        *("Installation", "Pulse", "Bookmark"),
        # Keyed by its membership.
        "Mailbox",
    }


def test_only_a_hash_of_a_key_is_stored(acme):
    assert acme.key[3:-4] not in repr(
        [bytes(v) if isinstance(v, memoryview) else v for v in ApiKey.objects.values_list().get()]
    )


def test_a_deactivated_persons_key_stops_working(acme):
    User.objects.update(is_active=False)

    assert acme.get("/workspace", status=401)["code"] == "unauthenticated"


def test_unknown_paths_and_methods_get_a_problem_document(acme):
    assert acme.get("/queues/", status=404)["code"] == acme.get("/cases/17", status=404)["code"] == "not_found"
    assert acme.call("DELETE", "/workspace", status=405)["code"] == "method_not_allowed"


def test_health_is_answered_under_any_host_name_and_other_calls_say_what_to_set(acme):
    elsewhere = {"Host": "casework:8000"}

    assert acme.http.get("http://localhost/healthz", headers=elsewhere).status_code == 200
    assert "CASEWORK_HOSTS" in acme.call("GET", "/workspace", headers=elsewhere, status=400)["detail"]
