import re
from decimal import Decimal
from html import unescape
from uuid import UUID

from django.template.loader import get_template

from agents.engine import losing, sweeping
from agents.engine.state import Hold
from agents.models import Run, Step
from queues.vocabulary import EventType
from tests.support.browser import words
from tests.support.database import let_pass


def page_of(client, case, **query):
    return client.get(f"/w/acme/cases/{case}/", query)


def follow(client, reply, label):
    return client.get(unescape(re.search(rf'href="([^"]+)">{label}', reply.text)[1]))


def test_every_kind_of_event_has_its_own_words():
    for kind in EventType:
        get_template(f"console/events/{kind}.html")


def test_data_keeps_its_digits_order_and_awkward_names(desk, owner):
    data = (
        '{"id": 9007199254740993, "fee": 10.50, "tiny": 0.00000010, "e": 1E5, "items": [{"keys": "007"}], "no": false}'
    )
    [case] = desk.post("/queues/tickets/cases", content=f'{{"title": "T", "data": {data}}}')["cases"]
    page = page_of(owner, case["id"])
    assert "id9007199254740993fee10.50tiny0.00000010e1E5 (100,000)itemskeys007noNo" in words(page)
    assert '<th scope="col">keys</th>' in page.text


def test_a_megabyte_of_data_makes_a_small_page_that_leads_to_all_of_it(desk, owner):
    data = {"rows": [{"n": n} for n in range(30_000)], "items": "word " * 100_000 + "the end", "last": "still here"}
    page = page_of(owner, desk.add(data=data))
    assert len(page.content) < 50_000
    assert "still here" in words(page)
    assert "the end" in words(follow(owner, page, "Show all"))
    assert re.findall(r'number">(\d+)', follow(owner, page, "Show 29,980 more").text)[:2] == ["20", "21"]


def test_the_timeline_tells_the_story(desk, owner):
    case = desk.add(key="K1", data={"amount": 10, "old": True})
    desk.add(key="K1", data={"amount": 11, "old": True})
    desk.settle(desk.start(), "postpone", until="1s", reason="No reply yet.", data={"amount": 20}, unset=["old"])
    let_pass("6m")
    sweeping.wake_due_cases()
    desk.settle(desk.start(), "handover", to="expert", note="Needs a specialist.", add=[{"title": "Call back"}])
    losing.give_up([Hold.of(Run.objects.get(id=desk.start("expert")))])
    desk.start("expert")
    let_pass("2m")
    losing.expire([UUID(case)])
    page = words(page_of(owner, case))
    for text in (
        "(key “Tests”) added the case",
        "What differs: amount.",
        "Helpdesk started a run on revision 1",
        "amount 10 20 old Yes Removed",
        "rounded up to the workspace’s postpone minimum. No reply yet.",
        "as its time had come",
        "Call back in Follow Ups",
        "handed the case over to Expert",
        "Needs a specialist.",
        "gave its run up before acting",
        "Casework failed the case The run was lost",
    ):
        assert text in page


def test_parent_and_child_lead_to_each_other(desk, owner):
    parent = desk.add(title="The complaint", correlation_id="mail-7")
    desk.settle(desk.start(), add=[{"title": "The ticket"}])
    [child] = desk.get("/queues/follow-ups/cases")["results"]
    assert "Children The ticket" in words(page_of(owner, parent))
    assert "Parent The complaint" in words(page_of(owner, child["id"]))
    assert "mail-7" in words(page_of(owner, child["id"]))


def test_a_long_timeline_opens_at_its_end_and_pages_back(desk, owner):
    case = desk.add(key="K")
    desk.post("/queues/tickets/cases", {"cases": [{"title": "T", "key": "K", "data": {"n": n}} for n in range(249)]})
    stretches = [page_of(owner, case, until=until).text for until in (50, 150, "")]
    assert [int(seq) for html in stretches for seq in re.findall(r'data-key="(\d+)"', html)] == list(range(1, 251))
    assert 'href="?until=150"' in stretches[-1]


def test_a_person_cancels_and_retries(desk, owner):
    case = desk.add()
    owner.post(f"/w/acme/cases/{case}/", {"action": "cancel", "reason": "Sent by\r\nmistake."})
    assert desk.case(case)["reason"] == "Sent by\nmistake."
    owner.post(f"/w/acme/cases/{case}/", {"action": "retry"})
    assert "owner@acme.example retried the canceled case" in words(page_of(owner, case))


def test_canceling_too_late_says_so_and_keeps_the_reason(desk, owner):
    case = desk.add()
    desk.settle(desk.start())
    reply = owner.post(f"/w/acme/cases/{case}/", {"action": "cancel", "reason": "My reason"})
    assert reply.status_code == 409
    assert "already completed" in words(reply)
    assert "My reason" in words(reply)


def test_a_run_shows_its_case_and_transcript(desk, owner, model_run):
    case, run = desk.get(f"/runs/{model_run}")["case"], model_run
    step = {"workspace": desk.workspace, "run_id": run, "case_id": case, "attempt": 1}
    Step.objects.create(**step, number=1, kind="reply", content={"text": "Hm."}, input_tokens=1200, cost=Decimal("0.5"))
    call = {"tool": "update_case", "arguments": {"items": 2}, "error": "No such field."}
    Step.objects.create(**step, number=2, kind="tool", content=call)
    page = words(owner.get(f"/w/acme/runs/{run}/"))
    for text in (case, "revision 1", "Running", "Hm.", "called update_case", "items2", "1,200 in", "$0.50", "No such"):
        assert text in page
    assert "Cost$0.500000 for 1,200 tokens" in words(page_of(owner, case))
