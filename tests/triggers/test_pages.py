from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from casework.triggers.duties import fire_schedules
from casework.triggers.models import Trigger
from tests.support.browser import Window, chromium, client_of, expect_live, words
from tests.support.database import let_pass
from tests.support.forms import send
from tests.support.imap_server import mail
from tests.support.processes import Server
from tests.triggers.helpers import EMAIL, MINUTELY, WEBHOOK, cases, check_mail, history, inputs, put

PAGE = "/w/acme/triggers/source/"
NEW = "/w/acme/new-trigger/"


def test_the_editor_keeps_every_kind_exactly_as_it_is(acme, imap):
    add = {"queue": "tickets", "title": "{{ body.a }}", "data": {"n": 7, "z": None}, "labels": ["a"], "due_at": "2d"}
    for n, spec in enumerate(
        [
            MINUTELY | {"every": "month", "at": "07:00", "day_of_month": 3, "time_zone": "Asia/Tokyo"},
            {"kind": "schedule", "cron": "5 4 * * *", "run": {"agent": "collector", "message": "a\nb", "data": {}}},
            WEBHOOK | {"name": "Shop", "auth": "github", "when": "true", "add": add},
            {"kind": "webhook", "signal": {"queue": "tickets", "key": "a", "name": "paid", "data": "{{ body }}"}},
            EMAIL | {"include_automatic": True, "check_every": "2m"},
        ]
    ):
        put(acme, spec, f"t{n}")
        before = Trigger.objects.get(slug=f"t{n}").stored_spec
        assert "Saved." in words(send(client_of(acme), f"/w/acme/triggers/t{n}/edit/", "save"))
        assert Trigger.objects.get(slug=f"t{n}").stored_spec == before


def test_a_fault_stands_beside_its_field_and_neither_a_stale_form_nor_a_used_slug_overwrites(acme):
    owner, typed = client_of(acme), {"slug": "source", "trigger.add.title": "{{ body. }}"}
    refused = send(owner, f"{NEW}?kind=webhook&queue=tickets", "save", typed)
    assert refused.status_code == 400
    assert 'id="trigger.add.title-errors"' in refused.text

    assert send(owner, f"{NEW}?kind=webhook&queue=tickets", "save", {"slug": "source"}).status_code == 200
    assert "already a trigger" in words(send(owner, f"{NEW}?kind=webhook&queue=orders", "save", {"slug": "source"}))
    opened = owner.get(f"{PAGE}edit/")
    put(acme, WEBHOOK | {"name": "Theirs"})
    assert send(owner, f"{PAGE}edit/", "save", opened=opened).status_code == 409


def test_a_made_secret_is_in_one_reply_only_and_sending_the_form_again_makes_no_other(acme):
    put(acme, WEBHOOK)
    owner = client_of(acme)
    opened = owner.get(PAGE)
    shown = send(owner, PAGE, "secret", opened=opened)
    secret = "cwh_" + shown.text.partition('value="cwh_')[2].partition('"')[0]

    assert send(owner, PAGE, "secret", opened=opened).status_code == 409
    assert secret not in f"{owner.get(PAGE).text} {owner.cookies} {[s.get_decoded() for s in Session.objects.all()]}"
    assert client_of().post(f"/hooks/{Trigger.objects.get().id}?token={secret}", "{}", "text/json").status_code == 200


def test_a_viewer_is_offered_nothing_and_may_send_nothing(acme):
    put(acme, WEBHOOK)
    viewer = client_of(acme.teammate("viewer"))
    assert not {"Edit", "Turn", "Remove"} & set(words(viewer.get(PAGE)).split())
    for action in ("turn_off", "secret", "remove"):
        assert viewer.post(PAGE, {"action": action}).status_code == 403
    assert viewer.get(f"{PAGE}edit/").status_code == viewer.get(NEW).status_code == 403


def test_mail_that_was_set_aside_is_shown_tried_again_and_dismissed(acme, imap):
    put(acme, EMAIL | {"when": "message.nothing"})
    for subject in ("<b>First</b>", "Second"):
        imap.deliver(mail(subject))
    check_mail()
    owner = client_of(acme)
    assert "2 set aside" in words(owner.get("/w/acme/triggers/"))
    assert "<b>First</b>" in words(owner.get(PAGE))
    assert [each["title"] for each in acme.get("/notices")["results"]] == ["Mail was set aside: source"]

    put(acme, EMAIL)
    owner.post(PAGE, {"action": "dismiss", "entry": history(acme)[0]["id"]})
    owner.post(PAGE, {"action": "retry"})
    check_mail()
    assert [case["title"] for case in cases(acme)] == ["Second"]
    assert "No triggers yet" in words(send(owner, PAGE, "remove"))


def test_the_agents_page_lists_its_triggers_and_runs_it_now(acme):
    put(acme, MINUTELY)
    owner = client_of(acme)
    assert "Every minute, UTC" in words(owner.get("/w/acme/agents/collector/"))
    assert "Run now" not in words(owner.get("/w/acme/agents/helpdesk/"))

    assert "Only March" in words(send(owner, "/w/acme/agents/collector/", "run_now", {"message": "Only March"}))
    assert [each.data for each in inputs()] == [{"message": "Only March"}]


def test_the_queues_page_names_its_triggers(acme):
    put(acme, WEBHOOK | {"name": "Shop", "enabled": False})
    owner = client_of(acme)
    assert "Triggers: Shop (off)" in words(owner.get("/w/acme/queues/tickets/"))
    assert "Triggers:" not in words(owner.get("/w/acme/queues/orders/"))


def test_times_follow_the_typing_and_the_history_is_live(acme, processes):
    web = Server(processes, "web")
    with chromium() as browser:
        window = Window(browser)
        window.sign_in(acme, web)
        page = window.page
        page.goto(f"{web.url}{NEW}?agent=collector")
        page.get_by_label("Slug").fill("source")
        page.get_by_label("Time zone").select_option("Asia/Tokyo")
        page.get_by_label("Repeat").select_option("cron")
        page.get_by_label("Cron expression").fill("61 6 * * *")
        expect(page.locator("[data-times]")).to_contain_text("Bad minute")
        page.get_by_label("Cron expression").fill("15 6 * * *")
        expect(page.locator("[data-times] li")).to_contain_text(["06:15 JST"] * 5)
        page.get_by_role("button", name="Save").click()
        expect_live(page)

        let_pass("1d")
        fire_schedules()
        expect(page.locator("[data-region=history]")).to_contain_text("Started a run.")
        assert window.faults == []
