import asyncio
import json
import subprocess
import sys
import threading
from datetime import timedelta

import httpx2
import pytest

from casework_client import ApiError, LeaseLost, dumps, loads
from tests.client.test_calls import DIGITS
from tests.support.relay import LOSE_REPLY, refusal
from tests.support.waiting import eventually


def helpdesk(acme, **settings):
    agent = {"kind": "worker", "consumes": ["tickets"], "adds_to": ["follow-ups"]} | settings
    acme.apply(json.dumps({"agents": {"helpdesk": agent}}))


def test_each_ending_and_what_was_recorded_reach_the_case(acme, client, work):
    ids = {title: client.add("tickets", title, loads(DIGITS)).id for title in ("done", "bad", "later", "over")}

    def handle(case):
        case.update(copy=case.data["tiny"], note="a field", gone=1)
        case.unset("gone")
        case.note("Seen")
        return {
            "done": case.complete(add=[{"title": "Next"}]),
            "bad": case.fail("No such account", cause="manual_review"),
            "later": case.postpone(timedelta(hours=2), signals="paid"),
            "over": case.handover("expert", "Yours"),
        }[case.title]

    work(handle, concurrency=4)

    done, bad, later, over = map(client.get, ids.values())
    assert dumps(done.data) == DIGITS[:-1] + ',"copy":0.00000010,"note":"a field"}'
    assert (done.status, acme.counts("follow-ups")) == ("completed", {"pending": 1})
    assert (bad.status, bad.reason, bad.cause) == ("failed", "No such account", "manual_review")
    assert (later.status, later.raw["wake_on"]["signals"], over.agent) == ("postponed", ["paid"], "expert")
    assert [note["text"] for note in acme.claim("expert")[0]["notes"]] == ["Seen", "Yours"]


def raises(case):
    raise KeyError("\0 \ud800")


async def exits(case):
    sys.exit(3)


@pytest.mark.parametrize(
    ("handler", "cause", "reason"),
    [
        (raises, "handler_error", "raised KeyError"),
        (exits, "handler_error", "raised SystemExit: 3"),
        (lambda case: None, "no_ending", "returned no ending"),
        (lambda case: case.complete(data={"n": float("nan")}), "handler_error", "raised ValueError"),
        (lambda case: case.handover("nobody"), "handler_error", "ended with handover, which was refused"),
        (lambda case: case.postpone("soon"), "handler_error", "until"),
        (lambda case: case.ask("Who?", teams=["nobody"]), "handler_error", "ended with ask, which was refused"),
    ],
)
def test_a_handler_that_goes_wrong_fails_its_case_and_no_other(acme, work, handler, cause, reason):
    bad, good = acme.add(title="Bad"), acme.add(title="Good")

    work(lambda case: handler(case) if case.title == "Bad" else case.complete(), concurrency=2)

    assert (acme.case(bad)["cause"], acme.case(good)["status"]) == (cause, "completed")
    assert reason in acme.case(bad)["reason"]


def test_it_claims_no_more_than_its_free_slots_and_settles_in_batches(acme, work, relay):
    acme.add_many(20)
    together, in_progress = threading.Barrier(5), []

    def handle(case):
        together.wait(30)
        return case.complete()

    relay.fail("/settle", *[lambda: in_progress.append(acme.counts()["in_progress"])] * 20)
    work(handle, concurrency=5)

    assert (acme.counts(), max(in_progress)) == ({"completed": 20}, 5)
    assert len(relay.sent("/settle")) < 20


def test_async_handlers_share_a_loop_which_can_be_the_callers(acme, client, work):
    loops = []

    async def handle(case):
        loops.append(asyncio.get_running_loop())
        await asyncio.to_thread(case.update, seen=True)
        return case.complete()

    async def main():
        working = asyncio.create_task(client.work_async("helpdesk", handle))
        await asyncio.to_thread(eventually, lambda: len(loops) == 4)
        working.cancel()
        await asyncio.wait([working])
        return asyncio.get_running_loop()

    acme.add_many(3)
    work(handle, concurrency=3)
    acme.add()
    own = asyncio.run(main())

    assert (len(set(loops[:3])), loops[3], acme.counts()) == (1, own, {"completed": 4})


def test_lost_replies_and_refusals_for_now_neither_lose_nor_repeat_anything(acme, work, relay):
    case_id, handled = acme.add(), []
    for call in ("/claim", "/cases", "/settle"):
        passing = [refusal(503, "unavailable"), refusal(429, "rate_limited"), refusal(403, "workspace_suspended")]
        relay.fail(call, LOSE_REPLY, *passing)

    def handle(case):
        handled.append(case.id)
        assert case.add("Child").created
        return case.complete()

    work(handle)

    assert (handled, acme.counts(), acme.counts("follow-ups")) == ([case_id], {"completed": 1}, {"pending": 1})


def test_a_claim_that_is_answered_late_does_not_start_a_run_that_is_over(acme, work, relay):
    case_id, handled = acme.add(), []
    relay.fail("/claim", LOSE_REPLY, lambda: acme.post(f"/cases/{case_id}/cancel"))

    work(handled.append)

    assert handled == []


def test_heartbeats_go_on_through_refusals_and_tell_the_handler_of_a_cancel(acme, work, relay):
    helpdesk(acme, lease="1s")
    case_id, seen = acme.add(), []
    relay.fail("/heartbeat", LOSE_REPLY, refusal(403, "workspace_suspended"), refusal(503, "unavailable"))

    def handle(case):
        eventually(lambda: len(relay.sent("/heartbeat")) > 4)
        seen.append(case.lost)
        acme.post(f"/cases/{case_id}/cancel")
        seen.append(eventually(lambda: case.lost))
        for call in (case.check, lambda: case.update(late=True)):
            with pytest.raises(LeaseLost):
                call()
            seen.append("refused")
        return case.complete()

    work(handle)

    assert (seen, acme.counts()) == ([False, True, "refused", "refused"], {"canceled": 1})


def test_an_ending_that_spoils_its_batch_costs_no_other_its_own(acme, work, relay, monkeypatch):
    monkeypatch.setattr("casework_client.settling.LINGER_SECONDS", 30)
    acme.add_many(2)
    relay.fail("/settle", refusal(413, "too_large"), refusal(413, "too_large"))

    work(lambda case: case.complete(), concurrency=2)

    assert acme.counts() == {"completed": 1, "failed": 1}


def test_an_ending_waits_for_room_in_a_full_backlog(acme, work, relay, monkeypatch):
    monkeypatch.setattr("casework_client.settling.REFUSAL_PAUSE", 0)
    acme.apply("queues: {follow-ups: {max_backlog: 1}}")
    in_the_way, _ = acme.add("follow-ups"), acme.add()
    relay.fail("/settle", None, lambda: acme.post(f"/cases/{in_the_way}/cancel"))

    work(lambda case: case.complete(add=[{"title": "Next"}]))

    assert (acme.counts(), acme.counts("follow-ups")) == ({"completed": 1}, {"canceled": 1, "pending": 1})


def test_once_stopped_it_finishes_what_it_began_and_gives_back_what_it_did_not(acme, work, relay):
    begun, stop, claimed = acme.add(), threading.Event(), []

    def handle(case):
        relay.fail("/claim", lambda: (claimed.append(acme.add()), stop.set()))
        stop.wait(30)
        return case.complete()

    work(handle, concurrency=2, until_idle=False, stop=stop)

    assert (acme.case(begun)["status"], acme.history(claimed[0])[-1]) == ("completed", "run.released")


def test_a_handler_asks_and_gets_the_case_again_with_the_answer(acme, work):
    case_id = acme.add()

    def handle(case):
        if not case.requests:
            return case.ask_approval("Refund?", {"amount": 900})
        return case.complete(data=case.requests[-1]["arguments"])

    work(handle)
    acme.answer(acme.open_request(case_id), "approve", arguments={"amount": 90})
    work(handle)

    assert (acme.case(case_id)["status"], acme.case(case_id)["data"]) == ("completed", {"amount": 90})


def test_a_handler_reads_signals_children_and_attachments(acme, client, work):
    case_id = client.add("tickets", "Order", files=[("in.txt", b"in")]).id
    client.signal(case_id, "paid", {"amount": 5})

    def handle(case):
        if not case.children:
            case.attach(("out.txt", case.download("in.txt").upper()))
            case.add_many([{"title": "Line", "attachments": ["out.txt"]}])
            return case.postpone("1d", signals=["paid"])
        return case.complete(f"{case.woken_by} {case.signal('paid')['data']} {case.children[0]['title']}")

    work(handle)

    [child] = client.find("follow-ups")
    assert client.get(case_id).reason == "signal {'amount': 5} Line"
    assert [client.download(each) for each in client.attachments(child.id)] == [b"IN"]


def test_a_producer_run_has_an_input_and_meets_its_cap(acme, work):
    acme.apply("agents: {finder: {kind: worker, adds_to: [tickets], max_cases_per_run: 1}}")
    acme.post("/agents/finder/run", {"data": {"rows": ["A", "B"]}})
    seen = []

    def handle(case):
        added = case.add_many({"title": row} for row in case.data["rows"])
        case.update(done=True)
        seen.extend([case.queue, case.input["id"] == case.id, [each.left_over for each in added]])
        return case.complete()

    work(handle, "finder")

    assert (seen, acme.counts()) == ([None, True, [False, True]], {"pending": 1})
    assert acme.get("/inputs")["results"][0]["status"] == "completed"


def test_a_wrong_agent_ends_the_worker(work):
    with pytest.raises(ApiError, match="nobody"):
        work(lambda case: case.complete(), "nobody", until_idle=False)


@pytest.mark.parametrize("status", [404, 405, 500])
def test_a_proxys_error_pages_during_a_restart_cost_no_ending_and_no_worker(acme, work, relay, monkeypatch, status):
    monkeypatch.setattr("casework_client.api.LONGEST_PAUSE", 0)
    acme.add()

    def handle(case):
        for call in ("/update", "/settle", "/claim"):
            relay.fail(call, *(httpx2.Response(status, text="No backend") for _ in range(4)))
        case.update(done=True)
        return case.complete()

    work(handle)

    assert acme.counts() == {"completed": 1}


def test_an_address_where_casework_never_answered_ends_the_worker(work, relay):
    relay.fail("/claim", httpx2.Response(404, text="Not here"))

    with pytest.raises(ApiError, match="404"):
        work(lambda case: case.complete())


@pytest.mark.parametrize(("patience", "status"), [(60, "completed"), (0, "failed")])
def test_an_ending_outlasts_a_passing_fault_of_the_server(acme, work, relay, monkeypatch, patience, status):
    monkeypatch.setattr("casework_client.settling.REFUSAL_PAUSE", 0)
    monkeypatch.setattr("casework_client.settling.PATIENCE", {"internal_error": patience})
    acme.add()
    relay.fail("/settle", *(refusal(500, "internal_error") for _ in range(3)))

    work(lambda case: case.complete())

    assert acme.counts() == {status: 1}


SEVERAL_ON_ONE_LOOP = """
import asyncio, os, signal, sys
from concurrent.futures import ThreadPoolExecutor
from casework_client import Client
import casework_client.worker

casework_client.worker.CLAIM_WAIT = None

async def handle(case):
    os.kill(os.getpid(), signal.SIGTERM)
    await asyncio.to_thread(case.update, done=True)
    return case.complete()

async def main():
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    client = Client(*sys.argv[1:])
    await asyncio.gather(client.work_async("expert", handle), client.work_async("helpdesk", handle))

asyncio.run(main())
"""


def test_workers_on_the_callers_loop_finish_their_cases_on_sigterm(acme, client, relay):
    acme.add_many(2)

    subprocess.run([sys.executable, "-c", SEVERAL_ON_ONE_LOOP, relay.url, acme.key], check=True, timeout=60)

    assert acme.counts() == {"completed": 1, "pending": 1}
