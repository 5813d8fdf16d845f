"""An edit changes what was meant and no more, and takes no call past a check."""

import pytest

from agents.engine.correcting import corrected
from casework.console.corrections import label_changes
from casework.oversight.bulk_work import bulk_pass
from queues.models import CaseContent
from tests.support.browser import words
from tests.support.forms import form_on, send
from tests.support.tenants import Tenant


def test_what_an_agent_wrote_beside_a_correction_does_not_become_received(desk, owner):
    case = desk.add(data={"payee": {"name": "Typo", "account": "AC"}, "amount": 900})
    desk.post(f"/runs/{desk.start()}/update", {"data": {"payee": {"name": "Typo", "account": "OTHER"}, "amount": 9}})
    path = f"/w/acme/cases/{case}/edit/"
    inputs = {values[0]: name for name, values in form_on(owner.get(path), "save").items() if values}

    send(owner, path, "save", {inputs["Typo"]: "Mended"})
    desk.call("PATCH", f"/cases/{case}", {"data": desk.case(case)["data"] | {"seen": True}})

    assert CaseContent.objects.get().received == {
        "payee": {"name": "Mended", "account": "AC"},
        "amount": 900,
        "seen": True,
    }


@pytest.mark.parametrize(
    ("received", "before", "after", "expected"),
    [
        ([1, 2], [7, 2], [7, 3], [1, 3]),
        ([1], [1], [1, 2], [1, 2]),
        ([1], [1, 7], [2, 7], [1]),
        ({"a": 1, "b": 2}, {"a": 7, "b": 2}, {"a": 7}, {"a": 1}),
        ("text", {"a": 7}, {"a": 7}, "text"),
        (1, 7, {"a": 2}, {"a": 2}),
    ],
)
def test_only_changed_values_are_carried_over(received, before, after, expected):
    assert corrected({"f": received}, {"f": before}, {"f": after}) == {"f": expected}


def test_a_key_that_works_cases_loosens_no_check_on_them(desk):
    secret = desk.post("/keys", {"name": "Both", "scopes": ["work", "operate"]})["secret"]
    worker, case = Tenant(desk.membership, secret), desk.add(data={"amount": 900})

    worker.call("PATCH", f"/cases/{case}", {"data": {"amount": 9}})
    worker.post("/queues/tickets/bulk", {"action": "complete", "cases": [case]}, status=403)
    worker.post("/queues/tickets/bulk", {"action": "send", "agent": "expert", "cases": [case]}, status=403)

    assert CaseContent.objects.get().received == {"amount": 900}


def test_a_typed_correction_keeps_the_fields_type_and_needs_its_field(desk, owner):
    case = desk.end_one("fail", reason="No", case={"data": {"amount": 5, "zip": "1", "payee": {"name": "A"}}})

    def correct(field, value):
        return send(owner, "/w/acme/queues/tickets/", "bulk", {"verb": "edit", "field": field, "value": value})

    assert [correct(*typed).status_code for typed in (("amount", "much"), ("payee", "B"))] == [400, 400]
    assert send(owner, "/w/acme/queues/tickets/", "bulk", {"verb": "retry", "value": "7"}).status_code == 400
    for field in ("amount", "zip"):
        send(owner, correct(field, "7").request["PATH_INFO"], "start")
    bulk_pass()

    assert desk.case(case)["data"] == {"amount": 7, "zip": "7", "payee": {"name": "A"}}


def test_a_label_with_a_comma_survives_a_change_to_the_others():
    assert label_changes(["a, b", "old"], "a, b, new") == {"add_labels": ["new"], "remove_labels": ["old"]}


def test_a_selection_that_is_lost_is_not_taken_for_all_that_match(desk, owner):
    desk.add()

    refused = send(owner, "/w/acme/queues/tickets/", "bulk", {"verb": "cancel", "selecting": "true"})

    assert (refused.status_code, "select again" in words(refused)) == (400, True)
