import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest

from agents.connections import mailboxes
from casework.triggers.mail import checking, polling, progress
from casework.triggers.models import LateReply, Trigger
from core.clock import Now
from queues.attachments.models import Attachment
from queues.attachments.storing import path_of, storage
from queues.models import CaseSignal, Queue
from tests.support.database import let_pass
from tests.support.imap_server import ImapServer, mail
from tests.support.waiting import eventually
from tests.triggers.helpers import EMAIL, PROCESS, cases, check_mail, codes, history, inputs, put, set_clock
from workspaces.models import Workspace

LAST_MONTH = datetime.now(UTC) - timedelta(days=30)


def titles(tenant):
    return [case["title"] for case in cases(tenant)]


def files(case_id):
    found = Attachment.objects.filter(case_id=case_id)
    return {each.name: storage().open(path_of(each.blob_id)).read() for each in found}


def signals(case_id):
    return [(each.name, each.data["text"]) for each in CaseSignal.objects.filter(case_id=case_id).order_by("id")]


@pytest.fixture
def waiting(acme, imap):
    """The id of a postponed case, and of the message that it came from."""
    put(acme, EMAIL)
    message_id = imap.deliver(mail())
    check_mail()
    return acme.settle(acme.start(), "postpone", until="3d")["id"], message_id


def test_each_new_message_becomes_a_case_with_its_files_and_the_mailbox_stays_as_it_was(acme, imap):
    imap.deliver(mail("Old"))
    put(acme, EMAIL)
    message_id = imap.deliver(mail("Bestellung für März", files=[("Übersicht.pdf", b"%PDF\0\xff"), ("empty", b"")]))
    check_mail()
    check_mail()

    [case] = cases(acme)
    assert (case["title"], case["key"], case["correlation_id"]) == ("Bestellung für März", message_id, message_id)
    assert (case["data"]["from"], case["data"]["text"]) == ("buyer@client.example", "Ten crates, please.")
    assert files(case["id"]) == {"Übersicht.pdf": b"%PDF\0\xff", "empty": b""}
    assert imap.flags() == [set(), set()]
    assert acme.get("/triggers/source")["trouble"] is None


def test_a_mailbox_that_is_out_of_reach_at_first_still_starts_from_then(acme, imap):
    imap.deliver(mail("Old"), at=datetime.now(UTC) - timedelta(minutes=1))
    imap.connect(acme, secret="a-wrong-password")
    put(acme, EMAIL)
    imap.deliver(mail("New"))
    check_mail()
    assert "refused the user name or password" in acme.get("/triggers/source")["trouble"]

    imap.connect(acme)
    acme.post("/triggers/source/check")
    check_mail("0s")
    imap.deliver(mail("Moved here by a person", Date=LAST_MONTH), at=LAST_MONTH)
    check_mail()
    assert titles(acme) == ["New", "Moved here by a person"]
    assert codes(acme) == ["unreachable", "added", "added"]


def test_checks_that_keep_failing_slow_down_and_someone_is_told_once(acme, imap):
    set_clock("2030-01-01T09:00:00Z")
    put(acme, EMAIL | {"folder": "Gone"})
    for _ in range(progress.FAILURES_BEFORE_ALERT + 1):
        check_mail("5m")
    let_pass("4m")
    assert polling.start_due_checks() == []
    assert [each["title"] for each in acme.get("/notices")["results"]] == ["A mailbox cannot be read: source"]


def test_a_filter_and_a_mapping_start_a_producer_from_another_folder(acme, imap):
    run = {"agent": "collector", "data": {"sender": "{{ message.from }}", "list": "{{ message.headers['x-list'] }}"}}
    spec = {"kind": "email", "connection": "mailbox", "folder": "Aufträge neu", "run": run}
    put(acme, spec | {"when": 'message.subject.startsWith("Order")'})
    check_mail()
    assert "cannot be opened" in acme.get("/triggers/source")["trouble"]

    now = datetime.now(UTC)
    imap.deliver(mail("Lunch?"), folder="Aufträge neu", at=now)
    message_id = imap.deliver(mail(X_List="north", files=[("a.csv", b"1")]), folder="Aufträge neu", at=now)
    check_mail("1m")
    [started] = inputs()
    assert (started.data, started.correlation_id) == ({"sender": "buyer@client.example", "list": "north"}, message_id)
    assert files(started.case_id) == {"a.csv": b"1"}
    assert codes(acme)[1:] == ["filtered", "started"]


def test_missing_repeated_and_long_ids_lose_nothing_and_repeat_nothing(acme, imap):
    put(acme, EMAIL)
    long_id = "<" + "x" * 400 + "{}@client.example>"
    ids = [None, None, "<scanner@client.example>", "<scanner@client.example>", long_id.format(1), long_id.format(2)]
    messages = [mail(f"Scan {n}", Message_ID=each) for n, each in enumerate(ids)]
    for message in (*messages, messages[0], b"Received: by another route\r\n" + messages[3].as_bytes()):
        imap.deliver(message)
    imap.deliver(mail("Re: Scan 5", In_Reply_To=ids[5]))
    check_mail()

    assert titles(acme) == [f"Scan {n}" for n in range(6)]
    assert cases(acme)[2]["key"] == ids[2]
    assert codes(acme)[6:] == ["redelivery", "redelivery", "signaled"]


@pytest.mark.parametrize("keep_dates", [True, False])
def test_a_renumbered_folder_repeats_nothing_and_loses_nothing(acme, imap, keep_dates):
    imap.deliver(mail("Old", Date=LAST_MONTH), at=LAST_MONTH)
    put(acme, EMAIL | {"add": {"queue": "tickets", "key": "{{ string(now) }}"}})
    first = imap.deliver(mail("First"))
    imap.deliver(mail("No id", Message_ID=None))
    imap.deliver(mail("Re: First", In_Reply_To=first))
    check_mail()
    acme.settle(acme.start())

    imap.deliver(mail("During the move"))
    imap.renumber(keep_dates=keep_dates)
    check_mail()
    imap.deliver(mail("After"))
    check_mail()
    assert titles(acme) == ["First", "No id", "During the move", "After"]
    assert CaseSignal.objects.count() == 1


def test_checks_that_overlap_take_each_message_once(acme, imap):
    for slug in ("source", "twin"):
        put(acme, EMAIL | {"add": {"queue": "tickets", "key": "{{ string(now) }}"}}, slug)
    for n in range(10):
        imap.deliver(mail(f"Order {n}"))
    threads = []
    for _ in range(2):
        # As if the first host had hung until its claim ran out.
        Trigger.objects.update(next_at=Now())
        threads += polling.start_due_checks()
    for thread in threads:
        thread.join()
    check_mail("2m")
    assert sorted(titles(acme)) == [f"Order {n}" for n in range(10)]


class Killed(BaseException):
    pass


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(("deaths", "taken"), [(1, ["First", "Second"]), (checking.MOST_TRIES, ["Second"])])
def test_a_crash_loses_nothing_and_a_message_that_always_crashes_is_set_aside(acme, imap, monkeypatch, deaths, taken):
    def take_and_die(*arguments, take=progress.take):
        take(*arguments)
        raise Killed

    put(acme, EMAIL)
    imap.deliver(mail("First"))
    imap.deliver(mail("Second"))
    with monkeypatch.context() as patch:
        patch.setattr(progress, "take", take_and_die)
        for _ in range(deaths):
            check_mail("2m")
    assert titles(acme) == []

    check_mail("2m")
    assert titles(acme) == taken
    assert acme.get("/triggers/source")["set_aside"] == 2 - len(taken)


def test_what_cannot_be_taken_is_set_aside_until_it_is_tried_again_or_dismissed(acme, imap, monkeypatch):
    for module in (mailboxes, checking):
        monkeypatch.setattr(module, "MESSAGE_BYTES", 100_000)
    monkeypatch.setattr("casework.triggers.history.KEPT_ENTRIES", 1)
    put(acme, EMAIL | {"add": {"queue": "tickets", "title": "{{ message.attachments[0] }}"}})
    imap.deliver(mail("Huge", files=[("big", bytes(100_000))]))
    imap.deliver(b"Subject: Parts\r\n\r\n" + b"Content-Type: text/plain\r\n" * 600)
    imap.deliver(mail("No file"))
    for name in ("a", "b"):
        imap.deliver(mail(files=[(name, b"1")]))
    check_mail()
    assert titles(acme) == ["a", "b"]
    assert codes(acme) == ["too_large", "unreadable", "mapping_failed", "added"]
    assert history(acme)[0]["title"] == "Huge, from Purchasing <buyer@client.example>"

    put(acme, EMAIL)
    assert acme.post(f"/triggers/source/history/{history(acme)[1]['id']}/dismiss")["set_aside"] == 2
    acme.post("/triggers/source/check", {"retry": True})
    check_mail("0s")
    check_mail()
    assert titles(acme) == ["a", "b", "No file"]
    assert [each["code"] for each in history(acme) if each["outcome"] == "set_aside"] == ["too_large"]


def test_mail_waits_while_the_backlog_is_full_the_trigger_off_or_the_workspace_suspended(acme, imap):
    put(acme, EMAIL)
    Queue.objects.update(max_backlog=1)
    for subject in ("First", "Second"):
        imap.deliver(mail(subject))
    for _ in range(checking.MOST_TRIES + 2):
        check_mail()
    assert (titles(acme), codes(acme)) == (["First"], ["added", "waiting"])

    acme.start()
    acme.post("/triggers/source/off")
    check_mail()
    acme.post("/triggers/source/on")
    Workspace.objects.update(suspended_at=Now())
    check_mail()
    Workspace.objects.update(suspended_at=None)
    assert titles(acme) == ["First"]
    check_mail()
    assert titles(acme) == ["First", "Second"]


def test_silent_mailboxes_hold_up_neither_the_pass_nor_another_tenant(acme, imap, outsider):
    outsider.apply(PROCESS)
    with closing(ImapServer()) as theirs:
        theirs.connect(outsider)
        for n in range(polling.CHECKS_PER_WORKSPACE + 2):
            put(outsider, EMAIL, f"dead-{n}")
        with socket.create_server(("127.0.0.1", 0)) as silent:
            theirs.connect(outsider, port=silent.getsockname()[1], timeout="10m")
            put(acme, EMAIL)
            imap.deliver(mail())
            let_pass("15s")
            threads = polling.start_due_checks()
            eventually(lambda: cases(acme))
            assert len(threads) == polling.CHECKS_PER_WORKSPACE + 1
            assert all(thread.is_alive() for thread in threads[:-1])
    for thread in threads:
        thread.join()


def test_a_reply_wakes_its_case_with_its_text_and_files(acme, imap, waiting):
    case, message_id = waiting
    put(acme, EMAIL | {"when": "false"})
    reply = imap.deliver(mail("Re: Order", "Make it twelve.", In_Reply_To=message_id, files=[("po.pdf", b"PO")]))
    imap.deliver(mail("Re: Re: Order", "Or thirteen.", References=f"{reply} <unknown@client.example>"))
    check_mail()

    assert [(each["id"], each["status"]) for each in cases(acme)] == [(case, "pending")]
    assert signals(case) == [("reply", "Make it twelve."), ("reply", "Or thirteen.")]
    assert files(case) == {"po.pdf": b"PO"}


def test_a_reply_to_a_closed_case_becomes_a_new_one(acme, imap, waiting):
    case, message_id = waiting
    acme.post(f"/cases/{case}/cancel")
    imap.deliver(mail("Out of office", In_Reply_To=message_id, Auto_Submitted="auto-generated"))
    imap.deliver(mail("Re: Order 17", In_Reply_To=message_id))
    check_mail()
    assert (titles(acme), signals(case)) == (["Order 17", "Re: Order 17"], [])


@pytest.mark.parametrize(
    ("ending", "made"),
    [({"ending": "complete"}, ["Re: Order 17"]), ({"ending": "postpone", "until": "1d"}, [])],
)
def test_a_reply_becomes_a_new_case_if_the_run_that_it_came_during_completes(acme, imap, ending, made):
    put(acme, EMAIL)
    message_id = imap.deliver(mail())
    check_mail()
    run = acme.start()
    imap.deliver(mail("Re: Order 17", "Cancel it!", In_Reply_To=message_id, files=[("why.txt", b"Sorry")]))
    check_mail()
    check_mail()
    assert titles(acme) == ["Order 17"]

    acme.settle(run, **ending)
    check_mail()
    check_mail()

    assert titles(acme) == ["Order 17", *made]
    assert files(cases(acme)[-1]["id"]) == {"why.txt": b"Sorry"}
    assert (acme.get("/triggers/source")["set_aside"], LateReply.objects.count()) == (0, 0)


def test_an_unseen_reply_that_cannot_be_found_again_is_set_aside(acme, imap):
    put(acme, EMAIL)
    message_id = imap.deliver(mail())
    check_mail()
    run = acme.start()
    imap.deliver(mail("Re: Order 17", In_Reply_To=message_id))
    check_mail()
    acme.settle(run)

    put(acme, EMAIL | {"folder": "Other"})
    imap.deliver(mail("Elsewhere"), folder="Other")
    check_mail()

    assert [each["code"] for each in history(acme) if each["outcome"] == "set_aside"] == ["unseen"]


@pytest.mark.parametrize(("orders", "replies", "runs"), [(1, 1, 1), (2, 0, 2)])
def test_a_reply_goes_to_the_one_case_that_a_producer_made_of_the_message(acme, imap, orders, replies, runs):
    put(acme, {"kind": "email", "connection": "mailbox", "run": {"agent": "collector"}})
    message_id = imap.deliver(mail())
    check_mail()
    acme.settle(acme.start("collector"), add=[{"title": "Order"}] * orders)

    imap.deliver(mail("Re: Order 17", In_Reply_To=message_id))
    check_mail()

    assert (len(signals(cases(acme, "orders")[0]["id"])), len(inputs())) == (replies, runs)


def test_files_that_a_case_has_no_room_for_come_as_one_zip_file(acme, imap, waiting, monkeypatch):
    for module in ("queues.attachments.storing", "casework.triggers.mail.files"):
        monkeypatch.setattr(f"{module}.FILES_PER_CASE", 3)
    case, message_id = waiting
    imap.deliver(mail(In_Reply_To=message_id, files=[("a", b"1")]))
    imap.deliver(mail(In_Reply_To=message_id, files=[("b", b"2"), ("c", b"3"), ("c", b"4")]))
    imap.deliver(mail(In_Reply_To=message_id, files=[("d", b"5")]))
    check_mail()

    bundle = ZipFile(BytesIO((kept := files(case)).pop("more-attachments.zip")))
    assert kept == {"a": b"1", "b": b"2"}
    assert {name: bundle.read(name) for name in bundle.namelist()} == {"001 c": b"3", "002 c": b"4"}
    assert codes(acme)[1:] == ["signaled", "signaled", "too_many_attachments"]


def test_automatic_replies_and_bounces_do_not_pass_for_a_person(acme, imap, waiting):
    case, message_id = waiting
    imap.deliver(mail(text="Away", In_Reply_To=message_id, Auto_Submitted="auto-replied"))
    imap.deliver(mail(text="Away too", In_Reply_To=message_id, Auto_Submitted="auto-generated"))
    imap.deliver(mail(text="No such user", In_Reply_To=message_id, From="MAILER-DAEMON@client.example"))
    imap.deliver(mail("For no case", X_Autoreply="yes"))
    imap.deliver(mail("From a web shop", Auto_Submitted="auto-generated"))
    check_mail()
    assert signals(case) == [("auto_reply", "Away"), ("auto_reply", "Away too"), ("bounce", "No such user")]
    assert acme.case(case)["status"] == "postponed"

    put(acme, EMAIL | {"include_automatic": True})
    imap.deliver(mail("Wanted", X_Autoreply="yes"))
    check_mail()
    assert titles(acme) == ["Order 17", "From a web shop", "Wanted"]


def test_a_reply_never_reaches_another_tenant_or_a_queue_that_the_triggers_author_may_not_work(
    acme, outsider, imap, waiting
):
    case, message_id = waiting
    acme.post("/triggers/source/off")
    outsider.apply(PROCESS)
    imap.connect(outsider)
    put(outsider, EMAIL)
    builder = acme.teammate("builder")
    builder.apply("queues: {mine: {}}")
    Queue.objects.filter(slug="tickets").update(restricted=True)
    put(builder, EMAIL | {"add": {"queue": "mine"}}, "mine")

    imap.deliver(mail("Re: Order 17", In_Reply_To=message_id))
    check_mail("1m")
    assert (signals(case), titles(outsider), len(cases(acme, "mine"))) == ([], ["Re: Order 17"], 1)
