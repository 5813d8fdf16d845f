import pytest

from core import jsontext
from tests.support.asking import ask, open_desk
from tests.support.database import let_pass
from tests.support.receiver import deliver, log
from tests.support.web_service import Answer

MARKUP = "<!channel> *now* [pay](https://pay.example) <at>All</at> {{DATE(2030-01-01T00:00:00Z)}}"


@pytest.fixture(autouse=True)
def _desk(acme):
    open_desk(acme)


def test_slack_gets_one_message_per_event_with_users_text_as_text(acme, erp):
    acme.teammate("operator")
    assert erp.subscribe(acme, kind="slack")["secret"] is None
    request = ask(acme, title=MARKUP, roles=["operator", "owner"])
    deliver()

    [message] = erp.bodies
    [block] = message["blocks"]
    title, text, link = block["elements"][0]["elements"]
    assert (block["type"], title["type"], title["text"]) == ("rich_text", "text", f"Approval needed: {MARKUP}")
    assert text == {"type": "text", "text": "\nCase: Broken kettle\n"}
    assert link["url"].endswith(f"/w/acme/requests/{request['id']}/")
    assert "<" not in message["text"]
    assert message["mrkdwn"] is False
    assert "webhook-signature" not in erp.requests[0].headers


def test_teams_gets_an_adaptive_card_with_nothing_to_parse(acme, erp):
    erp.subscribe(acme, kind="teams", url=f"{erp.url}/invoke?api-version=1&sp=%2Ftriggers%2Fmanual&sig=abc")
    erp.answer = Answer(status=202)
    ask(acme, title=MARKUP)
    deliver()

    [attachment] = erp.bodies[0]["attachments"]
    assert erp.requests[0].target == "/invoke?api-version=1&sp=%2Ftriggers%2Fmanual&sig=abc"
    assert (erp.bodies[0]["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    [run] = attachment["content"]["body"][0]["items"][0]["inlines"]
    assert (run["type"], run["text"].replace("\u200b", "")) == ("TextRun", f"Approval needed: {MARKUP}")
    assert "{{" not in run["text"]
    assert log(acme)[0]["status"] == "delivered"


@pytest.mark.parametrize("kind", ["slack", "teams"])
def test_a_burst_is_merged_into_a_message_that_fits(acme, erp, kind):
    erp.subscribe(acme, kind=kind)
    ask(acme)
    deliver()
    for _ in range(11):
        ask(acme, case={"title": "🧾" * 1000}, title="🧾" * 200)
    let_pass("1m")
    deliver()
    ask(acme)
    deliver()

    assert len(erp.requests) == 2
    assert "And 3 more" in jsontext.dumps(erp.bodies[1])
    assert len(erp.requests[1].body) < 28_000
    assert [each["status"] for each in log(acme)] == ["delivered"] * 12 + ["pending"]


def test_a_channel_hears_of_a_restricted_queue_only_if_it_was_named(acme, erp, crm):
    acme.call("PATCH", "/queues/refunds/access", {"restricted": True})
    erp.subscribe(acme, kind="slack")
    crm.subscribe(acme, "finance", kind="slack", queues=["refunds"])
    ask(acme)
    deliver()

    assert (len(erp.requests), len(crm.requests)) == (0, 1)
