import json

import pytest

from agents.models import Request
from agents.requests.chasing import chase_requests
from casework.console.editing import Editor
from casework.notices.making import make_notices
from core import jsontext
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from tests.support.scripted_model import call
from tests.support.waiting import at_once

INBOX = "/w/acme/inbox/"
AWKWARD = (
    '{"id":9007199254740993,"fee":10.50,"code":"007","text":"\\na\\r\\nb","none":null,"rush":false,'
    '"lines":[{"sku":"A","n":1E5}],"empty":{}}'
)


@pytest.fixture(autouse=True)
def _desk(acme):
    open_desk(acme)


def url(request):
    return f"/w/acme/requests/{request['id']}/"


def say(client, request, action, **fields):
    return client.post(url(request), {"action": action, "request": request["id"], "version": 1} | fields)


def stored(request):
    return Request.objects.get(id=request["id"])


def edit(client, request, typed, **fields):
    """Sends every input as a browser would, with `typed` in place by label."""
    row = stored(request)
    slots = Editor(row.arguments, {}, row.schema).slots
    inputs = {slot.name: typed.get(slot.label, slot.text).replace("\n", "\r\n") for slot in slots}
    return say(client, request, "edit", **inputs, **fields)


def ask_for(acme, arguments, **columns):
    request = ask(acme)
    Request.objects.update(arguments=jsontext.loads(arguments), **columns)
    return request


def test_the_inbox_lists_what_waits_for_this_person(acme, owner):
    acme.teammate("manager")
    ask(acme, title="Mine", deadline="1h")
    ask(acme, title="Theirs", roles=["manager"])
    let_pass("2h")
    chase_requests()

    mine = words(owner.get(INBOX))
    assert "Inbox1" in mine
    assert "MineBroken kettle Overdue" in mine
    assert "Theirs" not in mine
    assert "Theirs" in words(owner.get(INBOX, {"tab": "all"}))


def test_a_request_shows_its_call_beside_its_case(acme, owner):
    request = ask(acme, {"data": {"customer": "<b>K-1</b>"}}, arguments={"to": {"iban": "DE02"}}, approvals=2)

    shown = words(owner.get(url(request)))

    for part in ("toibanDE02", "customer<b>K-1</b>", "Broken kettle", "0 of 2", "owner@acme.example"):
        assert part in shown


def test_answering_leads_to_the_next_request_and_then_to_the_inbox(acme, owner):
    first, second = ask(acme), ask(acme)

    assert say(owner, first, "approve").url == url(second)
    assert say(owner, second, "reject", comment="Too late.").url == INBOX
    assert (stored(first).status, stored(second).status, stored(second).answer) == ("approved", "rejected", "Too late.")


def test_a_question_takes_text_or_one_of_its_choices(acme, owner):
    free, closed = ask(acme, kind="question"), ask(acme, kind="question", choices=["Red", "Blue"])

    assert say(owner, free, "answer", answer=" ").status_code == 400
    assert "not one of the choices" in words(say(owner, closed, "answer", answer="Green"))
    say(owner, free, "answer", answer="One\r\nTwo")
    say(owner, closed, "answer", answer="Blue")
    assert (stored(free).answer, stored(closed).answer) == ("One\nTwo", "Blue")


def test_an_untouched_form_is_no_edit(acme, owner):
    request = ask_for(acme, AWKWARD, schema={"properties": {"memo": {"type": "string"}}})

    edit(owner, request, {})

    row = stored(request)
    assert (row.status, row.version, jsontext.dumps(row.arguments)) == ("approved", 1, AWKWARD)


def test_an_edit_keeps_types_digits_and_order(acme, owner):
    request = ask_for(acme, AWKWARD)

    edit(owner, request, {"fee": "9.90", "code": "008", "rush": "true", "lines › 1 › sku": "12"})

    wanted = AWKWARD.replace("10.50", "9.90").replace('"007', '"008').replace("false", "true").replace('"A"', '"12"')
    assert jsontext.dumps(stored(request).arguments) == wanted


def test_the_tools_schema_types_and_checks_an_edit(acme, owner):
    days = {"anyOf": [{"$ref": "#/$defs/days"}, {"type": "null"}]}
    schema = {
        "$defs": {"days": {"type": "integer", "maximum": 30}},
        "properties": {"days": days, "account": {}, "amount": {}},
    }
    request = ask_for(acme, '{"account":"A-1","amount":20}', schema=schema, pinned=["account"])

    for typed, fault in (({"amount": "1,5"}, "Write a number"), ({"days": "31"}, "Use at most 30.")):
        reply = edit(owner, request, typed, comment="Kept")
        assert reply.status_code == 400
        assert fault in words(reply)
        assert f'value="{next(iter(typed.values()))}"' in reply.text
        assert "Kept" in reply.text

    edit(owner, request, {"days": "3", "account": "A-2"})
    assert stored(request).arguments == {"account": "A-1", "amount": 20, "days": 3}


@pytest.mark.parametrize("schema", [{"$ref": "#"}, {"properties": []}, {"properties": {"amount": {"type": {}}}}])
def test_a_broken_schema_breaks_no_page(acme, owner, schema):
    assert owner.get(url(ask_for(acme, '{"amount":20}', schema=schema))).status_code == 200


def test_an_old_form_does_not_approve_a_new_request(acme, owner):
    small = ask(acme)
    say(owner, small, "approve")
    run = acme.start("refunder")
    large = acme.post(f"/runs/{run}/requests", {"kind": "approval", "title": "Refund", "arguments": {"amount": 900}})

    assert say(owner, small, "approve").status_code == 409
    assert owner.post(url(large), {"action": "approve", "request": small["id"], "version": 1}).status_code == 409
    assert stored(large).status == "open"


@pytest.mark.parametrize("action", ["approve", "edit"])
def test_an_old_form_does_not_approve_someone_elses_edit(acme, owner, action):
    manager = acme.teammate("manager")
    request = ask(acme, approvals=2)
    manager.post(f"/requests/{request['id']}/answer", {"decision": "approve", "arguments": {"amount": 900}})

    reply = say(owner, request, action, comment="Fine")

    assert reply.status_code == 409
    assert "Someone edited this request" in words(reply)
    assert "amount900" in words(reply)
    assert '-heading" open' not in reply.text
    assert "Fine" in reply.text
    assert stored(request).status == "open"
    say(owner, request, "approve", version=2)
    assert stored(request).status == "approved"


def test_answered_twice_has_one_winner_and_the_loser_sees_the_decision(acme, owner):
    manager = acme.teammate("manager")
    for _ in range(50):
        request = ask(acme)
        page, api = at_once(
            lambda request=request: say(owner, request, "approve"),
            lambda request=request: manager.http.post(f"/requests/{request['id']}/answer", json={"decision": "reject"}),
        )

        assert (page.status_code, api.status_code) in ((302, 409), (409, 200))
        if api.is_success:
            assert "Rejected By manager@acme.example" in words(page)
        else:
            assert "already approved by owner@acme.example" in api.json()["detail"]
        acme.settle(acme.start("refunder"))
        assert acme.history(request["case"])[3:] == ["request.closed", "run.resumed", "case.completed"]


def test_someone_who_may_not_answer_is_told_why(acme, owner, viewer):
    manager, operator = client_of(acme.teammate("manager")), client_of(acme.teammate("operator"))
    request = ask(acme, roles=["manager", "owner"], exclude_submitter=True, approvals=2)
    say(manager, request, "approve")

    told = {
        viewer: "You may not answer requests.",
        operator: "This request is for any manager or any owner.",
        owner: "You submitted this",
        manager: "This needs a second, different person.",
    }
    for client, why in told.items():
        reply = client.get(url(request))
        assert why in words(reply)
        assert 'data-opens="approve"' not in reply.text
        assert say(client, request, "approve").status_code in (403, 409)
    assert stored(request).status == "open"


def test_a_deputy_gets_the_inbox_of_someone_who_is_away(acme, owner):
    deputy = acme.teammate("operator")
    ask(acme, title="Urgent")
    away = {"action": "away", "deputy": deputy.user.email, "zone": "Asia/Tokyo"}

    assert "Give a time in the future." in words(owner.post(INBOX, away | {"until": "2001-01-01"}))
    owner.post(INBOX, away | {"until": "2999-01-02"})
    assert acme.get("/me")["absence"]["until"] == "2999-01-01T15:00:00Z"
    assert "Urgent" in words(client_of(deputy).get(INBOX))

    owner.post(INBOX, {"action": "back"})
    assert "Urgent" not in words(client_of(deputy).get(INBOX))


def test_marking_all_as_read_spares_notices_that_came_later(acme, owner):
    ask(acme, title="Seen")
    make_notices()
    [seen] = acme.get("/notices")["results"]
    assert f'name="through" value="{seen["id"]}"' in owner.get(INBOX, {"tab": "notices"}).text
    ask(acme, title="Unseen")
    make_notices()

    owner.post(INBOX, {"action": "read", "through": seen["id"]})

    assert [each["title"] for each in acme.get("/notices", unread=True)["results"]] == ["Approval needed: Unseen"]


def test_a_case_leads_to_its_open_request_and_says_when_its_agent_is_paused(acme, owner):
    request = ask(acme)
    case = f"/w/acme/cases/{request['case']}/"
    assert f'href="{url(request)}">Open the request' in owner.get(case).text

    edit(owner, request, {"amount": "15"}, comment="Less")
    acme.post("/agents/refunder/pause")

    shown = words(owner.get(case))
    assert "Open the request" not in shown
    assert "As edited:amount15 Less" in shown
    assert "Refunder is paused, so this case waits" in shown


def test_a_real_tool_gets_exactly_what_was_typed(live, owner, model, bank):
    model.connect(live)
    bank.connect(live)
    model.says(call("issue_credit", account="AC", amount=900), call("complete_case"))
    tools = [{"connection": "bank", "tool": "issue_credit"}]
    billing = {"kind": "model", "connection": "main", "consumes": ["bills"], "procedure": "Pay.", "tools": tools}
    live.apply(json.dumps({"queues": {"bills": {}}, "agents": {"billing": billing}}))
    case = live.add("bills")
    request = live.open_request(case)
    assert "Every call to this tool needs approval." in words(owner.get(url(request)))

    edit(owner, request, {"amount": "90.50"})

    assert live.wait_for(case)["status"] == "completed"
    assert jsontext.dumps(bank.credits) == '[{"account":"AC","amount":90.50}]'
    assert "called issue_credit on bank" in words(owner.get(f"/w/acme/cases/{case}/"))
