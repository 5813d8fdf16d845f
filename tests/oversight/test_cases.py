"""Editing and commenting on a case, why it waits, its lineage and its runs."""

from casework.notices.making import make_notices
from casework.oversight import lineage
from queues.models import CaseContent
from tests.support.browser import words
from tests.support.database import let_pass
from tests.support.forms import form_on, send
from workspaces.members import join_team


def edit(tenant, case, status=None, **change):
    return tenant.call("PATCH", f"/cases/{case}", change, status=status)


def test_an_edit_merges_with_changes_to_other_fields_and_never_overwrites_one_unseen(desk):
    case = desk.add(data={"a": 1, "b": 1})
    desk.post(f"/runs/{desk.start()}/update", {"data": {"a": 2}})

    assert edit(desk, case, version=1, data={"b": 5})["data"] == {"a": 2, "b": 5}
    refusal = edit(desk, case, 409, version=1, data={"a": 9, "c": 1})

    assert (refusal["code"], list(refusal["errors"])) == ("case_changed", ["data.a"])
    assert desk.case(case)["data"] == {"a": 2, "b": 5}
    assert CaseContent.objects.get().received == {"a": 1, "b": 5}


def test_an_edit_changes_what_search_and_filters_find(desk):
    case = desk.add(title="Typo", due_at="1d")

    edited = edit(desk, case, title="Mended", add_labels=["eu"], due_at=None, priority="low")

    assert (edited["title"], edited["due_at"], edited["priority"]) == ("Mended", None, "low")
    assert [
        len(desk.get("/queues/tickets/cases", search=word, label="eu")["results"]) for word in ("typo", "mended")
    ] == [0, 1]


def test_the_edit_page_keeps_digits_order_and_a_change_made_meanwhile(desk, owner):
    body = b'{"title": "T", "labels": ["a, b"], "data": {"id": 9007199254740993, "fee": 10.50, "note": "x", "n": 1}}'
    case = desk.post("/queues/tickets/cases", content=body)["cases"][0]["id"]
    path = f"/w/acme/cases/{case}/edit/"
    opened = owner.get(path)
    inputs = {values[0]: name for name, values in form_on(opened, "save").items() if name.startswith("field-")}
    edit(desk, case, data={"n": 2}, title="Theirs")

    send(owner, path, "save", {inputs["x"]: "y"}, opened=opened)
    assert (
        '"Theirs","data":{"id":9007199254740993,"fee":10.50,"note":"y","n":2}' in desk.http.get(f"/cases/{case}").text
    )

    refused = send(owner, path, "save", {inputs["1"]: "3"}, opened=opened)
    assert (refused.status_code, desk.case(case)["data"]["n"]) == (409, 2)
    send(owner, path, "save", opened=refused)
    assert [desk.case(case)[field] for field in ("title", "labels")] == ["Theirs", ["a, b"]]
    assert [desk.case(case)["data"][field] for field in ("note", "n")] == ["y", 3]


def test_a_comment_reaches_the_next_run_and_those_mentioned_who_may_see_the_case(desk, owner):
    viewer, clerk, outside = desk.teammate("viewer"), desk.teammate("operator"), desk.teammate("builder")
    join_team(actor=desk.actor, membership=clerk.membership, slug="finance")
    desk.share("queues/tickets", viewer, "view", restricted=True, teams={"finance": "work"})
    case, text = desk.add(), "@viewer, @finance and @builder@acme.example: <b>look</b> at mail@owner."

    page = send(owner, f"/w/acme/cases/{case}/", "comment", {"text": text})
    make_notices()

    assert text in words(page)
    assert [len(each.get("/notices")["results"]) for each in (viewer, clerk, outside, desk)] == [1, 1, 0, 0]
    assert desk.claim()[0]["notes"][0]["text"] == text


def test_every_waiting_case_says_why(desk, owner):
    def why(case, paused=0):
        sentence = desk.get(f"/cases/{case}/waiting")["why"]
        shown = words(owner.get(f"/w/acme/cases/{case}/"))
        assert shown.count("is paused") == paused if paused else sentence in shown
        return sentence

    assert why(desk.add("follow-ups")).startswith("No consumer")
    cases = desk.add_many(13)
    assert why(cases[0]) == "Next in line; no worker of Helpdesk is claiming."
    runs = desk.claim(limit=10)
    assert why(cases[-1]) == "3rd in line; Helpdesk is at its limit of 10."
    desk.add(priority="high")
    assert why(cases[-1]).startswith("4th in line")
    assert desk.get(f"/cases/{cases[0]}/waiting")["why"] is None

    desk.post("/agents/helpdesk/pause")
    assert why(cases[-1], paused=1) == "4th in line; Helpdesk is paused."
    desk.post("/queues/tickets/pause")
    assert why(cases[-1], paused=2) == "Tickets is paused."
    desk.post(f"/runs/{runs[0]['id']}/requests", {"title": "Pay?"})
    desk.settle(runs[1]["id"], "postpone", until="30d", wake_on={"signals": ["paid"]})
    let_pass("2d")
    assert desk.get(f"/cases/{cases[0]}/waiting")["why"].startswith("Waiting for owner@acme.example since ")
    assert desk.get(f"/cases/{cases[0]}/waiting")["why"].endswith("day.")
    assert desk.get(f"/cases/{cases[1]}/waiting")["why"].endswith(" or the signal paid.")


def test_the_timeline_says_how_long_each_run_took(desk, owner):
    case, run = desk.add(), desk.start()
    let_pass("50m")
    desk.settle(run)

    assert "completed the case 50 min" in words(owner.get(f"/w/acme/cases/{case}/"))


def test_lineage_shows_the_time_at_each_stage_from_any_case_or_its_correlation_id(desk, owner):
    parent = desk.add(title="Mail", correlation_id="mail-1")
    let_pass("10m")
    run = desk.start()
    [child] = desk.post(f"/runs/{run}/cases", {"title": "Follow up"})["cases"]
    let_pass("30s")
    desk.settle(run, "handover", to="expert")
    desk.settle(desk.start("expert"))
    desk.add(correlation_id="mail-2")

    found = desk.get("/lineage", correlation_id="mail-1")["cases"]

    assert [(case["id"], case["depth"]) for case in found] == [(parent, 0), (child["id"], 1)]
    stages = [(stage["status"], stage["agent"], round(stage["seconds"] / 30)) for stage in found[0]["stages"]]
    assert stages == [
        ("pending", "helpdesk", 20),
        ("in_progress", "helpdesk", 1),
        ("pending", "expert", 0),
        ("in_progress", "expert", 0),
    ]
    assert "In line 10 min" in words(owner.get("/w/acme/lineage/", {"case": child["id"]}))
    desk.share("queues/tickets", restricted=True)
    [seen] = desk.teammate("viewer").get("/lineage", case=child["id"])["cases"]
    assert (seen["title"], seen["parent"]) == ("Follow up", None)


def test_a_case_without_a_correlation_id_begins_its_own_lineage(desk):
    parent = desk.add()
    [child] = desk.post(f"/runs/{desk.start()}/cases", {"title": "Follow up"})["cases"]

    assert [case["id"] for case in desk.get("/lineage", case=child["id"])["cases"]] == [parent, child["id"]]


def test_a_long_lineage_keeps_the_case_that_it_was_opened_from(desk, owner, monkeypatch):
    monkeypatch.setattr(lineage, "CASES", 3)
    last = desk.add_many(6, correlation_id="mail-1")[-1]

    shown = words(owner.get("/w/acme/lineage/", {"case": last}))

    assert [number for number in range(6) if f"Case {number}" in shown] == [0, 1, 5]


def test_runs_are_listed_newest_first_by_agent_status_and_case(desk, owner):
    def listed(tenant=desk, **wanted):
        return [(run["agent"], run["status"]) for run in tenant.get("/runs", **wanted)["results"]]

    desk.end_one("fail", reason="No")
    handed = desk.end_one("handover", to="expert")
    desk.start("expert")
    every = [("expert", "running"), ("helpdesk", "handed_over"), ("helpdesk", "failed")]

    assert (listed(), listed(agent="helpdesk"), listed(status="failed")) == (every, every[1:], every[2:])
    assert listed(case=handed) == every[:2]
    assert [run["status"] for run in desk.get(desk.get("/runs", limit=2)["next"])["results"]] == ["failed"]
    assert owner.get("/w/acme/runs/", {"agent": "helpdesk"}).text.count("data-row-link") == 2
    desk.share("queues/tickets", restricted=True)
    assert listed(desk.teammate("viewer")) == []
