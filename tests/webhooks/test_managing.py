import re

import pytest
from django.apps import apps

from casework.notices.webhooks.managing import MOST_WEBHOOKS
from queues.models import Queue
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from tests.support.forms import send
from tests.support.receiver import deliver, is_signed, log
from tests.support.web_service import Answer
from workspaces.models import ApiKey, AuditEntry

PAGES = "/w/acme/settings/webhooks/"
TOKEN = "T0000B0000aVeryPrivateToken"


def is_stored(text):
    rows = (row for model in apps.get_models() for row in model.objects.values_list())
    return any(text in str(bytes(value) if isinstance(value, memoryview) else value) for row in rows for value in row)


def secret_on(page):
    return re.search('value="(whsec_[^"]+)"', page.text)[1]


def test_the_secret_and_the_url_are_stored_nowhere_in_the_clear(acme, erp):
    erp.subscribe(acme, url=f"{erp.url}/services/{TOKEN}")
    erp.answer = Answer(f"No hook /services/{TOKEN}".encode(), 404)
    rotate = {"headers": {"Idempotency-Key": "one"}, "status": 201}
    second = acme.post("/webhooks/erp/secret", **rotate)["secret"]

    assert acme.post("/webhooks/erp/secret", **rotate)["secret"] is None
    assert acme.post("/webhooks/erp/test")["tries"][0]["error"].endswith("No hook /[secret]/[secret]")
    assert "secret" not in acme.call("PUT", "/webhooks/erp", {}, status=200)
    assert not any(map(is_stored, (erp.secret, second, TOKEN)))
    assert is_stored("webhook.secret_rotated")


def test_both_secrets_sign_during_the_overlap(acme, erp):
    erp.subscribe(acme)
    second = acme.post("/webhooks/erp/secret", {"overlap": "1h"})["secret"]
    acme.post("/webhooks/erp/test")
    let_pass("61m")
    acme.post("/webhooks/erp/test")
    third = acme.post("/webhooks/erp/secret", {"overlap": "0s"})["secret"]
    acme.post("/webhooks/erp/test")

    signed = [[is_signed(request, secret) for secret in (erp.secret, second, third)] for request in erp.requests]
    assert signed == [[True, True, False], [False, True, False], [False, False, True]]


@pytest.mark.parametrize(
    ("spec", "field", "mend"),
    [
        ({"url": None}, "url", "required"),
        ({"url": "hooks.example/x"}, "url", "whole http"),
        ({"url": "https://hooks.example:99999/"}, "url", "whole http"),
        ({"url": "https://a:b@hooks.example/"}, "url", "password"),
        ({"events": ["case.complete"]}, "events", '"case.completed"'),
        ({"events": ["case.created"], "kind": "slack"}, "events", "no event"),
        ({"queues": ["ticket"]}, "queues", '"tickets"'),
        ({"kind": "teams", "include_data": True}, "include_data", "Only a signed"),
    ],
)
def test_bad_input_names_its_field(acme, spec, field, mend):
    refusal = acme.call("PUT", "/webhooks/erp", {"url": "https://hooks.example/"} | spec, status=400)

    assert mend in refusal["errors"][field][0]
    assert acme.get("/webhooks")["results"] == []


def test_a_workspace_has_a_limited_number(acme, erp):
    for number in range(MOST_WEBHOOKS):
        erp.subscribe(acme, f"hook-{number}")

    assert acme.call("PUT", "/webhooks/more", {"url": erp.url}, status=409)["code"] == "too_many_webhooks"


def test_switched_off_by_hand_it_goes_on_where_it_stopped(acme, erp):
    erp.subscribe(acme)
    acme.post("/webhooks/erp/switch-off")
    acme.add()
    deliver()
    assert erp.requests == []

    acme.post("/webhooks/erp/switch-on")
    deliver()
    acme.call("DELETE", "/webhooks/erp")

    assert len(erp.requests) == 1
    actions = AuditEntry.objects.filter(subject="erp").order_by("id").values_list("action", flat=True)
    assert list(actions) == ["webhook.created", "webhook.switched_off", "webhook.switched_on", "webhook.deleted"]


def test_only_admins_who_see_every_queue_manage_webhooks(acme, outsider, erp):
    erp.subscribe(acme)
    acme.add()
    deliver()
    delivery = f"deliveries/{log(acme)[0]['id']}"
    manager, limited = acme.teammate("manager"), acme.teammate("admin")
    ApiKey.objects.filter(membership=limited.membership).update(queue_ids=[Queue.objects.get(slug="tickets").id])
    calls = [("GET", ""), ("GET", "/deliveries"), ("GET", f"/{delivery}"), ("DELETE", "")]
    commands = ("secret", "test", "switch-off", "switch-on", "redeliver", f"{delivery}/redeliver")

    for who, status in ((manager, 403), (limited, 403), (outsider, 404)):
        for method, path in [*calls, *(("POST", f"/{command}") for command in commands)]:
            who.call(method, f"/webhooks/erp{path}", status=status)
    for who in (manager, limited):
        who.get("/webhooks", status=403)
        who.call("PUT", "/webhooks/mine", {"url": erp.url}, status=403)
    erp.subscribe(outsider)
    outsider.get(f"/webhooks/erp/{delivery}", status=404)
    for who, status in ((manager, 403), (outsider, 404)):
        for path in ("", "-/new/", "erp/", "erp/edit/", f"erp/{delivery}/"):
            assert client_of(who).get(PAGES + path).status_code == status


def test_the_pages_add_a_webhook_and_show_its_secret_once(acme, erp):
    owner = client_of(acme)
    typed = {"slug": "erp", "url": "erp.example", "events": ["case.*"], "queues": ["tickets"]}
    refused = send(owner, f"{PAGES}-/new/", "save", typed)
    assert "Write a whole http" in words(refused)

    shown = send(owner, f"{PAGES}-/new/", "save", {"url": erp.url}, opened=refused)

    webhook = acme.get("/webhooks/erp")
    assert (webhook["events"], webhook["queues"]) == (["case.*"], ["tickets"])
    assert "no-store" in shown["Cache-Control"]
    assert "The test was delivered" in words(send(owner, f"{PAGES}erp/", "test"))
    assert is_signed(erp.requests[0], secret_on(shown))
    assert "whsec_" not in owner.get(f"{PAGES}erp/").text
    assert "Another webhook has this name" in words(send(owner, f"{PAGES}-/new/", "save", typed | {"url": erp.url}))


def test_stale_forms_change_nothing(acme, erp):
    erp.subscribe(acme)
    owner = client_of(acme)
    page, editor = owner.get(f"{PAGES}erp/"), owner.get(f"{PAGES}erp/edit/")
    secret = secret_on(send(owner, f"{PAGES}erp/", "rotate", opened=page))
    send(owner, f"{PAGES}erp/edit/", "save", {"queues": ["tickets"]}, opened=editor)

    assert send(owner, f"{PAGES}erp/", "rotate", opened=page).status_code == 409
    assert send(owner, f"{PAGES}erp/edit/", "save", opened=editor).status_code == 409
    acme.post("/webhooks/erp/test")
    assert is_signed(erp.requests[0], secret)
    assert acme.get("/webhooks/erp")["queues"] == ["tickets"]


def test_every_change_is_in_the_audit_log_with_before_and_after(acme, erp):
    erp.subscribe(acme)
    acme.call("PUT", "/webhooks/erp", {"include_data": True})
    for change in ("secret", "switch-off", "switch-on"):
        acme.post(f"/webhooks/erp/{change}")
    acme.http.delete("/webhooks/erp")

    entries = {entry["action"]: entry for entry in acme.get("/audit", action="webhook")["results"]}
    names = ["deleted", "switched_on", "switched_off", "secret_rotated", "changed", "created"]
    assert list(entries) == [f"webhook.{name}" for name in names]
    changed, off = entries["webhook.changed"], entries["webhook.switched_off"]
    assert (changed["before"]["include_data"], changed["after"]["include_data"]) == (False, True)
    assert (off["before"], off["after"]) == ({"on": True}, {"on": False})
