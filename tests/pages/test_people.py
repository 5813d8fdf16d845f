import pytest

from agents.engine.sweeping import expire_leases
from casework.console.checklist import checklist
from casework.console.editing import Editor
from core import jsontext
from tests.support.asking import open_desk
from tests.support.browser import client_of, words
from tests.support.database import let_pass, pretend_up_for
from tests.support.forms import send

WORK = "/w/acme/agents/clerks/work/"
RECEIPT = {"new_name": "receipt", "new_value": "R-1"}


@pytest.fixture
def case(acme):
    content = '{"title": "Claim", "data": {"id": 9007199254740993, "fee": 10.50, "city": "Ulm"}}'
    return open_desk(acme).post("/queues/checks/cases", content=content)["cases"][0]["id"]


@pytest.fixture
def taken(case, owner):
    return owner.post(WORK, {"action": "take"}).url


def end(client, url, ending, **fields):
    return client.post(url, {"action": "work", "ending": ending, "to": "refunder"} | fields)


def sweep_after(duration):
    let_pass(duration)
    pretend_up_for("1h")
    expire_leases()


def test_take_next_shows_the_case_the_checklist_and_the_documents(owner, taken):
    reply = owner.get(taken)

    for part in ("Claim", "Check each claim", "2. Compare the amount, with tax.", "Refund within 30 days."):
        assert part in words(reply)
    assert reply.text.count('type="checkbox"') == 3
    assert owner.get(WORK).url == owner.post(WORK, {"action": "take"}).url == taken


def test_a_procedure_without_a_list_has_a_step_for_each_paragraph():
    assert checklist("# Start\nLook.\n\nAct.") == [("heading", "Start"), ("step", "Look."), ("step", "Act.")]


def test_the_inbox_lists_the_agents_one_may_work(case, owner, viewer):
    assert WORK in owner.get("/w/acme/inbox/").text
    assert WORK not in viewer.get("/w/acme/inbox/").text
    assert "does not let you work cases" in words(viewer.get(WORK))
    assert viewer.post(WORK, {"action": "take"}).status_code == 403


@pytest.mark.parametrize(
    ("ending", "fields", "status", "agent"),
    [
        ("complete", RECEIPT, "completed", "clerks"),
        ("fail", {"reason": "No such order."}, "failed", "clerks"),
        ("postpone", {"until": "2h"}, "postponed", "clerks"),
        ("handover", {"note": "Yours."}, "pending", "refunder"),
    ],
)
def test_a_person_has_the_same_four_endings(acme, owner, case, taken, ending, fields, status, agent):
    assert end(owner, taken, ending, **fields).url == WORK
    assert (acme.case(case)["status"], acme.case(case)["agent"]) == (status, agent)
    assert acme.timeline(case)[-1]["actor"] == acme.user.email


@pytest.mark.parametrize(
    ("ending", "fields", "refusal"),
    [
        ("complete", {}, "cannot be completed yet"),
        ("fail", {}, "Failing needs a reason"),
        ("postpone", {"until": "soon"}, "Write a duration"),
        ("handover", {"to": "clerks"}, "may not hand over"),
        ("", {}, "Choose how the case ends."),
    ],
)
def test_a_refused_ending_keeps_what_was_typed(acme, owner, case, taken, ending, fields, refusal):
    reply = end(owner, taken, ending, note="My long note", **fields)

    assert refusal in words(reply)
    assert "My long note" in reply.text
    assert acme.case(case)["status"] == "in_progress"


def test_editing_one_field_changes_no_digits_of_another(acme, owner, case, taken):
    slots = Editor(jsontext.loads(acme.http.get(f"/cases/{case}").text)["data"], {}).slots
    inputs = {slot.name: slot.text.replace("Ulm", "Bonn") for slot in slots}

    assert end(owner, taken, "complete", then="save", **inputs).url == taken

    assert '{"id":9007199254740993,"fee":10.50,"city":"Bonn"}' in acme.http.get(f"/cases/{case}").text
    assert acme.case(case)["status"] == "in_progress"


def test_an_old_form_does_not_end_the_next_case(acme, owner, taken):
    following = acme.add("checks")
    assert end(owner, taken, "complete", then="next", **RECEIPT).url not in (WORK, taken)

    assert end(owner, taken, "fail", reason="No.").status_code == 409
    assert acme.case(following)["status"] == "in_progress"


def test_nobody_ends_a_colleagues_case(acme, case, taken):
    assert end(client_of(acme.teammate("operator")), taken, "fail", reason="No.").status_code == 400
    assert acme.case(case)["status"] == "in_progress"


def test_a_case_that_is_put_back_waits_for_the_next_person(acme, owner, case, taken):
    owner.post(taken, {"action": "put_back"})

    assert acme.case(case)["status"] == "pending"
    assert "put the case back in line" in words(owner.get(f"/w/acme/cases/{case}/"))


def test_a_heartbeat_keeps_the_claim_and_an_idle_one_is_released(acme, owner, case, taken):
    sweep_after("20m")
    assert owner.post(taken, {"action": "heartbeat"}).status_code == 204
    sweep_after("20m")
    assert acme.case(case)["status"] == "in_progress"

    owner.get(taken)
    sweep_after("20m")

    reply = end(owner, taken, "fail", reason="Typed too late")
    assert "released while you were idle" in words(reply)
    assert "Typed too late" in reply.text
    assert acme.case(case)["status"] == "pending"


def test_an_old_tab_does_not_undo_what_was_saved_in_another(acme, case, owner, taken):
    old_tab = owner.get(taken)
    city = next(slot.name for slot in Editor({"city": ""}, {}).slots)
    send(owner, taken, "work", {city: "Bonn", "then": "save"})

    reply = send(owner, taken, "work", {"note": "Only a note", "then": "save"}, opened=old_tab)

    assert ("changed in another tab" in words(reply), acme.case(case)["data"]["city"]) == (True, "Bonn")


@pytest.mark.parametrize(("typed", "stored"), [("250", 250), ("007", "007"), ("soon", "soon")])
def test_a_plain_number_typed_into_an_empty_field_is_a_number(typed, stored):
    [slot] = Editor({"amount": None}, {}).slots

    assert Editor({"amount": None}, {slot.name: typed}).changes() == {"amount": stored}
