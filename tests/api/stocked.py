"""A workspace with a real row behind every path of the API."""

from casework.intake.importing import import_pass
from casework.notices.webhooks.models import Delivery
from casework.oversight.models import Alert
from casework.triggers import history
from casework.triggers.models import Outcome, Trigger
from core import clock
from workspaces.members import add_member

PROCESS = """
queues: {tickets: {}, follow-ups: {}, orders: {}}
documents: {refunds: {text: Refund within 30 days.}}
agents:
  helpdesk: {kind: worker, consumes: [tickets], adds_to: [follow-ups], hands_over_to: [expert]}
  expert: {kind: worker}
  collector: {kind: worker, adds_to: [orders]}
triggers:
  web-form: {kind: webhook, add: {queue: tickets}}
  nightly: {kind: schedule, every: day, at: "02:00", run: {agent: collector}}
  mail: {kind: email, connection: mailbox, add: {queue: tickets}}
"""
MAILBOX = {"kind": "imap", "host": "mail.example.com", "username": "orders", "secret": "password"}
FILE = {"file": ("cases.csv", b"title,amount\nFirst,1\nToo,many,cells\n")}


def _set_up(acme):
    acme.call("PUT", "/connections/bank", {"kind": "mcp", "url": "https://bank.example.com/mcp"})
    acme.call("PUT", "/connections/mailbox", MAILBOX)
    acme.call("PUT", "/webhooks/erp", {"url": "https://erp.example.com/casework"})
    acme.post("/teams", {"slug": "finance"})
    acme.apply(PROCESS)
    acme.call("PUT", "/agents/helpdesk/draft", {"kind": "worker", "consumes": ["tickets"], "retries": 1})
    mail = Trigger.objects.get(slug="mail")
    history.record(mail, Outcome.SET_ASIDE, "too_large", "The message is too large.")
    Alert.objects.create(
        workspace=acme.workspace, kind="no_consumer", subject_id=acme.workspace.id, last_seen_at=clock.now()
    )


def stock(acme):
    """Path parameters, by the first part of a path or, where that will not do, by the call's name."""
    _set_up(acme)
    add_member(actor=acme.actor, email="deputy@example.com", role="operator")
    failed = acme.end_one("fail", reason="No such customer")
    acme.add()
    request = acme.post(f"/runs/{acme.start()}/requests", {"kind": "approval", "title": "Refund?"})["id"]
    case = acme.add(key="1042", data={"amount": 120})
    [attachment] = acme.post(f"/cases/{case}/attachments", files=FILE)["attachments"]
    acme.post(f"/cases/{case}/signals", {"name": "paid"})
    run = acme.start()
    acme.post(f"/runs/{run}/cases", {"title": "Call back"})
    acme.add()
    failed_input = acme.post("/agents/collector/run")["id"]
    acme.settle(acme.start("collector"), "fail", reason="The ERP is down")
    finished_import = acme.post("/queues/orders/imports", files=FILE)["id"]
    import_pass()
    delivery = acme.post("/webhooks/erp/test")["id"]
    # A test is never sent again, so make it pass for an event that failed.
    Delivery.objects.update(type="case.created", case_id=case, event_id=acme.timeline(case)[0]["id"])
    ids = {
        "cases": case,
        "retry_case": failed,
        "runs": run,
        "requests": request,
        "attachments": attachment["id"],
        "inputs": failed_input,
        "imports": finished_import,
        "cancel_import": acme.post("/queues/orders/imports", files=FILE)["id"],
        "bulk": acme.post("/queues/tickets/bulk", {"action": "retry", "filter": {}, "draft": True})["id"],
        "stop_bulk_action": acme.post("/queues/tickets/bulk", {"action": "retry", "filter": {}})["id"],
        "views": acme.post("/queues/tickets/views", {"name": "All"})["id"],
        "members": str(acme.teammate("operator").membership.id),
        "invitations": acme.post("/invitations")["id"],
        "keys": acme.post("/keys", {"name": "Spare", "scopes": ["read"]})["id"],
        "audit": acme.get("/audit")["results"][0]["id"],
    }
    return {name: {"id": id} for name, id in ids.items()} | {
        "download_run_attachment": {"id": run, "attachment": attachment["id"]},
        "run_producer": {"slug": "collector"},
        "fire_schedule": {"slug": "nightly"},
        "check_mailbox": {"slug": "mail"},
        "list_firings": {"slug": "mail"},
        "list_imports": {"slug": "orders"},
        "dismiss_message": {"slug": "mail", "id": acme.get("/triggers/mail/history")["results"][0]["id"]},
        "webhooks": {"id": delivery},
    }


def path_parameters(stocked, path, operation):
    """The document's own examples serve for slugs."""
    known = stocked.get(operation["operationId"]) or stocked.get(path.split("/")[1], {})
    in_path = [each for each in operation.get("parameters", ()) if each.get("in") == "path"]
    return {each["name"]: known.get(each["name"], each["example"]) for each in in_path}
