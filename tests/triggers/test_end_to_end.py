from contextlib import closing
from email import message_from_bytes

import pytest

from tests.support.database import let_pass
from tests.support.imap_server import mail
from tests.support.mail_server import MailServer, write_certificate
from tests.support.waiting import eventually
from tests.triggers.helpers import codes

CHASING = """
queues: {invoices: {}}
agents:
  finder:
    kind: rules
    adds_to: [invoices]
    rules: [{add: [{queue: invoices, title: Invoice 7, key: "7"}], complete: {}}]
  chaser:
    kind: rules
    consumes: [invoices]
    tools: [{connection: mail, tool: send_mail, approval: never}]
    rules:
      - when: has(data.reminded)
        complete: {}
      - call: {connection: mail, tool: send_mail, args: {to: ap@client.example, subject: Reminder, text: Please pay.}}
        set: {reminded: true}
        postpone: {until: 1w}
triggers:
  morning: {kind: schedule, every: day, at: "07:00", run: {agent: finder}}
  replies: {kind: email, connection: mailbox, add: {queue: tickets}}
"""


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_schedule_starts_the_chase_and_a_reply_to_the_agents_mail_wakes_the_case(live, imap, tmp_path):
    with closing(MailServer("none", write_certificate(tmp_path / "mail.pem"))) as smtp:
        smtp.connect(live)
        live.apply(CHASING)
        let_pass("1d")
        sent = message_from_bytes(eventually(lambda: smtp.mails)[0].content)
        [case] = live.get("/queues/invoices/cases")["results"]
        assert live.wait_for(case["id"], "postponed")["status"] == "postponed"

    # As if the sending service had given the mail an id of its own.
    references = f"{sent['References']} <other@relay.example>"
    imap.deliver(mail("Re: Reminder", In_Reply_To="<other@relay.example>", References=references))
    live.post("/triggers/replies/check")

    assert live.wait_for(case["id"])["status"] == "completed"
    assert (codes(live, "replies"), live.counts()) == (["signaled"], {})
