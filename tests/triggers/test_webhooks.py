import hmac
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from casework.triggers.deliveries import BODY_BYTES
from casework.triggers.models import Trigger
from core.clock import Now
from core.models import StoredReply
from queues.models import CaseSignal, Queue
from tests.support.browser import client_of
from tests.support.database import let_pass
from tests.support.waiting import at_once
from tests.triggers.helpers import WEBHOOK, cases, codes, history, inputs, put
from workspaces.models import AuditEntry, Workspace

PAID = {"queue": "tickets", "key": "{{ body.invoice }}", "name": "paid"}


class Sender:
    def __init__(self, tenant, spec=WEBHOOK, **changes):
        self.auth = changes.get("auth", "token")
        self.path = "/hooks/" + put(tenant, spec | changes)["url"].rpartition("/")[2]
        self.secret = tenant.post("/triggers/source/secret")["secret"]

    def signed(self, body, id="1", age=timedelta()):
        if self.auth == "github":
            signature = hmac.new(self.secret.encode(), body.encode(), "sha256").hexdigest()
            return {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": id}
        if self.auth == "standard":
            at = datetime.now(UTC) - age
            signature = Webhook(self.secret).sign(id, at, body)
            return {"webhook-id": id, "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}
        return {"Authorization": f"Bearer {self.secret}"}

    def send(self, body='{"n": 1}', headers=None, *, status=200, query="", type="application/json"):
        headers = self.signed(body) if headers is None else headers
        client = client_of(enforce_csrf_checks=True)
        reply = client.generic("POST", self.path + query, body.encode(), type, headers=headers)
        assert reply.status_code == status, reply.text
        self.reply = reply
        return reply.json()


@pytest.mark.parametrize("auth", ["token", "standard", "github"])
def test_only_the_holder_of_the_secret_adds_a_case_and_a_redelivery_adds_nothing(acme, auth):
    sender = Sender(acme, auth=auth)
    first = sender.send()
    assert (first["code"], sender.send()["case"]) == ("added", first["case"])

    sender.send('{"n": 2}', {}, status=401)
    if auth != "token":
        sender.send('{"n": 2}', sender.signed('{"n": 1}', id="2"), status=401)
    sender.secret = "whsec_" + "A" * 32
    sender.send('{"n": 2}', status=401)
    assert [case["data"] for case in cases(acme)] == [{"n": 1}]
    assert codes(acme)[:3] == ["added", "redelivery", "unauthenticated"]


def test_githubs_own_example_verifies_and_a_replay_under_another_delivery_id_adds_nothing(acme):
    sender = Sender(acme, auth="github")
    acme.post("/triggers/source/secret", {"secret": "It's a Secret to Everybody"})
    example = {"X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    assert sender.send("Hello, World!", example, status=400)["code"] == "malformed_body"

    sender = Sender(acme, auth="github", delivery_id="{{ headers['x-github-delivery'] }}")
    assert [sender.send("{}", sender.signed("{}", id=id))["code"] for id in "12"] == ["added", "redelivery"]


def test_a_standard_signature_expires_and_its_id_tells_deliveries_apart(acme):
    sender = Sender(acme, auth="standard")
    assert "too old" in sender.send("{}", sender.signed("{}", age=timedelta(minutes=6)), status=401)["detail"]
    assert [sender.send("{}", sender.signed("{}", id=id))["code"] for id in "121"] == ["added", "added", "redelivery"]
    for odd in ({"webhook-timestamp": "nan"}, {"webhook-signature": "v1,é ,"}):
        sender.send("{}", sender.signed("{}") | odd, status=401)


def test_a_token_may_come_three_ways_and_equal_bodies_are_told_apart_by_an_id(acme):
    sender = Sender(acme, add={"queue": "tickets", "data": {"seen": "{{ headers }}"}})
    sender.send(headers={"Idempotency-Key": "1"}, query=f"?token={sender.secret}")
    sender.send(headers={"Idempotency-Key": "2", "X-Casework-Token": sender.secret})
    sender.send(headers={"Idempotency-Key": "3", "Authorization": f"bearer {sender.secret}"})
    assert [sender.send("")["code"] for _ in range(2)] == ["added", "added"]
    assert len(cases(acme)) == 5
    assert sender.secret not in str(cases(acme))


def test_the_mapping_reads_body_and_headers_and_keeps_digits(acme):
    add = {"queue": "tickets", "title": "Order {{ body.order.id }}", "key": "{{ body.order.id }}"}
    add |= {"data": "{{ body.order }}", "labels": ["{{ headers['x-event'] }}"], "priority": "high"}
    sender = Sender(acme, add=add, when="headers['x-event'] == 'created'")
    order = '{"id":9007199254740993,"fee":10.50,"a":null}'

    def send(event, attempt):
        return sender.send(f'{{"order":{order},"try":{attempt}}}', sender.signed("") | {"X-Event": event})["code"]

    assert [send("ping", 1), send("created", 1), send("created", 2)] == ["filtered", "added", "duplicate"]
    [case] = cases(acme)
    assert (case["title"], case["key"], case["labels"]) == ("Order 9007199254740993", "9007199254740993", ["created"])
    assert order in acme.http.get(f"/cases/{case['id']}").text


def test_forms_and_lists_are_read(acme):
    sender, form = Sender(acme), "application/x-www-form-urlencoded"
    for body in ("from=M%C3%BCller&n=007&to=a&to=b", urlencode({"payload": '{"n": 1}'}), '{"by": "curl"}', "[1]"):
        sender.send(body, type=form)
    read = [{"from": "Müller", "n": "007", "to": ["a", "b"]}, {"n": 1}, {"by": "curl"}, {"body": [1]}]
    assert [case["data"] for case in cases(acme)] == read


def test_bad_bodies_are_refused_and_shown(acme):
    sender = Sender(acme)
    for body in ("{", '{"a": 1, "a": 2}', '{"a": "\\u0000"}', "[" * 40 + "]" * 40, "[" * 100_000):
        sender.send(body, status=400)
    sender.send('"' + "x" * BODY_BYTES + '"', status=413)
    assert (cases(acme), set(codes(acme))) == ([], {"malformed_body", "too_large"})


def test_a_mapping_that_fails_is_refused_and_shown_and_works_once_mended(acme):
    sender = Sender(acme, add={"queue": "tickets", "title": "{{ body.name }}"})
    detail = sender.send(status=422)["detail"]
    assert 'add.title: `body.name`: There is no field "name"' in detail
    assert history(acme)[0]["detail"] == detail

    for broken in ({"when": "body.n"}, {"add": {"queue": "tickets", "data": "{{ body.n }}"}}):
        put(acme, WEBHOOK | broken)
        assert sender.send(status=422)["code"] == "mapping_failed"
    put(acme, WEBHOOK)
    assert sender.send()["code"] == "added"


def test_simultaneous_redeliveries_send_one_signal_and_wake_the_case(acme):
    case = acme.add(key="A1")
    acme.settle(acme.start(), "postpone", until="3d", wake_on={"signals": ["paid"]})
    sender = Sender(acme, {"kind": "webhook", "signal": PAID})

    replies = at_once(*[lambda: sender.send('{"invoice": "A1"}')] * 8)

    assert sorted(reply["code"] for reply in replies) == ["redelivery"] * 7 + ["signaled"]
    assert [signal.data for signal in CaseSignal.objects.all()] == [{"invoice": "A1"}]
    assert acme.case(case)["status"] == "pending"
    assert [sender.send('{"invoice": "early"}')["code"] for _ in range(2)] == ["signaled", "redelivery"]
    sender.send('{"invoice": null}', status=422)


def test_a_signal_by_id_reaches_only_the_triggers_queue(acme):
    sender = Sender(acme, {"kind": "webhook", "signal": {"queue": "tickets", "case": "{{ body.id }}", "name": "paid"}})
    sender.send(f'{{"id": "{acme.add("orders")}"}}', status=404)
    assert sender.send(f'{{"id": "{acme.add()}"}}')["code"] == "signaled"


def test_a_delivery_starts_a_producer_once(acme):
    sender = Sender(acme, {"kind": "webhook", "run": {"agent": "collector", "message": "Batch {{ body.n }}"}})
    assert [sender.send()["code"] for _ in range(2)] == ["started", "redelivery"]
    assert [each.data for each in inputs()] == [{"message": "Batch 1", "n": 1}]


def test_someone_is_told_when_nobody_takes_the_runs_that_deliveries_start(acme):
    sender = Sender(acme, {"kind": "webhook", "run": {"agent": "collector"}})
    sender.send('{"n": 1}')
    sender.send('{"n": 2}')
    assert acme.get("/notices")["results"] == []

    let_pass("2h")
    sender.send('{"n": 3}')

    assert [each["title"] for each in acme.get("/notices")["results"]] == ["Runs are not starting: source"]


def test_a_full_backlog_a_switch_and_a_suspension_leave_it_redeliverable(acme):
    sender = Sender(acme)
    Queue.objects.update(max_backlog=1)
    acme.add()
    assert sender.send(status=429)["code"] == "backlog_full"
    assert int(sender.reply["Retry-After"]) > 0
    acme.start()

    acme.post("/triggers/source/off")
    assert sender.send(status=409)["code"] == "trigger_off"
    acme.post("/triggers/source/on")
    Workspace.objects.update(suspended_at=Now())
    sender.send(status=403)
    Workspace.objects.update(suspended_at=None)
    assert sender.send()["code"] == "added"


def test_looking_changes_nothing_and_a_removed_address_is_gone(acme):
    sender, client = Sender(acme), client_of()
    for look in (client.get, client.head):
        assert look(f"{sender.path}?token={sender.secret}").status_code == 200
    assert (cases(acme), history(acme)) == ([], [])

    acme.call("DELETE", "/triggers/source")
    sender.send(status=404)
    assert client.post("/hooks/nonsense").json()["code"] == "not_found"


def test_strangers_cannot_push_the_history_out(acme):
    sender = Sender(acme)
    sender.send()
    for n in range(6):
        sender.send(headers={"X-Casework-Token": f"guess {n}"} if n % 2 else {}, status=401)
    assert [entry["times"] for entry in history(acme)] == [1, 3, 3]


def test_a_secret_is_shown_once_and_kept_nowhere_in_the_clear(acme):
    sender = Sender(acme)
    made, again = (acme.post("/triggers/source/secret", headers={"Idempotency-Key": "1"})["secret"] for _ in range(2))
    assert again is None
    kept = [list(model.objects.values()) for model in (Trigger, AuditEntry)]
    assert made not in f"{kept} {bytes(StoredReply.objects.get().body)} {acme.get('/triggers')}"

    sender.send(status=401)
    sender.secret = made
    sender.send()


def test_an_old_secret_may_be_kept_for_a_while_but_not_past_a_change_of_method(acme):
    sender = Sender(acme)
    assert "secret" in acme.post("/triggers/source/secret", {"secret": "short"}, status=400)["errors"]
    assert acme.post("/triggers/source/secret", {"secret": "a" * 20, "keep_old_for": "1h"})["secret"] is None
    sender.send()
    let_pass("61m")
    sender.send(status=401)

    assert not put(acme, WEBHOOK | {"auth": "standard"})["has_secret"]
    assert "no secret yet" in sender.send(status=401)["detail"]
    acme.post("/triggers/source/secret", {"secret": "this is not base64!"}, status=400)
