"""Keys and tenants. tests/access/routes walks every call as every kind of caller."""

from django.apps import apps

from workspaces.models import ApiKey, User


def test_a_call_needs_a_valid_key(acme):
    for header in ("", "Bearer", "Bearer cw_wrong", f"Basic {acme.key}"):
        assert acme.call("GET", "/me", headers={"Authorization": header}, status=401)["code"] == "unauthenticated"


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
        *("Installation", "Pulse", "Bookmark", "CacheEntry"),
        # Reached only through an attachment, which it outlasts.
        "Blob",
        # One transaction's additions, which name their own queues.
        "TallyChange",
        # Keyed by a membership, a person, or what is shared.
        *("Mailbox", "UnprovedAddress"),
        *(f"{kind}{holder}Share" for kind in ("Queue", "Agent", "Connection") for holder in ("User", "Team")),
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
