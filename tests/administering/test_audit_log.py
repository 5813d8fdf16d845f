import csv
import io
import json
import re
from html import unescape

import pytest
from django.db import connection

from casework.administering import audit_export
from casework.console.settings import audit as audit_page
from core import clock
from tests.administering.helpers import SETTINGS, logged, member_path, with_key
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from workspaces.audit_reading import AuditFilter, changes, entries, older_than
from workspaces.models import AuditEntry

AUDIT = f"{SETTINGS}audit/"


def subjects(tenant, **filters):
    return [entry["subject"] for entry in tenant.get("/audit", **filters)["results"]]


def test_the_log_is_filtered_by_person_action_subject_and_time(acme, outsider):
    admin = acme.teammate("admin")
    outsider.post("/teams", {"slug": "theirs"})
    admin.post("/teams", {"slug": "early"})
    let_pass("2d")
    between = clock.now().isoformat()
    acme.post("/teams", {"slug": "late"})
    acme.call("DELETE", "/teams/late")
    acme.call("DELETE", member_path(admin))

    assert subjects(acme, action="team") == ["late", "late", "early"]
    assert subjects(acme, action="team.created", since=between) == ["late"]
    assert subjects(acme, action="team", until=between) == subjects(acme, subject="EARL") == ["early"]
    assert subjects(acme, person="Admin@acme.example") == ["early", "Tests"]
    assert subjects(acme, subject=str(admin.membership.id)) == ["admin@acme.example"] * 2
    assert subjects(acme, person=outsider.user.email) == subjects(acme, subject="%") == []


def test_paging_skips_and_repeats_nothing_when_times_are_equal(acme, owner, outsider, monkeypatch):
    acme.apply()
    AuditEntry.objects.update(created_at=clock.now())
    monkeypatch.setattr(audit_export, "BATCH", 2)
    monkeypatch.setattr(audit_page, "ROWS", 2)
    everything = [entry["id"] for entry in acme.get("/audit")["results"]]

    called, shown, following, older = [], [], "/audit?limit=2", [""]
    while following:
        page = acme.get(following)
        called, following = called + [entry["id"] for entry in page["results"]], page["next"]
    while older:
        html = owner.get(AUDIT + unescape(older[0])).text
        shown, older = shown + re.findall("audit/([0-9a-f-]{36})/", html), re.findall('href="([^"]+)">Older', html)
    exported = [json.loads(line)["id"] for line in acme.http.get("/audit/export?format=jsonl").text.splitlines()]

    assert len(everything) > 6
    assert called == shown == exported[1:] == everything
    assert "cursor" in outsider.get("/audit", status=400, cursor=everything[0])["errors"]


@pytest.mark.parametrize("wanted", [{}, {"action": "api_key.created"}, {"person": "owner@acme.example"}])
def test_a_page_of_a_long_log_is_read_from_an_index(acme, wanted):
    sample = AuditEntry.objects.get(action="api_key.created")
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO workspaces_auditentry"
            " (id, created_at, workspace_id, actor, user_id, action, subject_id, subject)"
            " SELECT gen_random_uuid(), created_at - n * interval '1s', workspace_id, actor, user_id, action, id, ''"
            " FROM workspaces_auditentry, generate_series(1, 2000) n; ANALYZE workspaces_auditentry"
        )

    plan = older_than(entries(acme.actor, AuditFilter(**wanted)), sample)[:50].explain()

    assert ("Index Scan Backward using audit_by" in plan, "Sort" in plan) == (True, False), plan


def test_an_export_keeps_text_as_text_and_is_itself_recorded(acme, owner):
    acme.post("/keys", {"name": "=1+1", "scopes": ["read"]})

    reply = owner.get(f"{AUDIT}export/", {"subject": "1+1"})

    [row] = csv.DictReader(io.StringIO(b"".join(reply.streaming_content).decode("utf-8-sig")))
    assert (row["subject"], row["person"], json.loads(row["after"])["scopes"]) == ("'=1+1", acme.user.email, ["read"])
    assert logged(acme, "audit.exported")[0]["after"] == {"format": "csv", "subject": "1+1"}


def test_only_admins_read_the_log_and_nobody_changes_it(acme, owner, outsider):
    manager, entry = acme.teammate("manager"), acme.get("/audit")["results"][0]["id"]

    for reader in (manager, with_key(acme, "read")):
        assert reader.get("/audit", status=403)
        assert reader.get("/audit/export", status=403)
    for path in ("", "export/", f"{entry}/"):
        assert client_of(manager).get(AUDIT + path).status_code == 403
        assert owner.post(AUDIT + path, {"action": "delete"}).status_code == 400
    assert client_of(outsider).get(f"/w/rival/settings/audit/{entry}/").status_code == 404
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        assert acme.call(method, "/audit", status=405)
    assert logged(acme, "audit.exported") == []


def test_pages_show_only_the_fields_that_changed(acme, owner):
    acme.call("PATCH", "/workspace", {"postpone_minimum": "90s", "working_days": ["mon", "tue", "wed", "thu", "sat"]})
    entry = logged(acme, "workspace.changed")[0]["id"]

    assert "Postpone minimum: 5m → 90sWorking days: fri → sat" in words(owner.get(AUDIT))
    assert "Field Before After Postpone minimum 5m 90s Working days".replace(" ", "") in words(
        owner.get(f"{AUDIT}{entry}/")
    ).replace(" ", "")


def test_the_pages_days_are_the_viewers(acme, owner):
    AuditEntry.objects.update(created_at="2030-01-01T20:00:00Z")
    day = {"first_day": "2030-01-02", "last_day": "2030-01-02"}

    assert "Nothing matches" in words(owner.get(AUDIT, day))
    assert "Nothing matches" not in words(owner.get(AUDIT, day | {"zone": "Asia/Tokyo"}))
    assert owner.get(AUDIT, {"last_day": "9999-12-31"}).status_code == 400


def test_changes_are_found_at_any_depth_and_a_number_is_not_a_truth():
    found = changes({"a": {"b": 1, "c": 2}, "d": 1}, {"a": {"b": True, "c": 2}, "e": {"f": "x"}})

    assert list(found) == [(("a", "b"), 1, True), (("e", "f"), None, "x"), (("d",), 1, None)]


def test_set_up_access_and_decisions_are_recorded_with_before_and_after_and_no_secret(acme):
    open_desk(acme)
    for url in ("https://one.example/mcp", "https://two.example/mcp"):
        acme.call("PUT", "/connections/bank", {"kind": "mcp", "url": url, "secret": "hush-hush"})
    acme.apply("""
        queues: {refunds: {max_postpones: 2}}
        documents: {policy: {title: Refund policy, text: No refunds.}}
        agents: {refunder: {kind: worker, consumes: [refunds], concurrency: 5}}
    """)
    acme.call("PUT", "/budget", {"tokens": 5})
    acme.call("PATCH", "/queues/refunds/access", {"restricted": True})
    acme.answer(ask(acme), "reject", comment="Too late")

    for action, field in {
        "connection.saved": "url",
        "queue.updated": "max_postpones",
        "document.saved": "text",
        "agent.published": "concurrency",
        "budget.changed": "tokens",
        "queue.access_changed": "restricted",
        "request.answered": "decision",
    }.items():
        entry = logged(acme, action)[0]
        assert (field in entry["changed"], bool(entry["before"]), entry["person"]) == (True, True, acme.user.email)
    assert "hush-hush" not in acme.http.get("/audit/export").text


def test_a_chosen_name_does_not_pass_for_someone_else(acme):
    admin = acme.teammate("admin")
    admin.user.name = "owner@acme.example"
    admin.user.save()
    admin.post("/teams", {"slug": "finance"})

    assert acme.get("/audit", action="team")["results"][0]["actor"] == "admin@acme.example (key “Tests”)"
