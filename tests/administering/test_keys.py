import re
from dataclasses import replace
from datetime import timedelta

import pytest

from casework.api.urls import ROUTES
from core import clock
from tests.administering.helpers import SETTINGS, logged, tables_holding, with_key
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from tests.support.forms import send
from workspaces import api_keys
from workspaces.models import ApiKey

KEYS = f"{SETTINGS}keys/"


def in_days(days):
    return (clock.now() + timedelta(days=days)).isoformat()


def refusal(tenant, status, **fields):
    return list(tenant.post("/keys", {"name": "Key"} | fields, status=status)["errors"])


def test_a_key_shows_its_last_use_and_stops_when_revoked_or_expired(acme):
    revoked, expiring = (
        acme.post("/keys", {"name": "K", "scopes": ["read"], "expires_at": in_days(n)}) for n in (9, 1)
    )
    assert revoked["last_used_at"] is None
    replace(acme, key=revoked["secret"]).get("/queues")

    assert acme.call("DELETE", f"/keys/{revoked['id']}")["last_used_at"]
    let_pass("2d")

    for key in (revoked, expiring):
        assert replace(acme, key=key["secret"]).get("/queues", status=401)
    assert [key["status"] for key in acme.get("/keys")["results"]] == ["active", "revoked", "expired"]
    assert logged(acme, "api_key.revoked")[0]["changed"] == ["status"]


def test_a_secret_is_shown_once_and_stored_nowhere(acme, owner):
    body = {"name": "Twice", "scopes": ["read"]}
    first, again = (acme.post("/keys", body, headers={"Idempotency-Key": "k"}) for _ in range(2))
    page = send(owner, KEYS, "create", {"name": "By hand", "scopes": ["read"]})
    secret = re.search('value="(cw_.+?)"', page.text)[1]

    assert again == first | {"secret": None}
    assert replace(acme, key=secret).get("/queues")
    assert "no-store" in page["Cache-Control"]
    assert secret not in owner.get(KEYS).text + str(owner.cookies) + str(dict(owner.session))
    assert tables_holding(secret) == tables_holding(first["secret"]) == []
    assert "core_storedreply" in tables_holding("Twice")


def test_members_manage_their_own_keys_and_admins_everyones(acme, outsider):
    viewer, admin = acme.teammate("viewer"), acme.teammate("admin")
    theirs = f"/keys/{acme.membership.api_keys.get().id}"

    assert [key["member"] for key in viewer.get("/keys")["results"]] == [viewer.user.email]
    assert len(admin.get("/keys")["results"]) == 3
    for stranger in (viewer, outsider):
        assert stranger.get(theirs, status=404)
        assert stranger.call("DELETE", theirs, status=404)
    assert client_of(viewer).post(f"{SETTINGS[:-1]}{theirs}/", {"action": "revoke"}).status_code == 404
    assert admin.call("DELETE", theirs)["status"] == "revoked"


def test_a_key_without_the_admin_scope_manages_no_keys(acme):
    key = with_key(acme, "read", "add", "build", "connect", "operate", "answer")
    own = f"/keys/{ApiKey.objects.get(name='Scoped').id}"

    for method, path in [("GET", "/keys"), ("POST", "/keys"), ("GET", own), ("DELETE", own)]:
        assert key.call(method, path, status=403)["code"] == "scope_missing"


def test_a_key_makes_no_key_with_more_scopes_or_a_longer_life(acme):
    expiry = in_days(10)
    maker = with_key(acme, "admin", "add", expires_at=expiry)

    assert refusal(maker, 403, scopes=["all"], expires_at=expiry) == ["scopes"]
    assert refusal(maker, 403, scopes=["add", "work"], expires_at=expiry) == ["scopes"]
    assert refusal(maker, 403, scopes=["add"]) == ["expires_at"]
    assert refusal(maker, 403, scopes=["add"], expires_at=in_days(11)) == ["expires_at"]
    assert with_key(maker, "read", "add", expires_at=expiry).get("/queues")


def test_a_key_makes_no_key_with_wider_limits(acme):
    acme.apply()
    maker = with_key(acme, "add", queues=["tickets"])
    ApiKey.objects.filter(name="Scoped").update(scopes=["admin", "add"])

    assert refusal(maker, 403, scopes=["add"]) == ["queues"]
    assert refusal(maker, 400, scopes=["add"], queues=["tickets", "follow-ups"]) == ["queues"]


def test_a_member_makes_no_key_beyond_their_role_or_sight(acme):
    acme.apply()
    acme.call("PATCH", "/queues/tickets/access", {"restricted": True})
    clerk = acme.teammate("operator")

    assert refusal(clerk, 403, scopes=["build"]) == refusal(clerk, 403, scopes=["admin"]) == ["scopes"]
    assert refusal(clerk, 400, scopes=["add"], queues=["tickets"]) == ["queues"]
    assert with_key(clerk, "all").get("/audit", status=403)
    assert "tickets" not in client_of(clerk).get(KEYS).text


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"scopes": []}, "scopes"),
        ({"scopes": ["write"]}, "scopes[0]"),
        ({"scopes": ["work", "answer"]}, "scopes"),
        *[({"scopes": [scope], "queues": ["tickets"]}, "scopes") for scope in ("all", "build")],
        *[({"scopes": ["add", scope], "agents": ["helpdesk"]}, "scopes") for scope in ("connect", "admin")],
        ({"scopes": ["work"], "agents": ["nobody"]}, "agents"),
        ({"scopes": ["add"], "expires_at": "2001-01-01T00:00:00Z"}, "expires_at"),
    ],
)
def test_a_bad_key_is_refused(acme, fields, field):
    acme.apply()

    assert refusal(acme, 400, **fields) == [field]


def test_a_member_has_only_so_many_keys(acme, monkeypatch):
    monkeypatch.setattr(api_keys, "MOST_KEYS_EACH", 1)

    assert acme.post("/keys", {"name": "More", "scopes": ["read"]}, status=409)["code"] == "too_many_keys"


def test_a_workers_key_works_only_its_agent_and_cannot_approve_its_own_request(acme):
    open_desk(acme).add("refunds")
    worker = with_key(acme, "work", agents=["refunder"])

    request = worker.post(f"/runs/{worker.start('refunder')}/requests", {"kind": "approval", "title": "Refund"})

    assert worker.answer(request, "approve", status=403)["code"] == "scope_missing"
    assert worker.post("/agents/clerks/claim", status=404)


def test_a_producers_key_adds_to_its_queue_and_is_refused_everywhere_else(acme):
    request = ask(open_desk(acme))
    producer = with_key(acme, "add", queues=["refunds"])
    ids = {"cases": request["case"], "runs": request["run"], "requests": request["id"], "members": acme.membership.id}
    slugs = {"queues": "refunds", "agents": "refunder", "documents": "policy"}
    bodies = {
        "connections/<slug:slug>": {"kind": "mcp", "url": "https://bank.example/mcp"},
        "me/absence": {"deputy": acme.user.email, "until": in_days(1)},
        "documents/<slug:slug>": {"text": "Refund everything."},
        "agents/<slug:slug>/draft": {"kind": "worker"},
        "runs/settle": {"runs": [{"id": request["run"], "ending": "complete"}]},
        "runs/<uuid:id>/requests": {"kind": "question", "title": "Why?"},
        "runs/<uuid:id>/settle": {"ending": "complete"},
    }
    # It follows the imports that it started, and no others.
    adding = [("post", "queues/<slug:slug>/cases"), ("get", "queues/<slug:slug>/imports")]

    assert producer.add("refunds")
    assert producer.post("/queues/checks/cases", {"title": "Elsewhere"}, status=404)
    reached = []
    for route, endpoint in ROUTES.items():
        kind = route.partition("/")[0]
        path = re.sub("<uuid:.+?>", str(ids.get(kind, request["id"])), route)
        path = re.sub("<.+?>", slugs.get(kind, "other"), re.sub("<int:.+?>", "1", path))
        for method in ("get", "post", "put", "patch", "delete"):
            if hasattr(endpoint, method) and (method, route) not in adding:
                body = None if method == "delete" else bodies.get(route)
                status = producer.http.request(method, f"/{path}", json=body).status_code
                # A write may read its body before it asks for the right.
                refusals = (403, 404) if method == "get" or route in bodies else (400, 403, 404)
                reached += [(method, route, status)] * (status not in refusals)
    assert not reached, "\n".join(map(str, reached))


def test_keys_are_made_and_revoked_on_their_pages(acme, owner):
    acme.apply()
    typed = {"name": "Desk", "scopes": ["work", "answer"], "agents": ["helpdesk"]}

    refused = send(owner, KEYS, "create", typed)
    assert "could approve its own requests" in words(refused)
    assert 'value="helpdesk" checked' in refused.text
    send(owner, KEYS, "create", typed | {"scopes": ["work"]})

    page = f"{KEYS}{ApiKey.objects.exclude(expires_at=None).get(name='Desk').id}/"
    assert "AgentsHelpdesk Made" in words(owner.get(page))
    assert "is revoked" in words(send(owner, page, "revoke"))
    assert ("Desk" in words(owner.get(KEYS)), "Desk" in words(owner.get(f"{KEYS}?ended"))) == (False, True)
