import threading
from datetime import timedelta

from casework.notices.webhooks import duties, posting
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.pruning import prune
from core import addresses, clock
from tests.support.database import let_pass
from tests.support.processes import free_port, kill
from tests.support.receiver import deliver, is_signed, log
from tests.support.waiting import at_once, eventually
from tests.support.web_service import Answer


def after(duration):
    let_pass(duration)
    deliver()


def until_next_try():
    webhook = Webhook.objects.get()
    wait = max(webhook.due_at, webhook.quiet_until or webhook.due_at) - clock.now()
    after(f"{max(0, int(wait.total_seconds())) + 1}s")


def last_error(acme):
    return log(acme)[-1]["tries"][-1]["error"]


def test_a_failed_delivery_is_tried_again_with_the_same_id_and_body(acme, erp):
    erp.subscribe(acme)
    erp.answer = Answer(b"Database down", 500)
    acme.add()
    deliver()
    assert acme.get("/webhooks/erp")["status"] == "failing"

    erp.answer = Answer(status=204)
    after("6s")

    first, second = erp.requests
    assert (first.body, erp.ids[0]) == (second.body, erp.ids[1])
    assert is_signed(second, erp.secret)
    assert [(each["status"], each["error"]) for each in log(acme)[0]["tries"]] == [
        (500, "It answered 500 Internal Server Error: Database down"),
        (204, None),
    ]
    assert acme.get("/webhooks/erp")["status"] == "on"


def test_a_dead_webhook_is_tried_once_per_pause_and_then_gets_everything(acme, erp):
    erp.subscribe(acme)
    erp.answer = Answer(status=500)
    acme.add_many(100)
    deliver()
    for _ in range(3):
        until_next_try()
    assert len(erp.requests) == 4
    assert acme.get("/webhooks/erp")["pending"] == 100

    erp.answer = Answer()
    after("10m")
    assert len(set(erp.ids[4:])) == len(erp.ids[4:]) == 100


def test_after_three_days_it_is_switched_off_the_admins_are_told_and_nothing_is_lost(acme, erp):
    admin, builder = acme.teammate("admin"), acme.teammate("builder")
    erp.subscribe(acme)
    erp.answer = Answer(status=503)
    acme.add(title="First")
    began = clock.now()
    deliver()
    for _ in range(10):
        assert acme.get("/webhooks/erp")["status"] == "failing"
        until_next_try()

    assert (acme.get("/webhooks/erp")["status"], len(erp.requests)) == ("off", 11)
    assert timedelta(days=3) < clock.now() - began < timedelta(days=3.6)
    told = [[notice["title"] for notice in each.get("/notices")["results"]] for each in (acme, admin, builder)]
    assert told == [["Webhook switched off: erp"], ["Webhook switched off: erp"], []]

    acme.add(title="While off")
    after("1d")
    assert acme.post("/webhooks/erp/redeliver", status=409)["code"] == "webhook_off"
    erp.answer, erp.requests[:] = Answer(), []
    acme.post("/webhooks/erp/switch-on")
    assert acme.post("/webhooks/erp/redeliver") == {"deliveries": 1}
    deliver()
    assert erp.titles == ["First", "While off"]


def test_410_switches_it_off_at_once_and_only_read_notices_are_pruned(acme, erp):
    admin = acme.teammate("admin")
    erp.subscribe(acme)
    erp.answer = Answer(status=410)
    acme.add_many(5)
    deliver()

    webhook = acme.get("/webhooks/erp")
    assert (webhook["status"], webhook["failed"], webhook["pending"], len(erp.requests)) == ("off", 5, 0, 1)

    acme.post("/notices/read")
    let_pass("91d")
    prune()
    assert [len(each.get("/notices")["results"]) for each in (acme, admin)] == [0, 1]


def test_retry_after_holds_back_the_whole_webhook(acme, erp):
    erp.subscribe(acme)
    erp.answer = Answer(status=429, headers={"Retry-After": "3600"})
    acme.add()
    deliver()
    erp.answer = Answer()
    acme.add()

    after("50m")
    assert len(erp.requests) == 1
    after("11m")
    assert len(erp.requests) == 3


def test_deliveries_that_are_always_refused_hold_up_no_others(acme, erp):
    erp.subscribe(acme)
    erp.answer = lambda request: Answer(status=400 if b"Odd" in request.body else 200)
    for title in ("Odd", "Odd", "Odd", "Fine"):
        acme.add(title=title)
    deliver()
    until_next_try()
    until_next_try()
    assert "Fine" in erp.titles

    # Each has to be refused before another gets through, or the webhook itself is to blame.
    while Delivery.objects.filter(attempts=0).exists():
        until_next_try()
    acme.add(title="Also fine")
    deliver()
    while "Also fine" not in erp.titles:
        until_next_try()
    for _ in range(11):
        after("27h")

    assert [each["status"] for each in log(acme)] == ["failed"] * 3 + ["delivered"] * 2
    assert acme.get("/webhooks/erp")["status"] == "on"

    erp.answer = Answer()
    delivery = log(acme)[0]
    acme.post(f"/webhooks/erp/deliveries/{delivery['id']}/redeliver")
    deliver()
    assert erp.ids[-1] == delivery["event"]
    assert [each["status"] for each in log(acme)][:2] == ["delivered", "failed"]


def test_a_hanging_webhook_with_a_backlog_delays_no_other(acme, outsider, erp, crm, monkeypatch):
    monkeypatch.setattr(posting, "ANSWER_SECONDS", 50)
    release = threading.Event()
    erp.subscribe(acme)
    erp.answer = lambda request: release.wait(60) and Answer(status=500)
    outsider.apply()
    crm.subscribe(outsider)
    acme.add_many(1000)
    try:
        eventually(lambda: duties.deliver() or erp.requests)
        outsider.add()
        eventually(lambda: duties.deliver() or log(outsider, status="delivered"))
        assert (len(erp.requests), log(acme)[0]["tries"]) == (1, [])
    finally:
        release.set()


def test_an_answer_is_bounded_in_time_and_size(acme, erp, monkeypatch):
    erp.subscribe(acme)
    erp.answer = Answer(b"x\0" * 5_000_000, 500)
    acme.post("/webhooks/erp/test")
    assert len(last_error(acme)) < 300

    monkeypatch.setattr(posting, "ANSWER_SECONDS", 0.2)
    release = threading.Event()
    erp.answer = lambda request: release.wait(60) and None
    acme.post("/webhooks/erp/test")
    release.set()
    assert last_error(acme) == "It did not answer in time."


def test_a_redirect_is_not_followed(acme, erp, crm):
    erp.subscribe(acme)
    erp.answer = Answer(status=307, headers={"Location": crm.url})
    acme.add()
    deliver()

    assert crm.requests == []
    assert "Redirects are not followed" in last_error(acme)


def test_a_name_that_leads_to_a_private_address_is_not_reached(acme, erp, settings, monkeypatch):
    async def lookup(host, port):
        return ["127.0.0.1"]

    monkeypatch.setattr(addresses, "lookup", lookup)
    settings.PRIVATE_HOSTS = []
    assert "private address" in acme.call("PUT", "/webhooks/erp", {"url": erp.url}, status=400)["detail"]
    erp.subscribe(acme, url=erp.url.replace("127.0.0.1", "hooks.example"))
    acme.add()
    deliver()

    assert erp.requests == []
    assert "private address" in last_error(acme)


def test_a_new_url_gets_what_waits_at_once(acme, erp):
    erp.subscribe(acme, url=f"http://127.0.0.1:{free_port()}/")
    acme.add()
    deliver()
    assert "could not be reached" in last_error(acme)

    acme.call("PUT", "/webhooks/erp", {"url": erp.url})
    deliver()
    assert len(erp.requests) == 1


def test_a_secret_that_cannot_be_opened_is_a_failure_with_a_reason(acme, erp):
    erp.subscribe(acme)
    Webhook.objects.update(sealed_secret="sealed elsewhere")
    acme.add()
    deliver()

    assert erp.requests == []
    assert "sealed with a key" in last_error(acme)


def test_two_dispatchers_send_nothing_twice(acme, erp):
    erp.subscribe(acme)
    acme.add_many(300)
    at_once(deliver, deliver, deliver)
    deliver()

    assert len(erp.ids) == len(set(erp.ids)) == 300


def test_a_dispatcher_killed_in_mid_request_loses_nothing(acme, erp, processes):
    release = threading.Event()
    erp.subscribe(acme)
    erp.answer = lambda request: release.wait(60) and Answer()
    acme.add_many(20)
    dispatcher = processes.start("dispatcher")
    eventually(lambda: erp.requests, 90)
    kill(dispatcher)
    release.set()

    after("2m")

    assert len(set(erp.ids)) == len(log(acme, status="delivered")) == 20
    assert "Traceback" not in processes.output()
