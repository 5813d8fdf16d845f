from decimal import Decimal

import pytest

from casework_client.testing import run_handler


def test_the_outcome_holds_all_that_the_handler_did():
    async def handle(case):
        case.update(fee=case.data["fee"] * 2, paid=case.signal("paid")["data"])
        case.note("Doubled")
        case.add("Receipt", {"text": case.download("a.txt").decode()})
        case.attach(("b.txt", b"B"))
        return case.postpone("2h", "Waiting", unset=["old"], add=[{"title": case.key}])

    signals = [{"name": "paid", "data": {"n": 1}}]
    outcome = run_handler(handle, {"fee": 10.5, "old": 1}, key="K", signals=signals, attachments={"a.txt": b"A"})

    assert (outcome.ending, outcome.reason, outcome.fields["until"]) == ("postpone", "Waiting", "2h")
    assert (outcome.data, outcome.notes) == ({"fee": Decimal("21.0"), "paid": {"n": 1}}, ["Doubled"])
    assert outcome.added == [{"title": "Receipt", "data": {"text": "A"}}, {"title": "K"}]
    assert outcome.attachments == {"a.txt": b"A", "b.txt": b"B"}


def test_it_fails_a_case_as_a_worker_would():
    assert run_handler(lambda case: case.data["missing"]).cause == "handler_error"
    assert run_handler(lambda case: None).cause == "no_ending"


def test_producer_runs_lost_leases_and_mistyped_fields():
    assert run_handler(lambda case: case.complete(f"{case.queue}"), producer=True).reason == "None"
    lost = run_handler(lambda case: case.update(late=True), lost=True)
    assert (lost.ending, lost.data) == ("lost", {})
    with pytest.raises(TypeError, match="signal"):
        run_handler(print, signal=[])
