"""What deleting a closed case takes with it, and what it must leave."""

from casework.notices.making import make_notices
from casework.notices.models import Bookmark
from casework.oversight.bulk_work import bulk_pass
from queues.attachments.models import Attachment
from queues.models import CaseSignal
from tests.support.browser import client_of
from tests.triggers.helpers import WEBHOOK, put


def delete(tenant, queue="tickets"):
    started = tenant.post(f"/queues/{queue}/bulk", {"action": "delete", "filter": {}})
    bulk_pass()
    return tenant.get(f"/bulk/{started['id']}")


def test_a_redelivery_adds_nothing_after_its_case_was_deleted(acme):
    acme.apply()
    url = put(acme, WEBHOOK)["url"]
    token = {"X-Casework-Token": acme.post("/triggers/source/secret")["secret"]}

    def deliver():
        return client_of().post(url, {"n": 1}, "application/json", headers=token).json()["code"]

    assert deliver() == "added"
    acme.settle(acme.start())
    assert delete(acme)["changed"] == 1

    assert (deliver(), acme.counts()) == ("redelivery", {})


def test_notices_do_not_start_again_when_the_last_case_noticed_is_deleted(acme):
    acme.apply()
    case = acme.add()
    acme.post(f"/runs/{acme.start()}/requests", {"title": "Sure?"})
    acme.post(f"/cases/{case}/cancel")
    make_notices()
    place = Bookmark.objects.values().get(case_id=case)

    assert delete(acme)["changed"] == 1

    assert Bookmark.objects.values().get() == place


def test_a_child_is_kept_while_its_parent_is_open_and_outlives_it(acme):
    acme.apply()
    parent = acme.add()
    acme.post(f"/cases/{parent}/signals", {"name": "paid"})
    acme.post(f"/cases/{parent}/attachments", files={"file": ("order.txt", b"10 crates")})
    parts = [{"title": "Part", "attachments": True}] * 2
    acme.settle(acme.start(), "postpone", until="1d", wake_on={"children": True}, add=parts)
    watched, other = (case["id"] for case in acme.get("/queues/follow-ups/cases")["results"])
    acme.post(f"/cases/{other}/cancel")
    assert delete(acme, "follow-ups")["changed"] == 0

    acme.post(f"/cases/{parent}/cancel")
    assert [delete(acme, queue)["changed"] for queue in ("follow-ups", "tickets")] == [1, 1]

    assert not CaseSignal.objects.exists()
    assert acme.http.get(f"/attachments/{Attachment.objects.get().id}").content == b"10 crates"
    assert acme.history(watched)[0] == "case.created"
    assert client_of(acme).get(f"/w/acme/cases/{watched}/").status_code == 200
