"""The shipped examples, on a real server, mailbox, mail server and MCP server."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import datetime
from email import message_from_bytes
from pathlib import Path

import pytest

from core import clock
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.imap_server import ImapServer, mail
from tests.support.mail_server import MailServer, write_certificate
from tests.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
# Set it to 3000, with --timeout 0, for a month's worth.
CHASED = int(os.environ.get("CHASED_INVOICES", "60"))


@pytest.fixture
def erp(live, tmp_path):
    """Starts the sample ERP system, and gives a function that reads its ledger."""
    started, ledger = [], tmp_path / "ledger"
    ledger.touch()

    def start(due=0):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [sys.executable, EXAMPLES / "erp.py", str(port), "--due", str(due), "--ledger", ledger]
        started.append(subprocess.Popen(command))
        live.call("PUT", "/connections/erp", {"kind": "mcp", "url": f"http://127.0.0.1:{port}/mcp"})
        eventually(lambda: live.post("/connections/erp/test")["ok"])
        return lambda: [json.loads(line) for line in ledger.read_text().splitlines()]

    yield start
    for process in started:
        process.kill()
        process.wait()


def apply(tenant, example):
    tenant.apply((EXAMPLES / example / "process.yaml").read_text())


def test_an_order_email_goes_through_the_pipeline_into_the_erp_once(live, erp):
    ledger = erp()
    with closing(ImapServer()) as mailbox:
        mailbox.connect(live, "orders-mailbox")
        apply(live, "pipeline")
        eventually(lambda: live.get("/triggers/order-emails")["checked_at"])
        order = mail("Order 17", files=[("order.txt", b"10 crates")])
        for message in (order, order, mail("Season's greetings")):
            mailbox.deliver(message)

        eventually(lambda: live.counts("erp-entries") == {"completed": 1})
        [unclear] = eventually(lambda: live.get("/inputs", status="failed")["results"])

    [entry] = live.get("/queues/erp-entries/cases")["results"]
    assert [(each["customer"], each["source"]) for each in ledger()] == [("CLIENT", order["Message-ID"])]
    assert (entry["correlation_id"], entry["data"]["order_number"]) == (order["Message-ID"], ledger()[0]["number"])
    assert [each["name"] for each in live.get(f"/cases/{entry['id']}/attachments")["results"]] == ["order.txt"]
    assert unclear["title"] == "Season's greetings"


def let_the_next_tick_come(tenant):
    tick = datetime.fromisoformat(tenant.get("/triggers/weekday-mornings")["next_times"][0])
    let_pass(f"{round((tick - clock.now()).total_seconds()) + 1}s")


def test_with_200_invoices_due_nobody_is_asked(live, erp):
    ledger = erp(due=200)
    apply(live, "fan-out")

    let_the_next_tick_come(live)

    eventually(lambda: live.counts("due-invoices") == {"completed": 200}, 180)
    assert live.get("/requests")["results"] == []
    assert len(ledger()) == len({each["invoice"] for each in ledger()}) == 200


def test_with_201_invoices_due_none_starts_before_approval(live, erp):
    ledger = erp(due=201)
    apply(live, "fan-out")

    let_the_next_tick_come(live)
    [request] = eventually(lambda: live.get("/requests", status="open")["results"])
    # Proves that the payer has had its chance.
    live.wait_for(live.add("due-invoices", data={"invoice": "BY-HAND", "amount": 1}))

    assert [each["invoice"] for each in ledger()] == ["BY-HAND"]
    live.answer(request, "approve")
    eventually(lambda: live.counts("due-invoices") == {"completed": 202}, 180)
    assert len(ledger()) == len({each["invoice"] for each in ledger()}) == 202


def test_overdue_invoices_from_german_excel_are_chased_until_they_are_paid(live, tmp_path):
    sample = (EXAMPLES / "chasing/overdue.csv").read_bytes()
    more = "".join(f"R-{n:04};Müller {n};k{n}@client.example;1.234,50 €;31.12.2026\r\n" for n in range(4, CHASED + 1))
    invoices, quarter = [f"R-{n:04}" for n in range(1, CHASED + 1)], CHASED // 4

    def pay(paid):
        token = {"X-Casework-Token": hook["secret"]}
        for invoice in paid:
            live.http.post(hook["url"], json={"invoice": invoice}, headers=token).raise_for_status()

    def settled(mails, **counts):
        eventually(lambda: len(server.mails) >= mails and live.counts("overdue") == counts, 120 + CHASED)
        assert len(server.mails) == mails

    with closing(MailServer("none", write_certificate(tmp_path / "certificate.pem"))) as server:
        server.connect(live)
        apply(live, "chasing")
        hook = live.post("/triggers/payments/secret")
        pay(invoices[:quarter])
        upload = {
            "files": {"file": ("overdue.csv", sample + more.encode("cp1252"))},
            "data": {"key_column": "Rechnung"},
        }
        live.post("/queues/overdue/imports", **upload)
        settled(3 * quarter, completed=quarter, postponed=3 * quarter)

        let_pass("6d")
        pay(invoices[quarter : 2 * quarter])
        settled(3 * quarter, completed=2 * quarter, postponed=2 * quarter)
        let_pass("1d")
        settled(5 * quarter, completed=2 * quarter, postponed=2 * quarter)
        pay(invoices[2 * quarter : 3 * quarter])
        settled(5 * quarter, completed=3 * quarter, postponed=quarter)
        let_pass("7d")
        settled(6 * quarter, completed=3 * quarter, postponed=quarter)
        let_pass("7d")
        settled(6 * quarter, completed=3 * quarter, pending=quarter)

    mails = [message_from_bytes(envelope.content) for envelope in server.mails]
    reminders = Counter(message["Subject"].rpartition(" ")[2] for message in mails)
    assert [reminders[invoice] for invoice in invoices] == [place // quarter for place in range(CHASED)]
    assert "for 1234.50 EUR" in mails[-1].get_payload()
    first = live.http.get("/queues/overdue/cases", params={"key": "R-0001"}).text
    assert '"customer":"Müller GmbH","email":"buchhaltung@mueller.example","amount":1234.50,"due":"2026-11-15"' in first
    assert_counts_match_rows()
